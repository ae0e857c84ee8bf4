import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pyproj import Transformer

from tests.browser.lab import PLOT
from tests.stores import array, placed, pyramid

pytestmark = pytest.mark.slow

UTM = placed((10, 0, 5e5, 0, -10, 4e6))
IMAGE = f'{PLOT}.document.get_model_by_name("image").data'
MEMBER = "/gr/day/ssp245/r1i1p1f1"
BOKEH_DOCUMENTS = 'globalThis[Symbol.for("geozarr_explore.bokeh")].documents.length'


def colour_at(notebook, x, y):
    return (
        Image.open(io.BytesIO(notebook.page.screenshot()))
        .convert("RGB")
        .getpixel((round(x), round(y)))
    )


@pytest.mark.parametrize("attrs", [UTM, {}], ids=["placed", "pixel space"])
def test_the_first_row_is_drawn_on_top_at_true_aspect(run, write, attrs):
    data = np.zeros((4, 6), "f4")
    data[:2, :3] = 1
    notebook = run(f"%geozarr_plot '{write({'v': array(data, 'yx', attrs)})}' v")
    expect(notebook.panel).to_have_attribute("data-level", "/v")
    notebook.settle()
    # The ends of viridis.
    assert colour_at(notebook, *notebook.point(0.4, 0.25)) == pytest.approx((253, 231, 36), abs=3)
    expect(notebook.panel.locator(".gx-readout")).to_have_text(re.compile("^1 "))
    assert colour_at(notebook, *notebook.point(0.4, 0.7)) == pytest.approx((68, 1, 84), abs=3)
    xmin, ymin, xmax, ymax = notebook.ranges()
    assert abs((xmax - xmin) / (ymax - ymin)) == pytest.approx(
        notebook.page.evaluate(f"{PLOT}.inner_width / {PLOT}.inner_height"), rel=0.005
    )


def test_a_still_stands_in_until_the_plotting_libraries_have_loaded(run, write):
    folder = write({"v": array(np.arange(24, dtype="f4").reshape(4, 6), "yx", UTM)})
    notebook = run(
        "import threading\nfrom geozarr_explore.plot import libraries\n"
        "load, gate = libraries.load, threading.Event()\n"
        f"libraries.load = lambda: gate.wait() and load()\n%geozarr_plot '{folder}' v"
    )
    still = notebook.panel.locator(".gx-still")
    expect(still).to_be_visible()
    box = still.bounding_box()
    assert box["width"] / box["height"] == pytest.approx(6 / 4, rel=0.01)
    assert colour_at(notebook, box["x"] + 9, box["y"] + 9) == pytest.approx((68, 1, 84), abs=3)
    notebook.evaluate("gate.set()")
    expect(notebook.panel).to_have_attribute("data-level", "/v")
    expect(still).to_have_count(0)


def test_fit_colours_takes_the_limits_from_the_view(run, write):
    rows = np.repeat(np.arange(1000, dtype="f4")[:, None], 1000, axis=1)
    notebook = run(f"%geozarr_plot '{write({'v': array(rows, 'yx', UTM)})}' v")
    expect(notebook.panel).to_have_attribute("data-level", "/v")
    notebook.zoom(3)
    _, ymin, _, ymax = notebook.ranges()
    notebook.panel.get_by_role("button", name="Fit colours").click()
    notebook.settle()
    ends = (notebook.control(f"{end} colour limit") for end in ("low", "high"))
    assert [float(end.get_attribute("placeholder")) for end in ends] == pytest.approx(
        np.percentile([(4e6 - ymax) / 10, (4e6 - ymin) / 10], [2, 98]), abs=2
    )


