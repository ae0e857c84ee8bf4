"""What a user waits for, in JupyterLab in Chromium."""

import json
import tempfile
import time
from functools import partial
from statistics import median

from playwright.sync_api import expect

from tests.benchmarks.inputs import CELL, NORTH, SIZE, WEST
from tests.benchmarks.timing import at_most, faster, medians, megabytes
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
SHARP = f"{SOURCE}?.get_column('image')[0].shape[0] >= 200"
STILL = "document.querySelector('.gx-still')?.height >= 200"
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
        runs = (OURS, f"{STILL} || {SHARP}"), (OURS, SHARP), (RASTERIZE, SHARP)
        first, live, theirs = medians(3, *(partial(measure, lab, *run) for run in runs))
    peer = "`hvplot.image(rasterize=True)`"
    yield faster("fresh kernel to first map image", peer, first, theirs, 10)
    yield faster("the same, until it has axes and can be zoomed", peer, live, theirs)


def zoom(inputs):
    def measure(lab, code):
        with lab.notebook(code.format(path=inputs.pyramid())) as notebook:
            page, waits = notebook.page, []
            page.wait_for_function(SHARP, polling=50)
            page.locator(".bk-Figure").hover()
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
    yield faster("wheel zoom to sharp pixels", "a default `DynamicMap`", *times, 2)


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
        notebook.control("Composite").select_option("variables")
        notebook.settle()
        notebook.zoom(3)
        expect(notebook.panel).to_have_attribute("data-level", "/measurements/reflectance/r10m/b04")
        peak = notebook.evaluate("__import__('resource').getrusage(0).ru_maxrss * 1024")
        state = notebook.evaluate("__import__('ipywidgets').Widget.get_manager_state()")
        notebook.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        saved = notebook.file.stat().st_size + len(json.dumps(state, indent=1))
    yield at_most(
        "peak memory of the kernel, browsing `sample:sentinel2`",
        "600 MB",
        peak,
        600e6,
        1,
        megabytes,
    )
    yield at_most(
        "a saved notebook with one browser, widget state included",
        "200 kB",
        saved,
        200e3,
        1,
        lambda size: f"{size / 1e3:.0f} kB",
    )
