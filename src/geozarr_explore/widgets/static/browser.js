// The frame: source, breadcrumbs, tree, tabs and status line.
import { openChannel } from "./channel.js";
import { attempt, button, copy, fill, h, input, link, loading, note } from "./dom.js";
import { treeView } from "./tree.js";
import { overviewPanel } from "./overview.js";
import { referencesPanel } from "./references.js";
import { valuesPanel } from "./values.js";
import { calculatorPanel } from "./calculator.js";
import { mapPanel } from "./map.js";
import { checksPanel } from "./checks.js";

// A panel is a function of (app, path, focus) that gives { el, state?, dispose? }.
const PANELS = {
  overview: overviewPanel,
  references: referencesPanel,
  values: valuesPanel,
  calculator: calculatorPanel,
  map: mapPanel,
  checks: checksPanel,
};

export function mount(model, host) {
  const status = statusLine(() => channel.cancel());
  const channel = openChannel(model, status.update);
  const [messages, crumbs, tabs] = [h("div"), h("nav.crumbs", { "aria-label": "Path" }), h(".tabs", { role: "tablist" })];
  const [side, stage, drawer] = [h(".side"), h(".stage", { role: "tabpanel" }), h(".drawer")];
  const panels = new Map();
  let [view, tree, focus, issues] = [{}, null, null, null];

  const act = (name, args) => attempt(fill(messages), () => channel.call(name, args));
  const app = {
    ...channel,
    act,
    /** What a panel keeps from one node to the next, such as the map's viewport. */
    memory: {},
    go(path, tab = null, detail = null) {
      focus = detail && { path, tab, detail };
      if (focus && path === view.path) close(tab);
      return act("browser.select", { path, tab }).then(render);
    },
    async survey() {
      issues = await channel.call("checks.survey", {}, { lane: "survey", quiet: true });
      drawTabs();
      tree?.refresh();
    },
  };

  const source = input("Store", "", {
    placeholder: "A path, a URL or sample:NAME",
    onkeydown: (event) => event.key === "Enter" && act("browser.open", { source: source.value }),
  });
  const tool = (text, title, action) => button(text, action, { title, "aria-label": title, class: "gx-tool" });
  const back = tool("←", "Back", () => act("browser.step", { by: -1 }));
  const forward = tool("→", "Forward", () => act("browser.step", { by: 1 }));
  const refresh = tool("↻", "Refresh", () => act("browser.refresh"));
  const fold = tool("☰", "Show or hide the tree", () => {
    side.hidden = !side.hidden;
    fold.setAttribute("aria-expanded", String(!side.hidden));
  });
  fold.setAttribute("aria-expanded", "true");
  const codeButton = button("Copy as code", () => attempt(drawer, showCode));

  async function showCode() {
    const state = panels.get(view.tab)?.state?.() ?? {};
    const code = await channel.call("browser.code", { tab: view.tab, state });
    fill(drawer, h("pre", { tabindex: 0 }, code), tool("×", "Hide the code", () => fill(drawer)));
    await copy(code, codeButton);
  }

  function close(name) {
    channel.drop(`${name}.`);
    panels.get(name)?.dispose?.();
    panels.get(name)?.el.remove();
    panels.delete(name);
  }

  function drawTabs() {
    const names = view.tabs.map(([name]) => name);
    const hadFocus = tabs.contains(document.activeElement);
    fill(tabs, view.tabs.map(([name, title, applies], at) =>
      button(name === "checks" && issues ? `${title} (${issues})` : title, () => app.go(null, name), {
        role: "tab",
        "aria-selected": String(name === view.tab),
        tabindex: name === view.tab ? 0 : -1,
        "data-idle": !applies,
        onkeydown(event) {
          const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
          if (step) app.go(null, names.at((at + step) % names.length));
        },
      })));
    if (hadFocus) tabs.querySelector("[aria-selected=true]").focus();
  }

  function render() {
    const before = view;
    view = model.get("_view");
    if (view.generation !== before.generation) {
      channel.drop("tree.");
      channel.drop("survey");
      tree?.dispose();
      [issues, app.memory, source.value] = [null, {}, view.source ?? ""];
      tree = view.path && !view.only ? treeView(app) : null;
      fill(side, tree?.el);
      fill(messages);
    }
    if (view.generation !== before.generation || view.path !== before.path) {
      const isSameStore = view.generation === before.generation;
      [...panels.keys()].filter((name) => name !== "checks" || !isSameStore).forEach(close);
      fill(drawer);
      tree?.select(view.path);
    }
    [back.disabled, forward.disabled, refresh.disabled] = [!view.back, !view.forward, !view.path];
    fill(crumbs, view.crumbs.map(([name, path], at) => [
      at > 1 && h("span", { "aria-hidden": "true" }, "/"),
      link(name, () => app.go(path), { "aria-current": path === view.path && "page" }),
    ]));
    crumbs.scrollLeft = crumbs.scrollWidth;
    drawTabs();
    showPanel();
  }

  function showPanel() {
    const [, title, applies] = view.tabs.find(([name]) => name === view.tab);
    if (!panels.has(view.tab)) {
      const detail = focus?.path === view.path && focus.tab === view.tab ? focus.detail : null;
      if (detail) focus = null;
      const make = applies ? PANELS[view.tab] : view.path ? elsewhere : startPage;
      panels.set(view.tab, make(app, view.path, applies ? detail : view));
      stage.append(panels.get(view.tab).el);
    }
    for (const [name, panel] of panels) panel.el.hidden = name !== view.tab;
    stage.setAttribute("aria-label", title);
    codeButton.disabled = !applies;
  }

  const only = model.get("_view").only;
  const root = h(only ? ".browser.single" : ".browser", {
    "data-lm-suppress-shortcuts": "true",
    "data-panel": only,
    // The notebook would take these keys as its own commands.
    onkeydown: (event) => event.key !== "Escape" && event.stopPropagation(),
  },
    h(".top", null, !only && fold, back, forward, refresh, !only && source, crumbs, tool("×", "Close", () => act("browser.close"))),
    messages,
    h(".body", null, side, h(".main", null, !only && tabs, stage)),
    drawer,
    h(".status", null, status.el, codeButton));
  host.append(root);
  model.on("change:_view", render);
  render();

  return () => {
    model.off("change:_view", render);
    [...panels.keys()].forEach(close);
    tree?.dispose();
    channel.close();
    model.send({ id: "", call: "browser.rest", lane: "rest" });
  };
}

