// The one Bokeh plot, which lasts through every variable and CRS.
import { showPlot } from "../bokeh/show.js";
import { mapAxis } from "./axes.js";
import { floatsAt } from "./buffers.js";
import { colourBar } from "./colour_bar.js";
import { mapLayers } from "./layers.js";
import { paint } from "./paint.js";
import { watchPointer } from "./pointer.js";
import { mapViewport } from "./viewport.js";

/** @import { Marks } from "../details/details.js" */
/** @import { Untyped } from "../types.js" */
/** @import { Frame, Size } from "./frames.js" */
/** @import { Scale } from "./paint.js" */
/** @import { Point } from "./pointer.js" */
/** @import { Box } from "./viewport.js" */
/** @typedef {Awaited<ReturnType<typeof mapPlot>>} MapPlot */

/**
 * @typedef {object} PlotListener
 * @property {(bbox: Box) => void} move
 * @property {() => void} resize
 * @property {() => void} repaint
 * @property {() => void} hover
 * @property {(point: Point) => void} click
 */

// Wide enough for the usual labels, so that zooming and new limits leave the frame as it is.
const BORDERS = { left: 76, right: 90, top: 6, bottom: 42 };
const TICK_SPACING = [110, 70];

/**
 * The size that the frame of a plot in `host` will have.
 * @param {HTMLElement} host
 * @returns {Size}
 */
export function expectedSize(host) {
  const { left, right, top, bottom } = BORDERS;
  return [host.clientWidth - left - right, host.clientHeight - top - bottom];
}

/**
 * @param {Untyped} Bokeh
 * @param {HTMLElement} host
 * @param {PlotListener} on
 */
export async function mapPlot(Bokeh, host, on) {
  /** @type {(name: string, properties?: object) => Untyped} */
  const make = (name, properties = {}) => new (Bokeh.Models.get(name))(properties);
  const axes = [mapAxis(make, "x"), mapAxis(make, "y")];
  const pan = make("PanTool");
  const wheel = make("WheelZoomTool", { maintain_focus: false });
  const plot = make("Plot", {
    name: "map",
    x_range: make("Range1d"),
    y_range: make("Range1d"),
    below: [axes[0].model],
    left: [axes[1].model],
    toolbar: make("Toolbar", { tools: [pan, wheel], active_drag: pan, active_scroll: wheel }),
    toolbar_location: null,
    title: null,
    sizing_mode: "stretch_both",
    lod_threshold: null,
    hold_render: true, // Until it has a picture.
    ...Object.fromEntries(Object.entries(BORDERS).map(([side, px]) => [`min_border_${side}`, px])),
  });
  const layers = mapLayers(make, plot);
  const drawBar = colourBar(make, plot, (model) => view.owner.find_one(model), host);
  const viewport = mapViewport(plot, size, on.move);
  /** @type {{ frame: Frame, scale: string } | null} */
  let painted = null;
  const shown = await showPlot(Bokeh, host, plot);
  const { view } = shown;

  /** @returns {Size} */
  function size() {
    return [Math.round(view.frame.bbox.width), Math.round(view.frame.bbox.height)];
  }

  /** @param {Frame["space"]} space */
  function drawAxes(space) {
    for (const [at, axis] of axes.entries()) {
      const count = Math.max(3, Math.round(size()[at] / TICK_SPACING[at]));
      axis.draw(space, count);
    }
  }

  function resized() {
    viewport.fit();
    if (painted) drawAxes(painted.frame.space);
    on.resize();
  }

  /**
   * @param {Frame} frame
   * @param {Scale} scale
   * @param {typeof paint} [painter]
   */
  function draw(frame, scale, painter = paint) {
    const before = painted;
    painted = { frame, scale: JSON.stringify(scale) };
    if (before?.frame === frame && before.scale === painted.scale) return;
    const { ndarray } = Bokeh.require("core/util/ndarray");
    const image = ndarray(painter(frame, scale).buffer, { dtype: "uint32", shape: frame.shape });
    const [x, y, xmax, ymax] = frame.bounds;
    const placed = { x: [x], y: [y], dw: [xmax - x], dh: [ymax - y] };
    layers.image.data_source.data = { image: [image], ...placed };
    plot.hold_render = false;
    drawBar(frame, scale);
    if (before?.frame !== frame) drawAround(frame);
  }

  /** @param {Frame} frame */
  function drawAround({ space, edges, data }) {
    drawAxes(space);
    // The axes of a section are unrelated, so the wheel over one zooms only that.
    wheel.zoom_on_axis = space.is_section;
    layers.image.glyph.origin = space.is_y_down ? "bottom_left" : "top_left";
    drawLine("edges", edges && [floatsAt(data, edges.x), floatsAt(data, edges.y)]);
  }

  /**
   * @param {string} layer
   * @param {ArrayLike<number>[] | null} line Its x and its y.
   */
  function drawLine(layer, line) {
    const [x, y] = line ?? [[], []];
    layers.draw(layer, { x, y });
  }

  for (const side of ["inner_width", "inner_height"]) {
    plot.properties[side].change.connect(() => queueMicrotask(resized));
  }
  view.repainted.connect(on.repaint);

  return {
    view,
    viewport,
    size,
    draw,
    drawLine,
    pointer: watchPointer(view, on),

    /** @param {{ x: number[], y: number[], text: string[], anchor: string[] }} columns */
    drawLabels(columns) {
      layers.draw("labels", columns);
    },

    /** @param {Marks} marks */
    drawMarks({ cell, vertices, line }) {
      drawLine("mark", cell && [[cell[0]], [cell[1]]]);
      drawLine("vertices", [vertices.map(([x]) => x), vertices.map(([, y]) => y)]);
      drawLine("route", line?.map((along) => Float64Array.from(along, Number)) ?? null);
    },

    dispose() {
      viewport.dispose();
      shown.dispose();
    },
  };
}
