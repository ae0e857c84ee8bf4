"""Regions and areas on every kind of grid, beside shapely, pyproj and xarray's `weighted`."""

from pathlib import Path

import iris_sample_data
import numpy as np
import pytest
import shapely
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import CRS

import geozarr_explore as gx
from geozarr_explore.model.errors import SelectionError
from tests.fields.statistics.grids import (
    EAST,
    KINDS,
    NORTH,
    WGS84,
    between,
    enclosed,
    grid_of,
    inverse,
)
from tests.meshes import ugrid
from tests.stores import array, build, placed

SHELL = [(150.3, 45.1), (215.2, 51.3), (222.9, 80.2), (181.1, 69.9), (160.7, 83.3)]
HOLE = [(170.1, 55.2), (175.3, 65.4), (195.5, 56.1)]
CAP = [(0.3, 71.2), (100.1, 76.3), (-170.2, 66.4), (-80.4, 79.1)]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]] for ring in rings]}


def with_jumps(ring):
    return [((lon + 180) % 360 - 180, lat) for lon, lat in ring]


#: As given, and as a shape on a flat map.
REGIONS = {
    "box over the antimeridian": (
        (160.3, 50.2, -150.1, 77.7),
        shapely.box(160.3, 50.2, 209.9, 77.7),
    ),
    "box over Greenwich": ((300.3, 60.1, 40.1, 90), shapely.box(-59.7, 60.1, 40.1, 90)),
    "shape with a hole": (shapely.Polygon(SHELL, [HOLE]),) * 2,
    "GeoJSON that jumps": (
        polygon(with_jumps(SHELL), with_jumps(HOLE)),
        shapely.Polygon(SHELL, [HOLE]),
    ),
    "ring round the pole": (
        polygon(CAP),
        shapely.Polygon(
            [*((lon % 360, lat) for lon, lat in CAP), (360.3, 71.2), (360.3, 90), (0.3, 90)]
        ),
    ),
}


def holds(shape, lon, lat):
    return np.any([shapely.intersects_xy(shape, lon + turn, lat) for turn in (-360, 0, 360)], 0)


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    grid = grid_of(request.param)
    return grid, gx.open(build(tmp_path_factory.mktemp("grid") / "s.zarr", grid.nodes))["v"]


@pytest.mark.filterwarnings("ignore:A side of hole 1")
@pytest.mark.parametrize("name", REGIONS)
def test_a_cell_belongs_if_its_centre_does(case, name):
    (grid, v), (region, shape) = case, REGIONS[name]
    values = grid.values[:, holds(shape, grid.lon, grid.lat)]
    found, good = v.statistics(region=region), values[~np.isnan(values)]
    assert (found.count, found.missing) == (good.size, values.size - good.size)
    assert (found.min, found.max) == (good.min(), good.max())
    assert (found.mean, found.std) == pytest.approx((good.mean(), good.std()), rel=1e-12)
    assert_array_equal(found.histogram[0], np.histogram(good, found.histogram[1])[0])


@pytest.mark.parametrize("name", [None, "shape with a hole", "ring round the pole"])
def test_a_series_is_weighted_by_true_areas(case, name):
    (grid, v), (region, shape) = case, REGIONS.get(name, (None, shapely.box(0, -90, 360, 90)))
    if grid.areas is None:
        with pytest.raises(SelectionError, match=r"have no area.*Leave out weights"):
            v.statistics(region=region, weights="area")
        return
    inside = holds(shape, grid.lon, grid.lat)
    values = xr.DataArray(grid.values[:, inside] - 273.15, dims=("time", "cell"))
    weighted = values.weighted(xr.DataArray(grid.areas[inside], dims="cell"))
    found = v.statistics(units="degC", region=region, weights="area", by="time")
    assert_array_equal(found["count"], values.count("cell"))
    assert_allclose(found["max"], values.max("cell"))
    assert_allclose(found["area"], weighted.sum_of_weights("cell"), rtol=grid.tolerance)
    assert_allclose(found["mean"], weighted.mean("cell"), atol=10 * grid.tolerance)
    assert_allclose(found["std"], weighted.std("cell"), rtol=grid.tolerance)


