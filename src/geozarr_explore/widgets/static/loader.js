// anywidget runs one module. This one links the others, whose text comes with the widget's
// state, so that they need no build step and no network.

function link(sources) {
  const linked = (globalThis[Symbol.for("geozarr_explore.modules")] ??= new Map());
  const url = (name) => {
    const text = sources[name].replace(/from "\.\/([\w.]+)"/g, (_, other) => `from "${url(other)}"`);
    if (!linked.has(text)) {
      linked.set(text, URL.createObjectURL(new Blob([text], { type: "text/javascript" })));
    }
    return linked.get(text);
  };
  return import(url("browser.js"));
}

export default {
  async render({ model, el }) {
    const { mount } = await link(model.get("_sources"));
    return mount(model, el);
  },
};
