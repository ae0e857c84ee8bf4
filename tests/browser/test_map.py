import re

import numpy as np
import pytest
from bokeh.palettes import Magma256, Turbo256
from PIL import Image
from playwright.sync_api import expect
from pyproj import Transformer

from tests.browser.maps import (
    BOKEH,
    BOKEH_DOCUMENTS,
    LISTEN,
    MAP,
    calls_sent,
    choose_colours,
    colour_at,
    colour_of,
    copied_code,
    hover,
    in_view,
    layer,
    limits_shown,
    pixel_of,
    png_button,
    toggle_more,
)
from tests.plot.test_sections import VALUES, ocean
from tests.stores import array, placed, pyramid

pytestmark = pytest.mark.slow

UTM = placed((10, 0, 5e5, 0, -10, 4e6))
IMAGE = layer("image")
# The ends of viridis.
PURPLE, YELLOW = (68, 1, 84), (253, 231, 36)


def open_map(run, folder, name="v"):
    notebook = run(f"%geozarr_plot '{folder}' {name}", height=1200)
    shown(notebook, f"/{name}")
    return notebook


def shown(notebook, path):
    expect(notebook.panel).to_have_attribute("data-level", path)
    notebook.settle()


def choose(notebook, path):
    notebook.control("Variable").select_option(path)
    shown(notebook, path)


def cell(row, column):
    """A point in that cell of `UTM`, clear of the lines drawn over it."""
    return 5e5 + 10 * column + 2, 4e6 - 10 * row - 4


def near(colour):
    channels = bytes.fromhex(colour[1:]) if isinstance(colour, str) else colour
    return pytest.approx(tuple(channels), abs=4)


def expect_dimmed(notebook):
    expect(notebook.panel.locator(".gx-viewer > .gx-canvas")).not_to_have_css("opacity", "1")