@pytest.mark.slow
def test_control_points_place_a_region_and_give_areas():
    grd = gx.open("sample:grids")["/radar/measurements/grd"]
    plane = np.add.outer(1j * np.arange(400), np.arange(600)) * 400 * np.exp(1j * np.radians(12))
    lon, lat = inverse("+proj=aeqd +lon_0=8 +lat_0=44 +ellps=WGS84")(plane.real, plane.imag)
    shape = shapely.Point(9.2, 44.9).buffer(0.5) - shapely.Point(9.3, 45).buffer(0.1)
    found = grd.statistics(region=shape, weights="area")
    inside = holds(shape, lon, lat)
    # Interpolation moves a centre by a few metres, which a cell on the border may mind.
    assert found.count + found.missing == pytest.approx(inside.sum(), abs=10)
    assert found.area / found.count == pytest.approx(400**2, rel=1e-3)
    assert found.mean == pytest.approx(np.nanmean(grd.read().decoded[inside]), rel=1e-3)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32633", (10, 0, 300_000, 0, -10, 5_000_000)),
        ("EPSG:32633", (8, 6, 300_000, 6, -8, 5_000_000)),
        ("EPSG:3857", (500, 0, 0, 0, -500, 9e6)),
        ("EPSG:2263", (30, 0, 1e6, 0, -30, 2e5)),  # In feet.
        ("EPSG:3031", (100, 0, -5000, 0, -100, 5000)),
    ],
)
def test_the_cells_of_a_projection_cover_what_its_outline_encloses(one, crs, transform):
    a, b, c, d, e, f = transform

    def to_degrees(columns, rows):
        return inverse(crs)(a * columns + b * rows + c, d * columns + e * rows + f)

    expected = between(np.array([0.0, 300]), np.array([0.0, 200]), to_degrees, points=200).item()
    found = one(np.ones((200, 300), "u1"), placed(transform, crs)).statistics(weights="area")
    assert found.area == pytest.approx(expected, rel=1e-6)


def test_cells_centred_on_the_poles_end_there(write):
    nodes = {
        "lat": array(np.linspace(90, -90, 19), ["lat"], NORTH),
        "lon": array(np.arange(0.0, 360, 10), ["lon"], EAST),
        "v": array(np.ones((19, 36)), ["lat", "lon"]),
    }
    half = WGS84.polygon_area_perimeter([0, 120, 240], [0, 0, 0])[0]
    assert gx.open(write(nodes))["v"].statistics(weights="area").area == pytest.approx(2 * half)


def test_the_faces_nodes_and_edges_of_a_mesh_share_the_same_ground(write):
    store = gx.open(write(ugrid()))
    on_mesh = [node for node in store.walk() if node.attrs.get("location")]
    areas = [node.statistics(weights="area").area for node in on_mesh]
    assert areas == pytest.approx([areas[0]] * 3)


def test_faces_that_follow_the_graticule_are_bounded_by_parallels(write):
    corners = {"x": [350, 20, 20, 350], "y": [40, 40, 70, 70]}
    topology = {"cf_role": "mesh_topology", "topology_dimension": 2}
    nodes = {
        "mesh": array(0, [], topology | {"node_coordinates": "x y", "face_node_connectivity": "f"}),
        "x": array(np.array(corners["x"], float), ["node"], EAST),
        "y": array(np.array(corners["y"], float), ["node"], NORTH),
        "f": array([[0, 1, 2, 3]], ["face", "corner"], fill_value=-1),
        "v": array([1.0], ["face"], {"mesh": "mesh", "location": "face"}),
    }
    expected = between(np.array([-10.0, 20]), np.array([40.0, 70]), points=2000).item()
    assert gx.open(write(nodes))["v"].statistics(weights="area").area == pytest.approx(expected)


