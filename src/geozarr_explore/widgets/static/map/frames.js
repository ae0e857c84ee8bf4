// Asks for the picture of the present state, and knows whether that is the one on screen.
import { CANCELLED, Dropped } from "../channel.js";
import { floatsAt } from "./buffers.js";

/** @import { Dimension, MapFrame, State } from "../messages.js" */
/** @import { App } from "../types.js" */
/** @typedef {[number, number]} Size */

/**
 * A state, and a key for each degree to which another can agree with it.
 * @typedef {object} Wanted
 * @property {State} state
 * @property {Size} size
 * @property {string} space The same coordinates.
 * @property {string} scene The same values too.
 * @property {string} view The same viewport too.
 */

/**
 * @typedef {object} Arrived
 * @property {DataView<ArrayBuffer>} data
 * @property {(Float32Array | Float64Array)[]} values Those of each band.
 * @property {Wanted} asked
 * @property {boolean} isRough
 * @typedef {MapFrame & Arrived} Frame
 */

/**
 * @typedef {object} FrameListener
 * @property {(frame: Frame) => Promise<void>} show
 * @property {(error: unknown) => void} fail
 * @property {() => void} changed What is wanted, or what has become of it.
 */

// A picture that takes longer is given up for a later one, or has a rough one stand in for it.
const PATIENCE = 150;
// The first may wait for the kernel's imports and for the plot, and so would a rough one.
const FIRST_PATIENCE = 600;

/**
 * @param {State} state
 * @param {Size} size
 * @param {State["position"]} position
 * @returns {Wanted}
 */
function wantedFor(state, size, position) {
  const { array, basemap, units, reading, raw, map } = state;
  const space = JSON.stringify([array, map.plane, map.crs, Boolean(basemap)]);
  const scene = JSON.stringify([space, position, units, reading, raw, map.rgb, map.level]);
  const view = JSON.stringify([scene, map.bbox, map.edges]);
  return { state, size, space, scene, view };
}

/**
 * @param {App} app
 * @param {FrameListener} listener
 */
export function frameRequests(app, listener) {
  /** @type {Wanted | null} */
  let wanted = null;
  /** @type {Wanted | null} What was asked for so lately that its answer is worth waiting for. */
  let young = null;
  /** @type {"awaited" | "shown" | "failed"} */
  let status = "failed";
  /** @type {((isShown: boolean) => void)[]} */
  const waiting = [];
  let patience = FIRST_PATIENCE;
  let unlimitedView = "";
  /** That of the keys. Another cell is not another picture, so its y and x may lag. */
  let { position } = app.state;

  /** @param {typeof status} next */
  function become(next) {
    status = next;
    listener.changed();
    if (next !== "awaited") for (const settle of waiting.splice(0)) settle(next === "shown");
  }

  /**
   * @param {Wanted} asked
   * @param {(MapFrame & { data: DataView<ArrayBuffer> }) | null} found
   * @param {boolean} isRough
   */
  async function show(asked, found, isRough) {
    if (!found || asked.space !== wanted?.space) return;
    const values = found.bands.map((band) => floatsAt(found.data, band.values));
    await listener.show({ ...found, values, asked, isRough });
  }

  /** @param {Wanted} asked */
  function losePatience(asked) {
    young = null;
    if (!wanted) return;
    if (wanted !== asked) return ask(wanted);
    // If this fails so will the sharp one, which says why.
    app
      .call("map.rough_frame", { state: asked.state, size: asked.size }, { quiet: true })
      .then((found) => show(asked, found, true))
      .catch(() => {});
  }

  /** @param {Wanted} asked */
  async function ask(asked) {
    app.drop("map.rough_frame");
    young = asked;
    const timer = setTimeout(() => young === asked && losePatience(asked), patience);
    patience = PATIENCE;
    const args = { state: asked.state, size: asked.size, unlimited: asked.view === unlimitedView };
    try {
      const found = await app.call("map.frame", args).finally(() => clearTimeout(timer));
      app.drop("map.rough_frame");
      young = null;
      if (wanted && wanted !== asked) ask(wanted);
      await show(asked, found, false);
      if (wanted === asked) become("shown");
    } catch (error) {
      if (!(error instanceof Dropped)) fail(error, asked);
    }
  }

  /**
   * @param {unknown} error
   * @param {Wanted} asked
   */
  function fail(error, asked) {
    young = null;
    app.drop("map.rough_frame");
    const isCancelled = error instanceof Error && error.message === CANCELLED;
    if (wanted && wanted !== asked && !isCancelled) return ask(wanted);
    listener.fail(error);
    become("failed");
  }

  /** @param {Wanted} next */
  function want(next) {
    wanted = next;
    become("awaited");
    // While a slider is dragged, each request would be given up just before its answer.
    if (young?.space !== next.space) ask(next);
  }

  return {
    wanted: () => wanted,
    status: () => status,

    /**
     * What failed or was cancelled is asked for again only by `retry`, whatever its size.
     * @param {State} state
     * @param {Size} size
     * @param {Dimension[] | null} dims Those that are not drawn, once they are known.
     */
    follow(state, size, dims) {
      const isSameStep = dims?.every(({ name }) => position[name] === state.position[name]);
      if (!isSameStep) position = state.position;
      const next = wantedFor(state, size, position);
      if (next.view !== wanted?.view) return want(next);
      if (status !== "failed" && !serves(wanted, size)) want(next);
    },

    /** @param {boolean} [isUnlimited] Whether this view may cost more than is read unasked. */
    retry(isUnlimited = false) {
      if (!wanted) return;
      if (isUnlimited) unlimitedView = wanted.view;
      want(wantedFor(app.state, wanted.size, position));
    },

    /** Gives up a picture that is on its way. The next `follow` asks for it again. */
    stop() {
      if (status !== "awaited") return;
      wanted = null;
      young = null;
      app.drop("map.frame");
      app.drop("map.rough_frame");
      become("failed");
    },

    /** @returns {Promise<boolean>} */
    frameShown() {
      if (status !== "awaited") return Promise.resolve(status === "shown");
      return new Promise((settle) => waiting.push(settle));
    },
  };
}

/**
 * A picture of a whole array also serves a frame that is a little smaller, as once the sliders are in.
 * @param {Wanted} asked
 * @param {Size} size
 */
function serves(asked, size) {
  const least = asked.state.map.bbox ? 1 : 0.8;
  return size.every((side, at) => side <= asked.size[at] && side >= least * asked.size[at]);
}