def test_colours_and_hovering_ask_the_kernel_nothing_and_copy_as_the_same_map(run, write):
    data = 10 ** (np.arange(24, dtype="f4").reshape(4, 6) / 4)
    nodes = {"v": array(data, "yx", UTM | {"units": "m"}), "loose/v": array(data, "yx")}
    notebook = run(f"b = gx.browse({str(write(nodes))!r}, 'v'); b", height=1200)
    notebook.tab("Map")
    shown(notebook, "/v")
    notebook.page.wait_for_function(f"{layer('graticule')}.x.length")
    modules = notebook.evaluate("list(__import__('sys').modules)")
    assert {"holoviews", "panel", "bokeh", "pandas", "xarray"} & set(modules) == set()
    xmin, ymin, xmax, ymax = in_view(notebook)
    assert (xmax - xmin) / (ymax - ymin) == pytest.approx(
        notebook.page.evaluate(f"{MAP}.inner_width / {MAP}.inner_height"), rel=0.005
    )
    assert [colour_of(notebook, *cell(*at)) for at in ((0, 0), (3, 5))] == [
        near(PURPLE),
        near(YELLOW),
    ]

    notebook.page.evaluate(LISTEN)
    readout = hover(notebook, *cell(1, 3))
    expect(readout).to_have_text(re.compile(rf"^{data[1, 3]!s} m .* lon"))
    x, y, lon, lat = map(float, re.findall(r"(?:x|y|lon|lat) ([\d.]+)", readout.inner_text()))
    to_degrees = Transformer.from_crs(32633, 4326, always_xy=True).transform
    assert (x, y) == pytest.approx(cell(1, 3), abs=0.2)
    assert (lon, lat) == pytest.approx(to_degrees(x, y), abs=1e-5)
    choose_colours(notebook, "gray")
    notebook.panel.get_by_label("log", exact=True).check()
    notebook.enter("low colour limit", "0")
    expect(notebook.panel.get_by_text("A log scale needs colour limits above 0")).to_be_visible()
    notebook.enter("low colour limit", "1")
    notebook.enter("high colour limit", "1e6")
    notebook.settle()
    choose_colours(notebook, "turbo")
    assert colour_of(notebook, *cell(1, 3)) == near(Turbo256[256 * 9 // 24])
    assert calls_sent(notebook) == []

    png = png_button(notebook)
    with notebook.page.expect_download() as download:
        png.click()
    notebook.control("Close the menu").click()
    saved = Image.open(download.value.path()).convert("RGBA")
    box = notebook.panel.locator(".gx-viewer > .gx-canvas").bounding_box()
    x, y = np.subtract(pixel_of(notebook, *cell(1, 3)), (box["x"], box["y"]))
    assert saved.getpixel((x, y))[:3] == near(Turbo256[256 * 9 // 24])
    pixels = np.asarray(saved)
    assert (pixels[..., 3] == 255).all()
    assert (pixels[:, :60, :3] < 100).all(axis=-1).any(), "the labels of the y axis"
    assert (pixels[:, -85:, :3] == tuple(bytes.fromhex(Turbo256[99][1:]))).all(axis=-1).any()
    assert "cmap='turbo', clim=(1, 1000000), logz=True" in copied_code(notebook)

    notebook.evaluate("setattr(b, 'selection', '/loose/v')")
    shown(notebook, "/loose/v")
    assert pixel_of(notebook, 0, 0)[1] < pixel_of(notebook, 0, 3)[1]
    assert colour_of(notebook, 5.5, 3.5) == near(Turbo256[-1])
    expect(hover(notebook, 3.5, 1.5)).to_contain_text(str(data[1, 3]))
    assert notebook.page.evaluate(f"{layer('graticule')}.x.length") == 0


def test_no_widget_keeps_the_bokeh_sent_ahead_and_a_reloaded_page_asks_for_it(run, write):
    notebook = run(f"%geozarr_plot '{write(ocean())}' v")
    shown(notebook, "/v")
    state = notebook.evaluate("str(__import__('ipywidgets').Widget.get_manager_state())")
    assert len(state) < 100_000

    notebook.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    notebook.page.reload()
    shown(notebook, "/v")


def test_hovering_gives_each_kind_of_value_exactly(run, write):
    ones = np.ones((4, 6), "i2")
    days = {"units": "days since 2000-01-01"}
    kinds = {
        "v": (ones * np.float32(0.1), {}, "0.1"),
        "fine": (ones * (1e9 + 0.001), {}, "1000000000.001"),
        "huge": (ones * np.int64(2**62 + 1), {}, str(2**62 + 1)),
        "date": (ones * 59.5, days, "2000-02-29T12:00"),
        "model_date": (ones * 59, days | {"calendar": "360_day"}, "2000-02-30"),
        "land": (ones, {"flag_values": [1, 2], "flag_meanings": "water forest"}, "water"),
        "hole": (ones, {"_FillValue": 1}, "no value"),
        "packed": (
            ones * 1234,
            {"scale_factor": 0.01, "add_offset": 273.15, "units": "K"},
            "285.49 K",
        ),
    }
    nodes = {name: array(data, "yx", UTM | attrs) for name, (data, attrs, _) in kinds.items()}
    wide = np.arange(1500 * 2000, dtype="f4").reshape(1500, 2000)
    notebook = open_map(run, write(nodes | {"wide": array(wide, "yx", UTM)}))
    for name, (_, _, text) in kinds.items():
        choose(notebook, f"/{name}")
        expect(hover(notebook, *cell(2, 2))).to_have_text(re.compile(rf"^{re.escape(text)}\s+·"))
    toggle_more(notebook)
    notebook.panel.get_by_label("stored values").check()
    toggle_more(notebook)
    expect(hover(notebook, *cell(2, 2))).to_have_text(re.compile(r"^1234\s+·"))

    choose(notebook, "/wide")
    text = hover(notebook, *cell(700, 901)).inner_text()
    value, x, y = map(float, re.findall(r"[\d.]+", text)[:3])
    assert value == wide[int(4e6 - y) // 10, int(x - 5e5) // 10]
    assert notebook.page.evaluate(BOKEH_DOCUMENTS) == 1


def test_the_tree_values_unit_and_position_follow_the_variable_chosen_in_the_map(run, write):
    nodes = ocean()
    nodes["v"][3]["units"] = "K"
    nodes["w"] = array(VALUES + 1000, ["time", "z", "lat", "lon"], {"units": "K"})
    notebook = run(f"%geozarr '{write(nodes)}' v", height=1200)
    notebook.tab("Map")
    shown(notebook, "/v")
    notebook.page.wait_for_function(f"{layer('coast')}.x.length")
    notebook.enter("Unit", "furlong")
    expect(notebook.control("Unit")).to_have_attribute("aria-invalid", "true")
    expect_dimmed(notebook)
    notebook.enter("Unit", "degC")
    expect(hover(notebook, 90, 0)).to_contain_text(f"{VALUES[0, 0, 1, 2] - 273.15:.2f} degC")
    limits = limits_shown(notebook)
    notebook.control("Next time").click()
    expect(hover(notebook, 90, 0)).to_contain_text(f"{VALUES[1, 0, 1, 2] - 273.15:.2f} degC")
    assert limits_shown(notebook) == limits
    notebook.control("Next z").click()
    notebook.settle()
    assert limits_shown(notebook)[0] == pytest.approx(VALUES[1, 1].min() - 273.15, abs=1)

    height = notebook.page.evaluate(f"{MAP}.inner_height")
    notebook.enter("Go to", "somewhere")
    expect(notebook.panel.get_by_text("is no place")).to_be_visible()
    notebook.enter("Go to", "28°N 90°W")
    expect(notebook.panel.locator(".gx-details")).to_contain_text("lat[2], lon[6]")
    notebook.settle()
    xmin, ymin, xmax, ymax = in_view(notebook)
    assert ((xmin + xmax) / 2, (ymin + ymax) / 2) == pytest.approx((270, 0))  # Both poles fit.
    assert notebook.page.evaluate(f"{MAP}.inner_height") == height

    notebook.page.evaluate(LISTEN)
    for lon, index in ((225, 5), (270, 6)):
        notebook.page.mouse.click(*pixel_of(notebook, lon, 28))
        expect(notebook.panel.locator(".gx-details")).to_contain_text(f"lat[2], lon[{index}]")
    assert "map.frame" not in calls_sent(notebook)
    expect(notebook.control("Composite").locator("option")).to_have_text(["one band"])

    choose(notebook, "/w")
    expect(notebook.row("/w")).to_have_attribute("aria-selected", "true")
    expect(notebook.control("Unit")).to_have_value("degC")
    expect(hover(notebook, 270, 28)).to_contain_text(f"{VALUES[1, 1, 2, 6] + 726.85:.2f} degC")
    notebook.control("Axes").select_option(label="z against lat")
    notebook.settle()
    expect(hover(notebook, 2, 190)).to_have_text(
        re.compile(rf"^{VALUES[1, 3, 1, 6] + 726.85:.2f} degC\s+·\s+z 200 m, lat 0")
    )
    notebook.tab("Values")
    expect(notebook.panel).to_contain_text(f"{VALUES[1, 1, 2, 6] + 726.85:.2f}")


def test_the_view_and_its_colours_return_on_back_refresh_and_reload(run, write, serve):
    nodes = pyramid(2048, 4, chunks=(256, 256))
    nodes |= {f"{level}/w": nodes[f"{level}/v"] for level in range(4)}
    server = serve(write(nodes, consolidate=True))
    notebook = run(f"%geozarr {server.store} 0/v")
    notebook.tab("Map")
    expect(notebook.panel).to_have_attribute("data-level", "/2/v")
    assert not any("/0/v/" in entry.path for entry in server.log)
    limits = notebook.control("low colour limit").get_attribute("placeholder")
    notebook.zoom(8)
    expect(notebook.panel).to_have_attribute("data-level", "/0/v")
    assert sum("/0/v/c" in entry.path for entry in server.log) < 64

    before, (x, y) = in_view(notebook), notebook.point()
    notebook.page.mouse.down()
    notebook.page.mouse.move(x - 150, y, steps=4)
    notebook.page.mouse.up()
    notebook.settle()
    assert in_view(notebook)[0] > before[0]
    assert notebook.page.evaluate(f"{IMAGE}.x[0] + {IMAGE}.dw[0]") >= in_view(notebook)[2]
    assert notebook.control("low colour limit").get_attribute("placeholder") == limits

    notebook.control("Fit colours").click()
    notebook.settle()
    _, ymin, _, ymax = in_view(notebook)
    rows = np.array([4e6 - ymax, 4e6 - ymin]) / 10 + 0.5
    assert limits_shown(notebook) == pytest.approx(np.percentile(rows, [2, 98]), abs=2)
    choose_colours(notebook, "magma")
    palette = f"{MAP}.right[0].color_mapper.palette[0]"

    def looks():
        expect(notebook.panel).to_have_attribute("data-level", "/0/v")
        notebook.settle()
        darkest = notebook.page.evaluate(palette)
        return *in_view(notebook), *limits_shown(notebook), darkest == Magma256[0]

    left = pytest.approx(looks(), abs=0.5)
    notebook.control("Variable").select_option("/0/w")
    expect(notebook.panel).to_have_attribute("data-level", "/0/w")
    notebook.control("Whole array").click()
    choose_colours(notebook, "gray")
    expect(notebook.panel).to_have_attribute("data-level", "/2/w")
    notebook.widget.get_by_role("button", name="Back").click()
    assert looks() == left
    notebook.widget.get_by_role("button", name="Refresh").click()
    notebook.settle()
    assert looks() == left
    notebook.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    notebook.page.reload()
    assert looks() == left


def test_cancel_and_failures_keep_the_picture_and_nothing_starts_again_by_itself(run, write, serve):
    server = serve(write(pyramid(2048, 4, chunks=(256, 256)), consolidate=True))
    server.faults = {"/[01]/v/c": [400], "/2/v/c": ["hang"]}
    notebook = run(f"%geozarr {server.store} 0/v")
    notebook.tab("Map")
    # A rough picture stands in.
    notebook.page.wait_for_function(f"{BOKEH}?.documents.length && {IMAGE}.image.length")
    expect(hover(notebook, 510_000, 3_990_000)).to_have_text(re.compile(r"^3\d\d\d\s"))
    notebook.tab("References")
    expect(notebook.panel).to_contain_text("This node refers to no other")
    notebook.tab("Map")
    notebook.page.evaluate(LISTEN)
    notebook.widget.get_by_role("button", name="Cancel").click()
    failure = notebook.panel.locator(".gx-problem")
    expect(failure).to_contain_text("Cancelled")
    choose_colours(notebook, "gray")
    notebook.widget.get_by_role("button", name="tree").click()
    notebook.settle()
    assert "map.frame" not in calls_sent(notebook)
    expect(hover(notebook, 510_000, 3_990_000)).to_have_text(re.compile(r"^3\d\d\d\s"))

    server.released.set()
    notebook.zoom(8)
    expect(failure).to_contain_text("0/v/c/")
    server.faults = {"/1/v/c": [400]}
    notebook.panel.get_by_role("button", name="Retry").click()
    shown(notebook, "/0/v")
    expect(failure).to_have_count(0)

    toggle_more(notebook)
    notebook.control("Level").select_option("/1/v")
    toggle_more(notebook)
    expect(failure).to_contain_text("1/v/c/")
    expect_dimmed(notebook)
    png_button(notebook).click()
    expect(notebook.panel).to_contain_text("so it was not saved")


def test_a_first_picture_that_fails_leaves_the_controls_drawn_and_can_be_tried_again(run, write):
    folder = write({"v": array(np.arange(24.0).reshape(4, 6), "yx", UTM)})
    chunk = folder / "v/c/0/0"
    sound = chunk.read_bytes()
    chunk.write_bytes(b"damaged")
    notebook = run(f"%geozarr_plot '{folder}' v", height=1200)
    retry = notebook.panel.get_by_role("button", name="Retry")
    expect(retry).to_be_visible()
    swatch = notebook.control("Colour map").locator(".gx-swatch").first
    expect(swatch).to_have_css("background-image", re.compile("linear-gradient"))
    chunk.write_bytes(sound)
    retry.click()
    shown(notebook, "/v")
    assert colour_of(notebook, *cell(3, 5)) == near(YELLOW)


def test_past_the_budget_the_rest_is_offered(run, write):
    folder = write({"v": array(np.ones((512, 512), "f4"), "yx", UTM, chunks=(64, 64))})
    notebook = run(f"gx.browse({str(folder)!r}, 'v', limits=gx.Limits(preview_bytes=300_000))")
    notebook.tab("Map")
    expect(notebook.panel).to_contain_text("the whole view costs 64 chunks, 1.05 MB")
    assert notebook.page.evaluate(f"{IMAGE}.dw[0]") < 5120
    notebook.panel.get_by_role("button", name="Load it all").click()
    notebook.page.wait_for_function(f"{IMAGE}.dw[0] === 5120")

    notebook.settle()
    notebook.page.evaluate(LISTEN)
    notebook.page.mouse.click(*pixel_of(notebook, 501_000, 3_999_000))
    expect(notebook.panel.locator(".gx-value")).to_have_text("1")
    notebook.settle()
    assert "details.cell" in calls_sent(notebook)
    assert notebook.page.evaluate(f"{IMAGE}.dw[0]") == 5120


def test_levels_composites_another_crs_and_a_basemap_keep_the_view(run, write, serve, tmp_path):
    Image.new("RGB", (256, 256), (200, 0, 0)).save(tmp_path / "tile.png")
    tiles, nodes = serve(tmp_path / "tile.png"), pyramid()
    for name in "wx":
        nodes |= {f"{level}/{name}": nodes[f"{level}/v"] for level in range(4)}
    notebook = open_map(run, write(nodes), "0/v")
    toggle_more(notebook)
    notebook.control("Level").select_option("/2/v")
    expect(notebook.panel.locator("tr[aria-current]")).to_contain_text("40 m")
    notebook.panel.get_by_label("chunk edges").check()
    notebook.page.wait_for_function(f"{layer('edges')}.x.filter(Number.isNaN).length === 6")
    notebook.control("Composite").select_option("variables")
    toggle_more(notebook)
    expect(hover(notebook, *cell(41, 50))).to_contain_text("2011, 2011, 2011")
    notebook.enter("low colour limit", "2000")
    notebook.enter("high colour limit", "2044")
    assert colour_of(notebook, *cell(41, 50)) == near([255 * 0.25**0.7] * 3)

    notebook.control("Zoom in").click()
    notebook.settle()
    _, south, _, north = in_view(notebook)
    toggle_more(notebook)
    notebook.enter("CRS", "EPSG:0")
    expect(notebook.panel.get_by_text("is not a CRS")).to_be_visible()
    notebook.widget.get_by_text("Copy as code").click()
    expect(notebook.widget).to_contain_text('does not match the box "CRS"')
    expect(notebook.control("CRS")).to_have_value("EPSG:0")
    expect_dimmed(notebook)
    notebook.enter("CRS", "EPSG:4326")
    notebook.page.wait_for_function(f"Math.abs({MAP}.x_range.start - 15) < 0.1")
    assert tiles.log == []

    notebook.enter("Tile URL", tiles.store + "?z={Z}&x={X}&y={Y}")
    expect(notebook.panel.get_by_label("basemap", exact=True)).to_be_checked()
    notebook.page.wait_for_function(f"{MAP}.x_range.start > 1.6e6")
    toggle_more(notebook)
    notebook.settle()
    _, ymin, _, ymax = in_view(notebook)
    assert (ymax - ymin) * np.cos(np.radians(36.13)) == pytest.approx(north - south, rel=0.2)
    axis = f"[{MAP}.below[0].axis_label, {MAP}.below[0].formatter.dimension]"
    assert notebook.page.evaluate(axis) == ["longitude (°E)", "lon"]
    notebook.control("Whole array").click()
    notebook.settle()
    beside = notebook.point(0.12, 0.45)
    assert any(colour_at(notebook, *beside) == (200, 0, 0) for _ in range(100))

    tiles.faults = {"tile": [404]}
    notebook.control("Zoom out").click()
    notebook.control("Zoom out").click()
    expect(notebook.panel).to_contain_text("tiles could not be loaded from 127.0.0.1")
    tiles.faults = {}
    notebook.panel.get_by_role("button", name="Retry").click()
    expect(notebook.panel.locator(".gx-problem")).to_have_count(0)
    notebook.control("Full screen").click()
    notebook.page.wait_for_function(f"{MAP}.inner_height > 900")


def test_a_basemaps_key_is_not_in_the_widgets_state_and_outlasts_a_reload(
    run, write, serve, tmp_path
):
    Image.new("RGB", (256, 256)).save(tmp_path / "tile.png")
    tiles, cells = serve(tmp_path / "tile.png"), array(np.ones((9, 9)), "yx", UTM)
    notebook = open_map(run, write({"v": cells, "w": cells}))
    url, asked = tiles.store + "?z={Z}&x={X}&y={Y}&key=hunter2", []
    notebook.page.on("request", lambda request: asked.append(request.url))
    toggle_more(notebook)
    notebook.enter("Tile URL", url)
    expect(notebook.panel.get_by_label("basemap", exact=True)).to_be_checked()
    choose(notebook, "/w")
    saved = notebook.evaluate("str(__import__('ipywidgets').Widget.get_manager_state())")
    assert (tiles.store in saved, "hunter2" in saved) == (True, False)

    notebook.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    with notebook.page.expect_request(re.compile("hunter2")):
        notebook.page.reload()
    expect(notebook.control("Tile URL")).to_have_value(url)
    assert all("hunter2" in tile for tile in asked if tile.startswith(tiles.store))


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
    notebook.page.wait_for_function(f"{MAP}.x_range.start > 20")
    notebook.settle()
    notebook.point()
    expect(notebook.panel.locator(".gx-readout")).to_have_text(re.compile("^4[34]"))