def test_points_on_the_rim_of_a_region_are_as_large_as_their_neighbours(write):
    x, y = np.linspace(10, 22, 121), np.linspace(40, 50, 101)
    lon, lat = (a.ravel() for a in np.meshgrid(x[1:] - 0.05, y[1:] - 0.05))
    nodes = {
        "lon": array(lon, ["n"], EAST),
        "lat": array(lat, ["n"], NORTH),
        "v": array(lat, ["n"], {"coordinates": "lon lat"}),
    }
    found = gx.open(write(nodes))["v"].statistics(weights="area", by="n")
    assert_allclose(found["area"], between(x, y).ravel(), rtol=5e-3)


def test_a_satellites_disc_has_no_cells_in_space(one):
    crs = CRS("+proj=geos +h=35785831 +lon_0=0 +ellps=WGS84")
    attrs = placed((10_000, 0, -5.6e6, 0, -10_000, 5.6e6), None, **{"proj:wkt2": crs.to_wkt()})
    v = one(np.ones((1120, 1120), "u1"), attrs, chunks=(100, 100))
    centres = np.arange(-5.595e6, 5.6e6, 10_000)
    lon, lat = inverse(crs)(*np.meshgrid(centres, centres))
    expected = np.count_nonzero((lon >= 60) & (lon <= 100) & (np.abs(lat) <= 50))
    assert v.statistics(region=(60, -50, 100, 50)).count == expected
    assert v.statistics(region=(-180, -90, 180, 90)).count == np.isfinite(lon).sum()


@pytest.mark.parametrize(("crs", "west"), [("ESRI:54008", -2e7), ("EPSG:3857", 0)])
def test_ground_counts_once_where_a_map_reaches_past_the_antimeridian(one, crs, west):
    v = one(np.ones((400, 1000), "u1"), placed((40_000, 0, west, 0, -25_000, 1e7), crs))
    expected = between(np.array([-170.0, -120]), np.array([40.0, 60]), points=200).item()
    found = v.statistics(region=(-170, 40, -120, 60), weights="area")
    assert found.area == pytest.approx(expected, rel=0.02)


def test_rows_beyond_a_pole_are_in_no_region(one):
    v = one(np.ones((400, 360), "u1"), placed((1, 0, 0, 0, -1, 310), "EPSG:4326"))
    assert v.statistics(region=(0, -90, 360, 90)).count == 180 * 360


@pytest.mark.parametrize("north", [1, -1])
@pytest.mark.parametrize("as_shape", [tuple, lambda box: shapely.box(*box)])
def test_a_row_that_rounding_puts_beyond_a_pole_lies_on_it(one, north, as_shape):
    step = north * 0.0833334  # The last row is at 90.000144, in a chunk of its own.
    attrs = placed((1, 0, 0, 0, step, -north * 90 - step / 2), "EPSG:4326")
    v = one(np.ones((2161, 360), "u1"), attrs, chunks=(360, 360))
    south, top = sorted([north * 59.99, north * 90])
    assert v.statistics(region=as_shape((0, south, 100, top))).count == 361 * 100
    assert v.statistics({"y": slice(-1, None)}, region=as_shape((0, south, 100, top))).count == 100


