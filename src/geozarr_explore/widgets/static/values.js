// Stored and decoded values in two grids. Both sit in one scroller, so they cannot drift apart.
import { attempt, button, combo, copy, field, fill, h, input, note, select, table, traceTable } from "./dom.js";

const [ROW, HEADER, LONGEST] = [22, 36, 8e6];
// The widths of a character in a cell and in a coordinate label.
const [WIDE, SLIM] = [7.25, 6.2];
const WHY = { NODATA: "nodata", OUT_OF_RANGE: "outside the valid range", ABSENT: "the chunk was never written" };

export function valuesPanel(app, path, startCell) {
  const [controls, doubts, messages, trace] = [h(".bar"), h("div"), h("div"), h(".section")];
  const [titles, charts, grids] = [h(".pair"), h(".pair"), h(".pair.grids")];
  const spacer = h(".spacer", null, grids);
  const scroller = h(".sheet", { tabindex: 0, role: "group", "aria-label": "Values", onscroll, onkeydown }, spacer);
  const el = h(".panel.values", null, controls, doubts, messages, titles, scroller, charts, trace);
  const view = { starts: {}, counts: {}, units: "", reading: "" };
  const units = combo("Unit", "", { size: 7, onchange: () => change({ units: units.el.value.trim() }) });
  const fields = {};
  let [info, sizes, rowDim, columnDim, cell, shown] = [null, {}, null, null, null, null];
  let [cellWidth, labelWidth, isConfirmed, placed] = [52, 44, false, [0, 0]];

  const axes = () => [[columnDim, "scrollLeft", cellWidth, "Width"], [rowDim, "scrollTop", ROW, "Height"]];
  const last = (dim) => Math.max(0, sizes[dim] - (view.counts[dim] ?? 1));
  const clamp = (value, high) => Math.max(0, Math.min(value, high));
  /** The decoded grid repeats each row's index, but not its coordinate. */
  const indexWidth = () => String(sizes[rowDim] ?? "").length * WIDE + 12;
  const update = () => attempt(messages, load);

  function change(settings) {
    Object.assign(view, settings);
    update().then(explain);
  }

  /** Fit the window to the panel, and the scroll bars to the window. */
  function layOut() {
    if (!info || !scroller.clientWidth) return;
    el.style.setProperty("--gx-lead", `${Math.max(0, labelWidth - indexWidth())}px`);
    const room = [(scroller.clientWidth - labelWidth - indexWidth() - 9) / 2 / cellWidth, (scroller.clientHeight - HEADER) / ROW];
    view.counts = {};
    axes().forEach(([dim, scroll, unit, side], at) => {
      if (dim !== null) {
        view.counts[dim] = Math.min(sizes[dim], Math.max(1, Math.floor(room[at])));
        if (shown === null && startCell) view.starts[dim] = cell[dim] - (view.counts[dim] >> 1);
        view.starts[dim] = clamp(view.starts[dim], last(dim));
      }
      const reach = dim === null ? 0 : Math.min(last(dim) * unit, LONGEST);
      spacer.style[side.toLowerCase()] = `${scroller[`client${side}`] + reach}px`;
      grids.style[side.toLowerCase()] = `${scroller[`client${side}`]}px`;
      scroller[scroll] = reach && (view.starts[dim] / last(dim)) * reach;
      placed[at] = scroller[scroll];
    });
    return update();
  }

  function onscroll() {
    let hasMoved = false;
    axes().forEach(([dim, scroll, unit], at) => {
      if (dim === null || scroller[scroll] === placed[at] || !scroller.clientWidth) return;
      placed[at] = scroller[scroll];
      const start = clamp(Math.round((placed[at] / Math.min(last(dim) * unit, LONGEST)) * last(dim)) || 0, last(dim));
      hasMoved ||= start !== view.starts[dim];
      view.starts[dim] = start;
    });
    if (hasMoved) update();
  }

  function goTo(dim, index, isJump) {
    cell[dim] = clamp(index, sizes[dim] - 1);
    const count = view.counts[dim] ?? 1;
    view.starts[dim] = isJump ? cell[dim] : Math.min(cell[dim], Math.max(view.starts[dim], cell[dim] - count + 1));
    layOut()?.then(explain);
  }

  function onkeydown(event) {
    const page = view.counts[rowDim] ?? 1;
    const moves = { ArrowUp: [rowDim, -1], ArrowDown: [rowDim, 1], PageUp: [rowDim, -page], PageDown: [rowDim, page] };
    const [dim, step] = { ...moves, ArrowLeft: [columnDim, -1], ArrowRight: [columnDim, 1] }[event.key] ?? [];
    if (dim == null) return;
    event.preventDefault();
    goTo(dim, cell[dim] + step);
  }

  async function load() {
    const asked = structuredClone(view);
    const found = await app.call("values.window", { path, window: asked, confirmed: isConfirmed });
    if (found.cost) {
      const confirm = () => ((isConfirmed = true), change({}));
      return fill(messages, h(".notice", null, `These cells cost ${found.cost} to read. `, button("Load them", confirm)));
    }
    fill(messages);
    shown = { ...found, ...asked, spans: found.readings };
    const widest = (texts) => Math.max(0, ...texts.map((text) => text.length));
    const labelled = (dim) => Math.min(widest(brief(found.labels[dim] ?? [])), 20) * SLIM;
    const filled = Math.min(widest(found.cells.flatMap((c) => c.slice(0, 2))), 24) * WIDE;
    const needed = [Math.max(filled, labelled(columnDim)) + 11, labelled(rowDim) + indexWidth() + 6];
    draw();
    if (needed[0] > cellWidth || needed[1] > labelWidth) {
      [cellWidth, labelWidth] = [Math.max(cellWidth, needed[0]), Math.max(labelWidth, needed[1])];
      await layOut();
    }
  }

  function grid(side) {
    const along = (dim) => (dim === null ? [null] : shown.labels[dim].map((_, at) => shown.starts[dim] + at));
    const briefs = new Map([rowDim, columnDim].map((dim) => [dim, brief(shown.labels[dim] ?? [])]));
    function label(dim, index) {
      if (dim === null || (side && dim === rowDim)) return index;
      const at = index - shown.starts[dim];
      return [index, h("span.note", { title: shown.labels[dim][at] }, briefs.get(dim)[at])];
    }
    const [rows, columns] = [along(rowDim), along(columnDim)];
    const order = info.dims.map(([dim]) => dim);
    const isTransposed = columnDim !== null && order.indexOf(columnDim) < order.indexOf(rowDim);
    const body = rows.map((row, r) => h("tr", null, h("th", { scope: "row" }, label(rowDim, row)), columns.map((column, c) => {
      const found = shown.cells[isTransposed ? c * rows.length + r : r * columns.length + c];
      const here = Object.fromEntries([[rowDim, row], [columnDim, column]].filter(([dim]) => dim !== null));
      return h("td", {
        title: WHY[found[2]] ?? found[side],
        "data-status": found[2],
        "data-cell": [row, column].filter((index) => index !== null).join(","),
        "aria-selected": String(Object.entries(here).every(([dim, index]) => cell[dim] === index)),
        onclick: () => (Object.assign(cell, here), draw(), explain()),
      }, found[2] === "ABSENT" && (side === 0 || found[1] === "nodata") ? "absent" : found[side]);
    })));
    const corner = h("th", { style: `width:${side ? indexWidth() : labelWidth}px` }, !side && h("span.note", null, [rowDim, columnDim].filter(Boolean).join(" ╲ ")));
    const head = h("tr", null, corner, columns.map((column) => h("th", { scope: "col", style: `width:${cellWidth}px` }, label(columnDim, column))));
    return h("div", null, h("table.cells", { role: "grid", "aria-label": side ? "Decoded" : "Stored" }, h("thead", null, head), h("tbody", null, body)));
  }

  function draw() {
    fill(grids, grid(0), grid(1));
    titles.querySelector(".gx-decoded").textContent = shown.decoded;
    fill(charts, shown.histograms.map((found) => h("div", null, found && histogram(found))));
    for (const [dim, { index, coordinate }] of Object.entries(fields)) {
      const at = cell[dim] - shown.starts[dim];
      const isInView = at in shown.labels[dim];
      if (document.activeElement !== index) index.value = isInView ? cell[dim] : shown.starts[dim];
      if (document.activeElement !== coordinate) coordinate.value = shown.labels[dim][isInView ? at : 0];
      coordinate.hidden = !shown.labels[dim].some(Boolean);
    }
    const choices = Object.entries({ "": "As declared", ...info.readings });
    fill(doubts, info.doubts.length > 0 && h(".notice", null, info.doubts.join(" "), choices.length > 1 && table(null,
      choices.map(([name, text]) => [
        h("label.field", null, h("input", { type: "radio", checked: name === view.reading, onchange: () => change({ reading: name }) }), text),
        shown.spans[name],
      ]))));
  }

  function explain() {
    if (!shown) return;
    const where = Object.entries(cell).map(([dim, index]) => `${dim} ${index}`).join(", ");
    attempt(trace, async () => {
      const steps = await app.call("values.trace", { path, cell, window: view });
      fill(trace, h("b", null, where ? `The cell at ${where}` : "The value"), traceTable(steps));
    });
  }

  function dimensionField(dim) {
    const index = input(`${dim} index`, 0, { type: "number", min: 0, max: sizes[dim] - 1, onchange: () => goTo(dim, Math.round(index.value), true) });
    const coordinate = input(`${dim} coordinate`, "", {
      size: 14,
      hidden: true,
      onchange: () => attempt(messages, async () => goTo(dim, await app.call("values.locate", { path, dim, text: coordinate.value }), true)),
    });
    fields[dim] = { index, coordinate };
    return h("span.field", null, h("span", null, dim), index, coordinate);
  }

  function drawControls() {
    const dims = info.dims.map(([dim]) => dim);
    const show = (rows, columns) => {
      [rowDim, columnDim] = rows === columns ? [columnDim, rowDim] : [rows, columns];
      Object.assign(view.starts, cell);
      drawControls();
      layOut();
    };
    const csv = (use) => (event) => attempt(messages, async () => use(await app.call("values.csv", { path, window: view }), event.target));
    fill(controls,
      dims.map(dimensionField),
      dims.length > 2 && [
        field("rows", select("Rows", dims, rowDim, (dim) => show(dim, columnDim))),
        field("columns", select("Columns", dims, columnDim, (dim) => show(rowDim, dim))),
      ],
      h("span.grow"),
      h("span.field", null, button("Copy CSV", csv(copy)), button("Save CSV", csv((text) => save(text, `${path.split("/").pop() || "values"}.csv`)))));
  }

  attempt(messages, async () => {
    info = await app.call("values.describe", { path });
    sizes = Object.fromEntries(info.dims);
    if (info.dims.some(([, size]) => size === 0)) return fill(el, note("This array has no cells."));
    [rowDim = null, columnDim = null] = info.shown;
    cell = Object.fromEntries(info.dims.map(([dim]) => [dim, startCell?.[dim] ?? 0]));
    view.starts = { ...cell };
    units.el.placeholder = info.units ?? "";
    fill(titles,
      h(".bar", null, h("b", null, "Stored"), h("span.note", null, info.stored)),
      h(".bar", null, h("b", null, "Decoded"), h("span.note.decoded"), info.units && field("in", units.parts)));
    drawControls();
    resized.observe(scroller);
    if (info.units) units.offer(await app.call("values.units", { path }, { quiet: true }));
  });

  const resized = new ResizeObserver(() => layOut()?.then(() => trace.firstChild || explain()));
  return { el, state: () => (shown ? view : {}), dispose: () => resized.disconnect() };
}

/** Fractional coordinates with no more decimals than a hundredth of their spacing needs. */
function brief(labels) {
  if (labels.length < 2 || !labels.every((text) => /^-?\d{1,9}(\.\d+)?$/.test(text))) return labels;
  const step = Math.min(...labels.slice(1).map((text, at) => Math.abs(text - labels[at])));
  const places = Math.max(0, 2 - Math.floor(Math.log10(step)));
  return labels.map((text) => (text.split(".")[1]?.length > places ? Number(text).toFixed(places) : text));
}

function histogram({ counts, ends }) {
  const most = Math.max(...counts);
  const bars = counts.map((count, at) => {
    const height = count && Math.max(1.5, (count / most) * 24);
    return h("rect", { x: at * 10, y: 24 - height, width: 9, height }, h("title", null, `${count} cells`));
  });
  const label = `Histogram of the window, from ${ends[0]} to ${ends[1]}`;
  return h(".histogram", null, ends[0],
    h("svg", { viewBox: `0 0 ${counts.length * 10} 24`, preserveAspectRatio: "none", role: "img", "aria-label": label }, bars), ends[1]);
}

function save(text, name) {
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}
