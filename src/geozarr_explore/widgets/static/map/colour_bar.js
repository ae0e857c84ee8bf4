// The colour bar beside the map, or the legend of its classes.
import { themed } from "../bokeh/show.js";
import { coloursOf } from "./palettes.js";

/** @import { Untyped } from "../types.js" */
/** @import { Frame } from "./frames.js" */
/** @import { Scale } from "./paint.js" */

const TICK = `
  const number = Number(tick.toPrecision(14));
  const [plain, short] = [String(number), number.toExponential().replace("+", "")];
  return plain.length > 7 && short.length < plain.length ? short : plain;
`;
const STYLE = {
  name: "colour bar",
  width: 14,
  padding: 4,
  margin: 0,
  label_standoff: 4,
  major_tick_in: 0,
  major_tick_out: 3,
};
// The bar's own title cannot be centred.
const TITLE = { align: "center", standoff: 2, text_font_size: "12px", text_font_style: "normal" };

/**
 * @param {(name: string, properties?: object) => Untyped} make
 * @param {Untyped} plot
 * @param {(model: Untyped) => Untyped} viewOf
 * @param {HTMLElement} host
 * @returns {(frame: Frame, scale: Scale) => void}
 */
export function colourBar(make, plot, viewOf, host) {
  // The usual kind is there from the start, so that the first picture need not build it.
  let madeFor = kindOf(false, [], false);
  plot.right = titledBar(false, { palette: ["gray"], low: 0, high: 1 }, "value");

  /** @param {Frame["classes"]} classes */
  function legend(classes) {
    const palette = classes.map(({ colour }) => colour);
    return make("ColorBar", {
      ...STYLE,
      color_mapper: make("LinearColorMapper", { palette, low: -0.5, high: classes.length - 0.5 }),
      ticker: make("FixedTicker", { ticks: [...classes.keys()] }),
      major_label_overrides: new Map(classes.map(({ label }, at) => [at, label])),
    });
  }

  /**
   * @param {boolean} isLog
   * @param {object} colours
   * @param {string} text
   */
  function titledBar(isLog, colours, text) {
    const bar = make("ColorBar", {
      ...STYLE,
      color_mapper: make(isLog ? "LogColorMapper" : "LinearColorMapper", colours),
      formatter: make("CustomJSTickFormatter", { code: TICK }),
    });
    return [themed(bar, host), themed(make("Title", { ...TITLE, text }), host)];
  }

  return (frame, { cmap, palette, isLog, limits }) => {
    const [low, high] = limits[0];
    const colours = { palette: palette ?? coloursOf(cmap), low, high };
    const isComposite = frame.values.length === 3;
    const kind = kindOf(isComposite, frame.classes, isLog);
    if (kind !== madeFor) {
      madeFor = kind;
      if (isComposite) plot.right = [];
      else if (frame.classes.length) plot.right = [themed(legend(frame.classes), host)];
      else plot.right = titledBar(isLog, colours, frame.title);
    } else if (!isComposite && !frame.classes.length) {
      plot.right[1].text = frame.title;
      recolour(viewOf(plot.right[0]), plot.right[0].color_mapper, colours);
    }
  };
}

/**
 * Bars of one kind differ only in their colours, limits and title.
 * @param {boolean} isComposite
 * @param {Frame["classes"]} classes
 * @param {boolean} isLog
 */
function kindOf(isComposite, classes, isLog) {
  return JSON.stringify([isComposite, classes, isLog]);
}

/**
 * Told of any change, Bokeh lays the plot out and draws the coast again. Another palette needs
 * neither, and is painted along with the picture.
 * @param {Untyped} barView
 * @param {Untyped} mapper
 * @param {{ palette: string[], low: number, high: number }} colours
 */
function recolour(barView, mapper, colours) {
  const isSameRange = mapper.low === colours.low && mapper.high === colours.high;
  const silent = isSameRange && typeof barView?._set_canvas_image === "function";
  mapper.setv(colours, { silent });
  if (silent) barView._set_canvas_image();
}
