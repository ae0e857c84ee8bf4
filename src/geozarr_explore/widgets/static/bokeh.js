// BokehJS, sent by the kernel once for each page, and plots that leave nothing behind.
import { h } from "./dom.js";

const KEY = Symbol.for("geozarr_explore.bokeh");

/** A private copy: HoloViews loads its own into `window`, and neither may disturb the other. */
export async function loadBokeh(app) {
  if (!globalThis[KEY]) {
    const { data } = await app.call("map.script");
    const scope = {};
    // It is shown no visual viewport: BokehJS 3.9 leaves a listener there that keeps every plot alive.
    if (!globalThis[KEY]) new Function("visualViewport", new TextDecoder().decode(data)).call(scope, null);
    globalThis[KEY] ??= scope.Bokeh;
  }
  return globalThis[KEY];
}

function applyTheme(plot, host) {
  const ink = getComputedStyle(host).color;
  const faint = ink.replace(/rgba?\((\d+, \d+, \d+).*/, "rgba($1, 0.35)");
  plot.setv({ background_fill_color: null, border_fill_color: null, outline_line_color: faint });
  const wanted = { background_fill_color: null, grid_line_alpha: 0.3, axis_label_text_font_style: "normal", title_text_font_style: "normal" };
  for (const name of ["axis_label_text", "major_label_text", "title_text", "text"]) wanted[`${name}_color`] = ink;
  for (const name of ["axis_line", "major_tick_line", "minor_tick_line", "bar_line"]) wanted[`${name}_color`] = faint;
  for (const part of [plot.title, ...plot.left, ...plot.right, ...plot.below, ...plot.center]) {
    part?.setv?.(Object.fromEntries(Object.entries(wanted).filter(([name]) => name in part.properties)));
  }
}

/** Draws the plot whose JSON is in `data` over whatever `host` shows. */
export async function embed(Bokeh, host, data) {
  const el = host.appendChild(h(".plot"));
  const views = await Bokeh.embed.embed_item(JSON.parse(new TextDecoder().decode(data)), el);
  const [view] = views.roots;
  const { model: plot } = view;
  const doc = plot.document;
  applyTheme(plot, host);
  const theme = new MutationObserver(() => setTimeout(() => plot.document && applyTheme(plot, host), 200));
  theme.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
  return {
    plot,
    view,
    source: (name) => doc.get_model_by_name(name),
    dispose() {
      theme.disconnect();
      doc.clear();
      views.clear();
      Bokeh.documents.splice(Bokeh.documents.indexOf(doc) >>> 0, 1);
      el.remove();
    },
  };
}
