// The calculator. Fields keep what was typed; the kernel does all the arithmetic.
import { attempt, button, combo, copy, fill, h, heading, input, link, note, select, table } from "./dom.js";

const INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"];
const FLOATS = ["float16", "float32", "float64"];

export function calculatorPanel(app, path) {
  const [origin, messages, fields, formula, results] = [note(), h("div"), h(".form"), h("code"), h("div")];
  const [roundTrip, saving, facts] = [h("span.note"), note(), h("div")];
  const entries = {};
  let [info, form, answer] = [null, { edited: "raw", raw: "100", target: "" }, {}];

  /** A labelled control with room for its own error. */
  function entry(name, label, control, parts = control) {
    const error = h("span.error", { role: "alert" });
    entries[name] = { control, error };
    return h("label.entry", null, h("span", null, label), parts, error);
  }

  function text(name, label = name, action = evaluate) {
    const control = input(label, form[name], {
      oninput() {
        form[name] = control.value;
        if (name === "raw" || name === "decoded") form.edited = name;
        action();
      },
    });
    return entry(name, label, control);
  }

  function choice(name, label, options, action = evaluate) {
    const first = Array.isArray(options[0]) ? options[0][0] : options[0];
    return entry(name, label, select(label, options, form[name] || first, (value) => action((form[name] = value))));
  }

  function showErrors(errors, names) {
    for (const name of names) {
      entries[name].error.textContent = errors[name] ?? "";
      entries[name].control.setAttribute("aria-invalid", String(name in errors));
    }
  }

  function adopt(packing) {
    form = { ...form, rounding: "", out_of_range: "", ...packing };
    const [, written, defaults] = info.conventions[form.convention];
    formula.textContent = `decoded = ${written}`;
    const hadFocus = fields.contains(document.activeElement);
    fill(fields,
      choice("convention", "convention", Object.entries(info.conventions).map(([name, [title]]) => [name, title]), switchTo),
      Object.keys(defaults).map((name) => text(name)),
      choice("dtype", "stored type", [...INTEGERS, ...FLOATS]),
      text("nodata"),
      text("units"),
      choice("decoded_dtype", "decoded type", FLOATS),
      form.convention === "zarr" && [
        choice("rounding", "rounding", info.rounding),
        choice("out_of_range", "out_of_range", [["", "error"], ...info.out_of_range]),
      ]);
    if (hadFocus) entries.convention.control.focus();
    evaluate();
  }

  /** The same packing in another convention where there is one, and otherwise its defaults. */
  function switchTo(convention) {
    const same = answer.conventions?.find((row) => row.name === convention)?.form;
    const defaults = Object.entries(info.conventions[convention][2]).map(([name, value]) => [name, String(value)]);
    adopt(same ?? { convention, ...Object.fromEntries(defaults) });
  }

  function evaluate() {
    attempt(messages, async () => {
      answer = await app.call("calculator.evaluate", { form });
      showErrors(answer.errors, Object.keys(entries).filter((name) => !DESIGN.includes(name)));
      const other = form.edited === "raw" ? "decoded" : "raw";
      entries[other].control.value = form[other] = answer[other] ?? "";
      roundTrip.textContent = answer.round_trip ?? "";
      target.el.placeholder = form.units;
      for (const part of [facts, results]) part.dataset.stale = !answer.conventions;
      if (answer.conventions) draw();
    });
  }

  function draw() {
    target.offer(answer.choices);
    fill(facts,
      h(".bar", null, answer.facts.map(([label, value]) => h("span", null, h("span.note", null, `${label} `), value))),
      answer.warnings.map((warning) => h(".notice", null, warning)));
    const rows = answer.conventions.map((row) => h("tr", { "aria-current": row.name === form.convention && "true" },
      h("td.nowrap", null, row.form ? link(row.title, () => adopt(row.form), { style: "white-space:nowrap" }) : row.title),
      h("td", null, row.problem ? h("span.note", null, row.problem) : h("code", null, row.parameters)),
      h("td.note", null, row.formula)));
    fill(results, heading("The same packing in each convention"), table(["Convention", "Parameters", "Decoded value"], rows));
    fill(snippets, Object.entries(answer.snippets).map(([title, code]) =>
      h(".snippet", null, h(".bar", null, h("b.grow", null, title), button("Copy", (event) => copy(code, event.target))), h("pre", null, code))));
  }

  function propose() {
    attempt(messages, async () => {
      const found = await app.call("calculator.propose", { path, form });
      showErrors(found.errors, DESIGN);
      saving.textContent = found.saving ?? "";
      if (found.form) adopt(found.form);
    });
  }

  const DESIGN = ["low", "high", "precision", "design_dtype"];
  const [snippets, idle] = [h("div"), () => {}];
  const target = combo("in unit", "", { oninput: () => evaluate((form.target = target.el.value)) });
  const el = h(".panel", null, origin, messages, fields, formula,
    h(".form.convert", null, text("raw", "stored value"), h("span.arrow", { "aria-hidden": "true" }, "⇄"),
      text("decoded", "decoded value"), entry("target", "in unit", target.el, target.parts), roundTrip),
    facts, results,
    heading("Design a packing"),
    h(".form", null, text("low", "lowest value", idle), text("high", "highest value", idle), text("precision", "precision", idle),
      choice("design_dtype", "type", [["", "smallest"], ...INTEGERS], idle), button("Propose", propose)),
    saving, heading("To paste"), snippets);

  attempt(messages, async () => {
    info = await app.call("calculator.describe", { path });
    origin.textContent = info.origin;
    adopt(info.form);
    entries.raw.control.value = form.raw;
  });
  return { el, state: () => form };
}
