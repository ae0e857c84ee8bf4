"""What a user waits for, in JupyterLab in Chromium."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import expect

from tests.benchmarks.inputs import CELL, NORTH, SIZE, WEST
from tests.benchmarks.timing import faster, medians, megabytes, ratio
from tests.browser.lab import open_lab

OURS = "%load_ext geozarr_explore\n%geozarr_plot '{path}' /0/v"
RASTERIZE = """
import holoviews as hv, hvplot.xarray, xarray as xr
hv.extension("bokeh", inline=True)
xr.open_zarr("{path}", group="0").v.hvplot.image(x="x", y="y", rasterize=True)
"""
DYNAMIC_MAP = f"""
import holoviews as hv, zarr
hv.extension("bokeh", inline=True)
levels = [zarr.open_array("{{path}}", path=f"{{{{n}}}}/v", mode="r") for n in range(6)]
def draw(x_range, y_range):
    x0, x1 = x_range or ({WEST}, {WEST + SIZE * CELL})
    y0, y1 = y_range or ({NORTH - SIZE * CELL}, {NORTH})
    n = max([0] + [n for n in range(6) if (y1 - y0) / ({CELL} << n) >= 450])
    cell, size = {CELL} << n, levels[n].shape[0]
    edges = x0 - {WEST}, x1 - {WEST}, {NORTH} - y1, {NORTH} - y0
    c0, c1, r0, r1 = (int(min(max(edge / cell, 0), size)) for edge in edges)
    bounds = {WEST} + c0 * cell, {NORTH} - r1 * cell, {WEST} + c1 * cell, {NORTH} - r0 * cell
    return hv.Image(levels[n][r0:r1, c0:c1], bounds=bounds)
