// The picture: it follows the state, and says what is under the pointer.
import { loadBokeh } from "../bokeh/load.js";
import { button, fill, h, problem } from "../dom.js";
import { isWithheld } from "../withheld.js";
import { readAhead } from "./ahead.js";
import { frameRequests } from "./frames.js";
import { mapGuides } from "./guides.js";
import { hoverText } from "./hover.js";
import { scaleOf } from "./paint.js";
import { loadPalettes } from "./palettes.js";
import { expectedSize, mapPlot } from "./plot.js";
import { basemap } from "./tiles.js";
import { unwrittenNotice } from "./unwritten.js";

/** @import { Marks } from "../details/details.js" */
/** @import { Dimension } from "../messages.js" */
/** @import { App } from "../types.js" */
/** @import { Frame } from "./frames.js" */
/** @import { MapPlot } from "./plot.js" */
/** @import { Point } from "./pointer.js" */
/** @import { Box } from "./viewport.js" */
/** @typedef {ReturnType<typeof mapViewer>} Viewer */

/**
 * @param {App} app
 * @param {{ click: (point: Point) => void, redraw: () => void }} panel
 */
export function mapViewer(app, panel) {
  const [messages, guideMessages, tileMessages] = [h("div"), h("div"), h("div")];
  const overlay = h(".overlay", null, messages, guideMessages, tileMessages);
  const tiles = basemap(tileMessages);
  const host = h(".canvas.output", { "data-empty": true }, tiles.el, tiles.credit);
  const spinner = h(".spinner", { role: "status", hidden: true }, "Loading…");
  const readout = h("span.readout.output");
  const frames = frameRequests(app, { show, fail, changed: showStatus });
  const guides = mapGuides(app, guideMessages, panel.redraw);
  const ahead = readAhead(app);
  /** @type {Promise<void> | null} */
  let building = null;
  /** @type {MapPlot | null} */
  let plot = null;
  /** @type {Frame | null} */
  let frame = null;
  /** @type {Frame | null} The one that the notices are about. */
  let noticed = null;
  /** @type {Marks} */
  let marks = { cell: null, vertices: [], line: null };

  /** Whether the axes on screen are the state's; they lag while another array or CRS is awaited. */
  const isSameSpace = () => frame !== null && frame.asked.space === frames.wanted()?.space;
  const size = () => (plot && frame ? plot.size() : expectedSize(host));

  /** @param {Box | null} bbox */
  function look(bbox) {
    if (isSameSpace()) app.change({ map: { ...app.state.map, bbox } });
  }

  async function build() {
    const Bokeh = await loadBokeh(app);
    const click = (/** @type {Point} */ point) => isSameSpace() && panel.click(point);
    const on = { move: look, resize: panel.redraw, repaint: tiles.repaint, hover, click };
    plot = await mapPlot(Bokeh, host, on);
    plot.drawMarks(marks);
  }

  /** Waits for all that a picture is drawn with. */
  function prepare() {
    building ??= build().catch((error) => {
      building = null;
      throw error;
    });
    return Promise.all([building, loadPalettes(app)]);
  }

  /** @param {Frame} next */
  async function show(next) {
    await prepare();
    const wanted = frames.wanted();
    if (next.asked.space !== wanted?.space || (next.isRough && covers(frame, next))) return;
    frame = next;
    delete host.dataset.empty;
    showStatus();
    const { colours } = app.state;
    const { subject } = next.limits;
    if (subject && subject !== colours.robust?.subject && next.asked.scene === wanted.scene) {
      app.change({ colours: { ...colours, robust: next.limits } });
    }
    panel.redraw();
    await new Promise(requestAnimationFrame);
  }

  /** @param {unknown} error */
  function fail(error) {
    ahead.stop();
    noticed = frame;
    const retry = () => frames.retry();
    fill(messages, problem(error, retry));
  }

  function showStatus() {
    const status = frames.status();
    const wanted = frames.wanted();
    spinner.hidden = status !== "awaited";
    if (status === "awaited" && messages.querySelector(".gx-problem")) fill(messages);
    if (!isSameSpace() || String(wanted?.state.map.bbox) !== String(frame?.asked.state.map.bbox)) {
      ahead.stop();
    }
    for (const output of [host, readout]) {
      if (frame?.asked.scene === wanted?.scene) delete output.dataset.stale;
      else output.dataset.stale = status === "awaited" ? "awaited" : "failed";
    }
  }

  function hover() {
    const point = plot?.pointer();
    readout.textContent = frame && point ? hoverText(frame, point, guides.degrees()) : "";
  }

  /**
   * @param {Frame} shown
   * @param {Dimension[]} dims
   */
  function showNotices(shown, dims) {
    if (shown === noticed) return;
    noticed = shown;
    const loadAll = button("Load it all", () => frames.retry(true));
    fill(
      messages,
      shown.notice && h(".notice", null, shown.notice, " ", loadAll),
      shown.is_unwritten && unwrittenNotice(app, dims),
    );
  }

  return {
    el: [host, overlay, spinner],
    overlay,
    readout,
    tiles,
    size,
    look,
    frameShown: frames.frameShown,
    plot: () => (isSameSpace() ? plot : null),
    /** The one on screen, unless that is of another array, plane or CRS. */
    frame: () => (isSameSpace() ? frame : null),

    /** @param {Dimension[] | null} dims Those that are not drawn, once they are known. */
    draw(dims) {
      const { state } = app;
      if (size().every((side) => side > 0)) {
        // The plot is built while the kernel reads. A failure is shown when a picture needs it.
        if (!plot && !frames.wanted()) prepare().then(panel.redraw, () => {});
        frames.follow(state, size(), dims);
      }
      if (!plot || !frame || !isSameSpace()) return;
      plot.viewport.follow(state.map.bbox, frame.space);
      plot.draw(frame, scaleOf(frame, state.colours));
      const hasTiles = frame.space.has_basemap && !isWithheld(state.basemap);
      tiles.follow(plot, hasTiles ? state.basemap : "");
      const isCurrent = frame.asked === frames.wanted() && !frame.isRough;
      guides.follow(plot, frame, isCurrent);
      hover();
      if (!isCurrent || !dims) return;
      showNotices(frame, dims);
      ahead.after(frame.asked, dims);
    },

    /** @param {Marks} next */
    mark(next) {
      marks = next;
      plot?.drawMarks(marks);
    },

    stop() {
      frames.stop();
      ahead.stop();
    },

    dispose() {
      frames.stop();
      tiles.dispose();
      building?.then(() => plot?.dispose()).catch(() => {});
    },
  };
}

/**
 * Whether the picture on screen is a better stand-in than a rough one.
 * @param {Frame | null} shown
 * @param {Frame} rough
 */
function covers(shown, rough) {
  if (shown?.asked.scene !== rough.asked.scene) return false;
  const [xmin, ymin, xmax, ymax] = rough.bounds;
  const slack = (xmax - xmin) / 50;
  const [west, south, east, north] = shown.bounds;
  return Math.max(west - xmin, south - ymin, xmax - east, ymax - north) <= slack;
}