@pytest.mark.parametrize(
    "crs", ["EPSG:4326", "EPSG:4277", "+proj=longlat +ellps=intl +towgs84=-87,-98,-121"]
)
def test_a_region_is_in_wgs84_whatever_the_datum_of_the_axes(one, crs):
    """A shift of datum moves centres by several of these cells."""
    centres = (np.arange(400) + 0.5) * 2e-4
    lon, lat = inverse(crs)(*np.meshgrid(-1 + centres, 52 - centres))
    values = np.arange(lon.size, dtype="f8").reshape(lon.shape)
    attrs = placed((2e-4, 0, -1, 0, -2e-4, 52), crs=None)
    v = one(values, attrs | {"proj:wkt2": CRS(crs).to_wkt()}, chunks=(64, 64))
    shape = shapely.Point(-0.96, 51.96).buffer(0.035) - shapely.box(-0.97, 51.95, -0.96, 51.96)
    found, inside = v.statistics(region=shape), values[holds(shape, lon, lat)]
    assert (found.count, found.mean) == (inside.size, pytest.approx(inside.mean(), rel=1e-12))


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("west", [-180, 0, 73])
@pytest.mark.parametrize(
    "name", ["box over the antimeridian", "box over Greenwich", "ring round the pole"]
)
def test_a_fine_grid_in_degrees_is_searched_whichever_way_its_axes_run(write, way, west, name):
    lon, lat = (west + 0.125 + np.arange(1440) / 4)[::way], np.linspace(90, 0, 361)[::way]
    values = np.random.default_rng(0).integers(0, 200, (361, 1440), "u1")
    nodes = {"lon": array(lon, ["lon"], EAST), "lat": array(lat, ["lat"], NORTH)}
    v = gx.open(write(nodes | {"v": array(values, ["lat", "lon"], chunks=(20, 40))}))["v"]
    region, shape = REGIONS[name]
    found, inside = v.statistics(region=region), values[holds(shape, *np.meshgrid(lon, lat))]
    assert (found.count, found.mean) == (inside.size, pytest.approx(inside.mean(), rel=1e-12))


def test_a_grid_that_moves_is_searched_at_each_step(write):
    lon, lat = np.meshgrid(np.arange(10.0), np.arange(8.0))
    lon, lat = np.stack([lon, lon + 3, lon + 30]), np.stack([lat] * 3)
    dims = ["time", "y", "x"]
    nodes = {
        "lon": array(lon, dims, EAST),
        "lat": array(lat, dims, NORTH),
        "v": array(lon * lat, dims, {"coordinates": "lon lat"}),
    }
    found = gx.open(write(nodes))["v"].statistics(region=(7.5, 0.5, 20, 4.5), by="time")
    assert found["count"].values.tolist() == [8, 20, 0]
    assert_allclose(found["mean"], [8.5 * 2.5, 10 * 2.5, np.nan])


def test_a_real_model_is_weighted_as_xarray_weights_it():
    file = Path(iris_sample_data.path, "A1B_north_america.nc")
    found = gx.open(file)["air_temperature"].statistics(
        region=(-110, 30, -90, 45), weights="area", by="time"
    )
    with xr.open_dataset(file) as dataset:  # Its CRS is a sphere.
        box = dataset.air_temperature.sel(longitude=slice(250, 270), latitude=slice(30, 45))
        cosine = np.cos(np.radians(box.latitude.astype(float)))
        assert_allclose(found["mean"], box.weighted(cosine).mean(("latitude", "longitude")))
        assert_array_equal(found.time, box.time)


def test_a_real_ocean_grid_has_the_areas_of_its_stated_corners():
    file = Path(iris_sample_data.path, "NEMO", "nemo_1m_20150101-20150201_grid-T.nc")
    found = gx.open(file)["tos"].statistics(region=(150, 50, -120, 90), weights="area")
    with xr.open_dataset(file, decode_times=False) as nemo:
        inside = holds(shapely.box(150, 50, 240, 90), nemo.nav_lon.values, nemo.nav_lat.values)
        inside &= nemo.tos[0].notnull().values
        areas = enclosed(nemo.bounds_lon.values[inside], nemo.bounds_lat.values[inside])
        mean = np.average(nemo.tos[0].values[inside], weights=areas)
    assert found.count == inside.sum()
    assert (found.area, found.mean) == pytest.approx((areas.sum(), mean), rel=1e-4)
