// Building the page. Whatever comes from a store enters as a text node or an attribute value.
import { Dropped } from "./channel.js";

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "text", "title"]);
export const SEVERITY_MARKS = { error: "✕", warning: "!", info: "i" };

export function h(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const el = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag || "div");
  el.classList.add(...classes.map((name) => `gx-${name}`));
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) el.addEventListener(name.slice(2), value);
    else if (name === "value" || name === "checked") el[name] = value;
    else if (value != null && value !== false) el.setAttribute(name, value === true ? "" : value);
  }
  return fill(el, ...children);
}

export function fill(el, ...children) {
  el.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return el;
}

export const button = (label, onclick, more) => h("button", { type: "button", onclick, ...more }, label);
export const link = (label, onclick, more) => h("button.link", { type: "button", onclick, ...more }, label);
export const field = (label, ...controls) => h("label.field", null, h("span", null, label), controls);
export const note = (...text) => h("p.note", null, text);
/** A path that wraps after its slashes. */
export const wrapping = (text) => text.split(/(?<=\/)/).map((part) => [part, h("wbr")]);
export const heading = (text) => h("h4", null, text);

export const badge = (severity, text = "") =>
  h(`span.badge.${severity}`, { title: severity, role: "img", "aria-label": severity },
    `${SEVERITY_MARKS[severity]} ${text}`.trim());

/** `options` are values, or [value, label] pairs. */
export function select(label, options, value, onchange) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const el = h("select", { "aria-label": label, onchange: () => onchange(el.value) },
    pairs.map(([key, text]) => h("option", { value: key }, text)));
  el.value = value ?? "";
  return el;
}

export function input(label, value, more) {
  return h("input", { type: "text", value: value ?? "", "aria-label": label, spellcheck: "false", ...more });
}

export function checkbox(label, checked, onchange) {
  const box = h("input", { type: "checkbox", checked, onchange: () => onchange(box.checked) });
  return h("label.field", null, box, label);
}

/** A text field that also offers the given choices. */
export function combo(label, value, more) {
  const choices = h("datalist", { id: `gx-${Math.random().toString(36).slice(2)}` });
  const el = input(label, value, { list: choices.id, ...more });
  return { el, parts: [el, choices], offer: (all) => fill(choices, all.map((v) => h("option", { value: v }))) };
}

export function table(header, rows, kind = "table") {
  const line = (cells) => (cells instanceof Node ? cells : h("tr", null, cells.map((c) => h("td", null, c))));
  const head = header && h("thead", null, h("tr", null, header.map((c) => h("th", { scope: "col" }, c))));
  return h(`table.${kind}`, null, head, h("tbody", null, rows.map(line)));
}

export const traceTable = (steps) => table(["Step", "Operation", "Value", "From"], steps, "table.trace");

export function problem(error, retry) {
  // The page throws a plain Error on purpose; any other kind is a fault in its own code.
  const isOwnFault = error.constructor !== Error;
  if (isOwnFault) console.error(error);
  const traceback = isOwnFault ? error.stack : error.traceback;
  const details = traceback && h("details", null, h("summary", null, "Traceback"), h("pre", { tabindex: 0 }, traceback));
  return h(".problem", { role: "alert" }, badge("error"), h("div", null, h("span", null, error.message), details),
    traceback && button("Copy traceback", (event) => copy(traceback, event.currentTarget)),
    retry && button("Retry", retry));
}

/** Run `work`, and show a failure in `el`, with a button that tries again. */
export async function attempt(el, work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof Dropped) return;
    fill(el, problem(error, () => attempt(fill(el), work)));
  }
}

/** An element that fills with what `work` returns. */
export function loading(work) {
  const el = h(".section", null, h("p.note.pending", null, "Loading…"));
  attempt(el, async () => fill(el, await work()));
  return el;
}

export function debounced(delay, action) {
  let timer;
  const call = () => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  return Object.assign(call, { cancel: () => clearTimeout(timer) });
}

/** Copies, and says so on the button. Plain HTTP pages have no clipboard API. */
export async function copy(text, source) {
  let done = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const area = source.appendChild(h("textarea", { value: text, style: "position:fixed;opacity:0" }));
    area.select();
    done = document.execCommand("copy");
    area.remove();
  }
  source.dataset.said = done ? "Copied" : "Not copied";
  setTimeout(() => delete source.dataset.said, 1500);
}

export function findingView(finding, open) {
  return h(".finding", null,
    h("div", null, badge(finding.severity, finding.severity), " ", h("code", null, finding.code), " ", open),
    h("p", null, finding.message),
    finding.fix && note("Fix: ", finding.fix));
}