def test_zoom_pan_click_and_reload(run, write, serve):
    server = serve(write(pyramid(2048, 4, chunks=(256, 256)), consolidate=True))
    notebook = run(f"%geozarr {server.store} 0/v")
    notebook.tab("Map")
    expect(notebook.panel).to_have_attribute("data-level", "/2/v")
    assert not any("/0/v/" in entry.path for entry in server.log)
    limits = notebook.control("low colour limit").get_attribute("placeholder")
    notebook.zoom(8)
    expect(notebook.panel).to_have_attribute("data-level", "/0/v")
    assert sum("/0/v/c" in entry.path for entry in server.log) < 40

    before, (x, y) = notebook.ranges(), notebook.point()
    notebook.page.mouse.down()
    notebook.page.mouse.move(x - 150, y, steps=4)
    notebook.page.mouse.up()
    notebook.settle()
    assert notebook.ranges()[0] > before[0]
    assert notebook.page.evaluate(f"{IMAGE}.x[0] + {IMAGE}.dw[0]") >= notebook.ranges()[2]
    assert notebook.control("low colour limit").get_attribute("placeholder") == limits

    notebook.page.mouse.click(*notebook.point())
    picked = notebook.panel.locator(".gx-picked")
    expect(picked).to_contain_text("stored")
    row, column, x, y, lon, lat = map(
        float, re.findall(r"(?:y|x|lon|lat) ([\d.]+)", picked.inner_text())[:6]
    )
    assert (row, column) == pytest.approx(((4e6 - y) / 10 - 0.5, (x - 5e5) / 10 - 0.5), abs=0.52)
    assert (lon, lat) == pytest.approx(
        Transformer.from_crs(32633, 4326, always_xy=True).transform(x, y), abs=2e-5
    )
    picked.get_by_role("button", name="Open in Values").click()
    expect(notebook.control("Stored").locator("[aria-selected=true]")).to_have_text(
        str(int(row) + 1)
    )

    notebook.tab("Map")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    notebook.page.reload()
    expect(notebook.panel).to_have_attribute("data-level", re.compile("/[12]/v"))
    notebook.zoom(8)
    expect(notebook.panel).to_have_attribute("data-level", "/0/v")


def test_a_slider_moves_through_time_and_a_long_series_states_its_cost(run):
    notebook = run(f"%geozarr_plot sample:cmip6 {MEMBER}/tasmax")
    expect(notebook.panel).to_have_attribute("data-level", f"{MEMBER}/tasmax")
    first = notebook.page.evaluate(f"{IMAGE}.image[0][5000]")
    notebook.control("Next time").click()
    expect(notebook.panel).to_contain_text("2015-01-02T12:00")
    notebook.page.wait_for_function(f"{IMAGE}.image[0][5000] !== {first}")
    notebook.enter("Unit", "degC")
    expect(notebook.control("high colour limit")).to_have_attribute(
        "placeholder", re.compile(r"^\d\d\.")
    )
    notebook.settle()
    notebook.page.mouse.click(*notebook.point())
    notebook.panel.get_by_role("button", name="Series along time").click()
    expect(notebook.panel).to_contain_text("The whole series costs 3,881 chunks, 16.3 GB")
    notebook.panel.get_by_role("button", name="Series along lat").click()
    expect(notebook.panel.locator(".gx-series .bk-Figure")).to_be_visible()


def test_a_slow_or_failed_read_keeps_the_last_image_and_blocks_nothing(run, write, serve):
    server = serve(write(pyramid(2048, 4, chunks=(256, 256)), consolidate=True))
    server.faults = {"/[01]/v/c": [400], "/2/v/c": ["hang"]}
    notebook = run(f"%geozarr {server.store} 0/v")
    notebook.tab("Map")
    notebook.page.wait_for_function(
        "globalThis[Symbol.for('geozarr_explore.bokeh')]?.documents.length && "
        f"{IMAGE}.image[0][0] > 3000"
    )
    expect(notebook.panel.get_by_role("status")).to_be_visible()
    notebook.tab("References")
    expect(notebook.panel).to_contain_text("This node refers to no other")
    notebook.tab("Map")
    notebook.page.wait_for_timeout(500)
    notebook.widget.get_by_role("button", name="Cancel").click()
    expect(notebook.panel.get_by_role("alert")).to_contain_text("Cancelled")
    server.released.set()
    notebook.zoom(8)
    expect(notebook.panel.get_by_role("alert")).to_contain_text("0/v/c/")
    assert notebook.page.evaluate(f"{IMAGE}.image[0][0]") > 2000
    server.faults = {}
    notebook.panel.get_by_role("button", name="Retry").click()
    expect(notebook.panel).to_have_attribute("data-level", "/0/v")
    expect(notebook.panel.get_by_role("alert")).to_have_count(0)


def test_past_the_budget_the_rest_is_offered(run, write):
    folder = write({"v": array(np.ones((512, 512), "f4"), "yx", UTM, chunks=(64, 64))})
    notebook = run(f"gx.browse({str(folder)!r}, 'v', limits=gx.Limits(preview_bytes=300_000))")
    notebook.tab("Map")
    expect(notebook.panel).to_contain_text("the whole view costs 64 chunks, 1.05 MB")
    assert notebook.page.evaluate(f"{IMAGE}.dw[0]") < 5120
    notebook.panel.get_by_role("button", name="Load it all").click()
    notebook.page.wait_for_function(f"{IMAGE}.dw[0] === 5120")