function statusLine(cancel) {
  const [traffic, work] = [h("span.traffic"), h("span")];
  const bar = h("progress", { "aria-label": "Working" });
  const busy = h("span.busy", { hidden: true }, bar, work, button("Cancel", cancel));
  return {
    el: [traffic, busy],
    update({ io, progress, busy: isBusy }) {
      const [label, done, total] = progress ?? [];
      traffic.textContent = io;
      busy.hidden = !isBusy;
      work.textContent = progress ? `${label}: ${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}` : "";
      if (total) bar.value = done / total;
      else bar.removeAttribute("value");
    },
  };
}

function startPage(app, path, view) {
  const cards = Object.entries(view.samples).map(([source, text]) =>
    h("button.card", { type: "button", onclick: () => app.act("browser.open", { source }) },
      h("b", null, source), h("span", null, text)));
  return {
    el: h(".panel", null,
      h("h3", null, "Open a Zarr store"),
      note("Enter a folder, a zip or a URL above, or try a sample. The samples are synthetic."),
      h(".cards", null, cards)),
  };
}

/** Stands in for a panel that has nothing to show for the selected node. */
function elsewhere(app, path, view) {
  const need = view.tab === "map" ? "an array of numbers, or a pyramid" : "an array";
  const arrays = loading(async () => {
    const found = await app.call("overview.suggestions", { path }, { lane: `${view.tab}.suggestions` });
    return h("ul.links", null, found.map(([other, text]) =>
      h("li", null, link(other, () => app.go(other)), " ", h("span.note", null, text))));
  });
  return { el: h(".panel", null, note(`Select ${need}.`), arrays) };
}