plot = hv.DynamicMap(draw, streams=[hv.streams.RangeXY()])
plot.opts(frame_width=450, frame_height=450, active_tools=["wheel_zoom"])
"""
# Both contestants are watched alike: by the image in their Bokeh data source.
SOURCE = """[globalThis[Symbol.for("geozarr_explore.bokeh")], globalThis.Bokeh]
  .flatMap((Bokeh) => Bokeh?.documents ?? []).flatMap((doc) => [...doc.all_models])
  .find((model) => model.get_column?.("image"))"""
SHARP = f"{SOURCE}?.get_column('image')[0]?.shape[0] >= 200"
BARE = """
import sys; sys.path.append({root!r})
import geozarr_explore as gx
from tests.benchmarks.bare_canvas import BareCanvas
BareCanvas(gx.open("{{path}}")["{array}"])
"""
ROOT = str(Path(__file__).parents[2])
#: The level of the pyramid that the map chooses.
BARE_LEVEL, BARE_STEPS = (BARE.format(root=ROOT, array=array) for array in ("/4/v", "/v"))
OUR_STEPS = "%load_ext geozarr_explore\n%geozarr_plot '{path}' /v"
BARE_PEER = "a bare canvas widget that calls `read()`"
#: A function that gives another object whenever either contestant has another picture.
PICTURE = f"""((source) => () => source ? source.get_column("image")[0] : window.barePicture)(
  {SOURCE})"""
PLAY = f"""async (steps) => {{
  const picture = {PICTURE};
  const times = [];
  document.querySelector('[aria-label="Play time"]').click();
  for (let seen = picture(); times.length <= steps; seen = picture()) {{
    while (picture() === seen) await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }}
  // The first few may have been read before playing began.
  return (times.at(-1) - times[4]) / (steps - 4) / 1000;
}}"""
CLICK_TO_PAINT = f"""async (button) => {{
  const picture = {PICTURE};
  const frame = () => new Promise(requestAnimationFrame);
  await frame();
  await new Promise((go) => setTimeout(go));
  const [before, start] = [picture(), performance.now()];
  button.click();
  while (picture() === before) await frame();
  await frame();
  await frame();
  return (performance.now() - start) / 1000;
}}"""
WHEEL_TO_PAINT = f"""() => {{
  const source = {SOURCE};
  const frame = () => new Promise(requestAnimationFrame);
  window.waited = new Promise((done) => addEventListener("wheel", async (event) => {{
    const before = source.get_column("image")[0];
    while (source.get_column("image")[0] === before) await frame();
    await frame();
    await frame();
    done((performance.now() - event.timeStamp) / 1000);
  }}, {{ once: true, capture: true }}));
}}"""


def first_image(inputs):
    def measure(lab, code, shown):
        with lab.notebook(code.format(path=inputs.pyramid()), run=False) as notebook:
            notebook.evaluate("0")
            notebook.page.wait_for_timeout(2000)
            start = time.perf_counter()
            notebook.command("notebook:run-all-cells")
            notebook.page.wait_for_function(shown, polling=50, timeout=300_000)
            return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder, open_lab(folder) as lab:
        ours = partial(measure, lab, OURS, SHARP)
        beside_hvplot = medians(3, ours, partial(measure, lab, RASTERIZE, SHARP))
        bare = partial(measure, lab, BARE_LEVEL, "window.barePicture?.height")
        beside_bare = medians(11, ours, bare)
    peer = "`hvplot.image(rasterize=True)`"
    yield faster("fresh kernel to a map that zooms", peer, *beside_hvplot)
    yield ratio("the same", BARE_PEER, *beside_bare)


def steps_and_colours(inputs):
    def measure(lab, code):
        with lab.notebook(code.format(path=inputs.over_http(inputs.steps()))) as notebook:
            page, colours = notebook.page, []
            page.wait_for_function(f"{PICTURE}()?.shape || window.barePicture?.height", polling=50)
            page.wait_for_timeout(3000)
            if code == OUR_STEPS:
                notebook.control("Colour map").click()
            for name in ["magma", "viridis"] * 5:
                page.wait_for_timeout(300)
                colours.append(page.get_by_role("button", name=name).evaluate(CLICK_TO_PAINT))
            page.keyboard.press("Escape")
            return page.evaluate(PLAY, 30), median(colours)

    with tempfile.TemporaryDirectory() as folder, open_lab(folder) as lab:
        rounds = [[measure(lab, code) for code in (OUR_STEPS, BARE_STEPS)] for _ in range(3)]
    step, colour = np.median(rounds, axis=0).T
    work = "next time step, 721 × 1440, HTTP, while playing"
    yield ratio(work, "that widget, which reads nothing ahead", *step)
    yield ratio("another colour map", "that widget", *colour)


def zoom(inputs):
    def measure(lab, code):
        with lab.notebook(code.format(path=inputs.pyramid())) as notebook:
            page, waits = notebook.page, []
            page.wait_for_function(SHARP, polling=50)
            page.locator(".bk-Figure, .bk-Plot").hover()
            for _ in range(7):
                page.wait_for_timeout(1500)
                page.evaluate(WHEEL_TO_PAINT)
                page.mouse.wheel(0, -240)
                waits.append(page.evaluate("window.waited"))
            return median(waits)

    with tempfile.TemporaryDirectory() as folder, open_lab(folder) as lab:
        times = medians(
            2, partial(measure, lab, OURS), partial(measure, lab, DYNAMIC_MAP), warm_up=False
        )
    yield faster("wheel zoom to sharp pixels", "a default `DynamicMap`", *times)


def footprint(inputs):
    """With the sample not yet generated, which is the worst case."""
    cell = (
        "import os\nos.environ['GEOZARR_EXPLORE_CACHE'] = '.'\n%load_ext "
        "geozarr_explore\n%geozarr sample:sentinel2 /measurements/reflectance/r10m/b04"
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        open_lab(folder) as lab,
        lab.notebook(cell) as notebook,
    ):
        for tab in ("References", "Values", "Calculator", "Checks", "Map"):
            notebook.tab(tab)
            notebook.settle()
        notebook.panel.get_by_text("More", exact=True).click()
        notebook.control("Composite").select_option("variables")
        notebook.panel.get_by_text("More", exact=True).click()
        notebook.settle()
        notebook.zoom(3)
        expect(notebook.panel).to_have_attribute("data-level", "/measurements/reflectance/r10m/b04")
        peak = notebook.evaluate("__import__('resource').getrusage(0).ru_maxrss * 1024")
        state = notebook.evaluate("__import__('ipywidgets').Widget.get_manager_state()")
        notebook.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        saved = notebook.file.stat().st_size + len(json.dumps(state, indent=1))
    yield ratio(
        "peak memory of the kernel, browsing `sample:sentinel2`",
        "600 MB",
        peak,
        600e6,
        megabytes,
    )
    yield ratio(
        "a saved notebook with one browser, widget state included",
        "200 kB",
        saved,
        200e3,
        lambda size: f"{size / 1e3:.0f} kB",
    )
