// The map's renderers, from the bottom up. The guides look as those of plot/guides.py.

/** @import { Untyped } from "../types.js" */

const RED = "#ff3030";
/** A pale line under a dark one shows on any colour map. */
const LINES = {
  graticule: [{ line_color: "#808080", line_alpha: 0.55, line_width: 0.6 }],
  borders: [{ line_color: "#303030", line_alpha: 0.6, line_width: 0.6 }],
  coast: [
    { line_color: "white", line_alpha: 0.45, line_width: 2.2 },
    { line_color: "#101010", line_width: 0.9 },
  ],
  edges: [{ line_color: "#ff40c0" }],
  route: [
    { line_color: "white", line_alpha: 0.7, line_width: 4 },
    { line_color: RED, line_width: 2 },
  ],
};
const MARKERS = {
  vertices: [{ size: 7, fill_color: RED, line_color: "white" }],
  mark: [
    { size: 12, fill_color: null, line_color: "white", line_width: 4 },
    { size: 12, fill_color: null, line_color: RED, line_width: 2 },
  ],
};
const LETTERING = {
  text: { field: "text" },
  anchor: { field: "anchor" },
  text_font_size: "10px",
  text_color: "#303030",
  background_fill_color: "white",
  background_fill_alpha: 0.6,
  padding: 1,
};

/** @typedef {(name: string, properties?: object) => Untyped} Make */

/**
 * Gives the plot a layer for the picture. Those above it take nearly as long to build as all the
 * rest, so they join the plot when one of them first has something to show.
 * @param {Make} make
 * @param {Untyped} plot
 */
export function mapLayers(make, plot) {
  /** @type {Record<string, Untyped>} */
  const sources = {};
  let hasOverlays = false;

  /**
   * @param {string} name
   * @param {string[]} [columns] Those beside x and y.
   */
  function addSource(name, columns = []) {
    const data = Object.fromEntries(["x", "y", ...columns].map((column) => [column, []]));
    sources[name] = make("ColumnDataSource", { name, data });
  }

  addSource("image", ["image", "dw", "dh"]);
  addSource("labels", ["text", "anchor"]);
  for (const name of Object.keys({ ...LINES, ...MARKERS })) addSource(name);
  const image = rendererOf(make, sources.image, make("ImageRGBA"), "image");
  plot.renderers = [image];

  return {
    image,

    /**
     * @param {string} name Of a layer above the picture.
     * @param {{ x: ArrayLike<number> } & Record<string, ArrayLike<unknown>>} columns
     */
    draw(name, columns) {
      if (!columns.x.length && !sources[name].data.x.length) return;
      sources[name].data = columns;
      if (hasOverlays) return;
      hasOverlays = true;
      // In a task of its own: Bokeh may be building a colour bar, and cannot do both at once.
      setTimeout(() => plot.document && plot.add_renderers(...overlays(make, sources)));
    },
  };
}

/**
 * They have a canvas of their own, so another picture does not draw the coast again.
 * @param {Make} make
 * @param {Record<string, Untyped>} sources
 */
function overlays(make, sources) {
  /** @type {(kind: string, layers: Record<string, object[]>, shared?: object) => Untyped[]} */
  const renderers = (kind, layers, shared) =>
    Object.entries(layers).flatMap(([name, styles]) =>
      styles.map((style) => {
        return rendererOf(make, sources[name], make(kind, { ...shared, ...style }), "overlay");
      }),
    );
  return [
    ...renderers("Line", LINES, { line_join: "bevel" }).map(clipped),
    ...renderers("Text", { labels: [LETTERING] }),
    ...renderers("Scatter", MARKERS).map(clipped),
  ];
}

/**
 * @param {Make} make
 * @param {Untyped} source
 * @param {Untyped} glyph
 * @param {"image" | "overlay"} level
 */
function rendererOf(make, source, glyph, level) {
  // Nothing is selected or muted, so Bokeh need not make other glyphs for that.
  const glyphs = { glyph, selection_glyph: glyph, nonselection_glyph: glyph, muted_glyph: glyph };
  return make("GlyphRenderer", { data_source: source, ...glyphs, level });
}

/**
 * Bokeh does not clip overlays to the frame, and only labels may cross it.
 * @param {Untyped} renderer
 */
function clipped(renderer) {
  renderer.default_view = class extends renderer.default_view {
    get needs_clip() {
      return true;
    }
  };
  return renderer;
}