def test_levels_chunk_edges_reprojection_and_a_basemap(run, write, serve, tmp_path):
    Image.new("RGB", (256, 256), (200, 0, 0)).save(tmp_path / "tile.png")
    tiles = serve(tmp_path / "tile.png")
    notebook = run(f"%geozarr_plot '{write(pyramid())}' /")
    expect(notebook.panel).to_have_attribute("data-level", "/0/v")
    notebook.panel.get_by_text("Levels, chunks").click()
    notebook.control("Level").select_option("/2/v")
    expect(notebook.panel.locator("tr[aria-current]")).to_contain_text("40 m")
    notebook.panel.get_by_label("chunk edges").check()
    notebook.page.wait_for_function(
        f'{PLOT}.document.get_model_by_name("edges").data.xs?.length === 6'
    )
    notebook.enter("CRS", "EPSG:4326")
    notebook.page.wait_for_function(f"Math.abs({PLOT}.x_range.start - 15) < 0.1")
    assert tiles.log == []
    notebook.enter("Tile URL", tiles.store + "?z={Z}&x={X}&y={Y}")
    notebook.panel.get_by_label("basemap").check()
    notebook.page.wait_for_function(f"{PLOT}.x_range.start > 1.6e6")
    notebook.settle()
    notebook.page.wait_for_timeout(1000)
    assert colour_at(notebook, *notebook.point(0.15, 0.4)) == (200, 0, 0)


def test_fifty_changes_of_array_leave_nothing_behind(run, write):
    folder = write({f"v{n}": array(np.full((300, 300), n + 1, "f4"), "yx", UTM) for n in range(10)})
    notebook = run(f"import gc, ipywidgets, psutil\nb = gx.browse({str(folder)!r}, 'v9'); b")
    notebook.tab("Map")
    devtools = notebook.page.context.new_cdp_session(notebook.page)

    def after(changes):
        for n in range(changes):
            notebook.row(f"/v{n % 10}").click()
            expect(notebook.panel).to_have_attribute("data-level", f"/v{n % 10}")
        devtools.send("HeapProfiler.collectGarbage")
        page = devtools.send("Runtime.getHeapUsage")
        kernel = notebook.evaluate(
            "[gc.collect(), len(gc.get_objects()), psutil.Process().memory_info().rss]"
        )
        return np.array(
            [
                page["usedSize"] + page.get("backingStorageSize", 0),
                devtools.send("Memory.getDOMCounters")["nodes"],
                *kernel[1:],
            ]
        )

    before = after(10)
    page_bytes, page_nodes, kernel_objects, kernel_bytes = after(50) - before
    assert notebook.page.evaluate(BOKEH_DOCUMENTS) == 1
    # One plot that stayed would hold 1 MB in the page, and 3,000 objects in the kernel.
    assert (page_bytes < 10e6, page_nodes < 500, kernel_objects < 10_000, kernel_bytes < 30e6) == (
        True,
    ) * 4, (page_bytes, page_nodes, kernel_objects, kernel_bytes)


def test_plot_displays_with_no_set_up_and_follows_the_zoom(run, write):
    notebook = run(
        f"v = gx.open({str(write(pyramid(2048, 4, chunks=(256, 256))))!r})['0/v']; gx.browse(v)",
        "import holoviews as hv\nv.plot() * hv.Points([(510000, 3990000)])",
    )
    notebook.tab("Map")
    expect(notebook.panel).to_have_attribute("data-level", "/2/v")
    plot = notebook.page.locator(".jp-Cell").nth(1).locator(".bk-Figure")
    plot.hover(position={"x": 250, "y": 200})
    expect(notebook.page.locator(".bk-tooltip-content").last).to_contain_text(
        re.compile(r"15\.\d{4,}, 36\.\d{4,}")
    )
    first_value = """Bokeh.documents.flatMap((doc) => [...doc.all_models])
        .map((model) => model.get_column?.("image")).findLast(Boolean)[0][0]"""
    assert notebook.page.evaluate(first_value) > 2000
    for _ in range(8):
        notebook.page.mouse.wheel(0, -240)
    notebook.page.wait_for_function(f"{first_value} < 2000")


def test_a_view_of_a_whole_nest_follows_it_from_step_to_step(run, write):
    rows, columns = np.indices((6, 8), float)
    lon, lat = np.array([columns + rows / 4 + east for east in (0, 40)]), np.array([rows, rows])
    nodes = {
        "lon": array(lon, "tji", {"units": "degrees_east"}),
        "lat": array(lat, "tji", {"units": "degrees_north"}),
        "v": array(lon, "tji", {"coordinates": "lon lat"}),
    }
    notebook = run(f"%geozarr_plot '{write(nodes)}' v")
    expect(notebook.panel).to_have_attribute("data-level", "/v")
    notebook.control("t").fill("1")
    notebook.page.wait_for_function(f"{PLOT}.x_range.start > 20")
    notebook.settle()
    notebook.point()
    expect(notebook.panel.locator(".gx-readout")).to_have_text(re.compile("^4[34]"))
