import tracemalloc

import numpy as np
import pytest
import rasterio.transform
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Transformer

import geozarr_explore as gx
from tests.stores import array, placed, pyramid

ROW, COLUMN, SHAPE = 13, 29, (40, 60)
LANDMARK = np.zeros(SHAPE, "f4")
LANDMARK[ROW, COLUMN] = 1
ROWS, COLUMNS = np.indices(SHAPE)
ROTATED = Affine.translation(5e5, 4e6) @ Affine.rotation(30) @ Affine.scale(10, -10)


def affine(transform, crs="EPSG:32633", dims="yx", offset="center", **more):
    node = array(
        LANDMARK if dims == "yx" else LANDMARK.T,
        dims,
        placed(transform[:6], crs, **more),
        chunks=(16, 16),
    )
    return (
        {"v": node},
        rasterio.transform.xy(Affine(*transform[:6]), ROW, COLUMN, offset=offset),
        crs,
    )


def axes(lat, lon):
    nodes = {
        "v": array(LANDMARK, ["lat", "lon"]),
        "lat": array(lat, ["lat"]),
        "lon": array(lon, ["lon"]),
    }
    return nodes, (lon[COLUMN], lat[ROW]), "EPSG:4326"


def curvilinear(lat, lon):
    nodes = {
        "v": array(LANDMARK, "ji", {"coordinates": "g/lat g/lon"}),
        "g/lat": array(lat, "ji"),
        "g/lon": array(lon.T, "ij"),
    }
    return nodes, (lon[ROW, COLUMN], lat[ROW, COLUMN]), "EPSG:4326"


GRIDS = {
    "north-up": affine((10, 0, 5e5, 0, -10, 4e6)),
    "south-up": affine((10, 0, 5e5, 0, 10, 4e6)),
    "east to west": affine((-10, 0, 5e5, 0, -10, 4e6)),
    "x first": affine((10, 0, 5e5, 0, -20, 4e6), dims="xy"),
    "node registration": affine(
        (10, 0, 5e5, 0, -10, 4e6), offset="ul", **{"spatial:registration": "node"}
    ),
    "rotated": affine(ROTATED),
    "polar": affine((25e3, 0, -1.5e6, 0, -25e3, 5e5), "EPSG:3413"),
    "irregular": axes(20 + np.arange(40) ** 1.3 / 5, 5 + np.arange(60) ** 1.2 / 5),
    "0 to 360": axes(np.linspace(-60, 60, 40), 200 + 2.0 * np.arange(60)),
    "antimeridian": axes(np.linspace(60, 40, 40), (160.5 + np.arange(60) + 180) % 360 - 180),
    "curvilinear": curvilinear(
        40 + 0.2 * ROWS + 0.001 * COLUMNS**2, 5 + 0.2 * COLUMNS - 0.1 * ROWS
    ),
    "curvilinear antimeridian": curvilinear(
        40 + 0.2 * ROWS + 0.05 * COLUMNS, (176 + 0.2 * COLUMNS - 0.1 * ROWS + 180) % 360 - 180
    ),
}


def landmark(view):
    rows, columns = np.nonzero(view.values == 1)
    assert len(rows)
    return view.x.values[columns].mean(), view.y.values[rows].mean()


@pytest.mark.parametrize("kind", GRIDS)
@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
def test_a_landmark_is_where_rasterio_and_pyproj_put_it(write, kind, crs):
    nodes, place, own = GRIDS[kind]
    view = gx.open(write(nodes))["v"].view(size=(700, 700), crs=crs)
    assert view.dims == ("y", "x")
    assert (np.diff(view.y) < 0).all()
    assert (np.diff(view.x) > 0).all()
    expected, found = (
        Transformer.from_crs(own, crs or own, always_xy=True).transform(*place),
        landmark(view),
    )
    gap = np.subtract(found, expected)
    if (crs or own) == "EPSG:4326":
        gap[0] = (gap[0] + 180) % 360 - 180
    # To within a pixel of the 700, which is about a tenth of a cell.
    assert (
        np.abs(gap) <= 1.01 * np.array([np.ptp(view.x.values), np.ptp(view.y.values)]) / 700
    ).all()


def test_a_global_grid_wraps_around_its_seam(write):
    lon = np.arange(360.0)
    v = gx.open(
        write(
            {
                "v": array(np.tile(lon, (3, 1)), ["lat", "lon"]),
                "lon": array(lon, ["lon"]),
                "lat": array([1.0, 0, -1], ["lat"]),
            }
        )
    )["v"]
    view = v.view((-2.5, -1, 2.5, 1))
    assert (view.x.values.tolist(), view.values[0].tolist()) == (
        [-2, -1, 0, 1, 2],
        [358, 359, 0, 1, 2],
    )
    assert v.view((178.5, -1, -178.5, 1)).values[0].tolist() == [179, 180, 181]
    assert v.view().shape == (3, 360)


@pytest.mark.parametrize(
    ("side", "level"), [(20, 3), (32, 3), (33, 2), (64, 2), (128, 1), (129, 0), (4000, 0)]
)
def test_the_coarsest_level_with_a_cell_per_pixel_is_read(write, side, level):
    view = gx.open(write(pyramid()))["1/v"].view(size=(side, side))
    assert (view.attrs["level"], view.shape) == (f"/{level}/v", (256 >> level,) * 2)
    assert view.values[:, 0].tolist() == list(1000 * level + 1 + np.arange(256 >> level))
    assert (view.x[0], view.y[0]) == (500000 + (5 << level), 4000000 - (5 << level))


@pytest.mark.parametrize("shards", [None, (128, 128)])
def test_only_chunks_in_view_are_fetched_and_going_back_is_free(write, serve, shards):
    server = serve(write(pyramid(shards=shards, compressors=None), consolidate=True))
    v, box = gx.open(server.store)["0/v"], (500320, 3999360, 500960, 3999680)
    assert v.view(box, (64, 32)).shape == (32, 64)
    assert sum(entry.size for entry in server.chunk_requests()) == 2 * 32 * 32 * 2 + (
        16 * 16 + 4 if shards else 0
    )
    v.view(size=(32, 32))
    before = len(server.log)
    v.view(box, (64, 32))
    assert len(server.log) == before


def test_a_rotated_view_fetches_no_chunk_outside_it(write):
    store = gx.open(write(GRIDS["rotated"][0]))
    x, y = ROTATED @ (8, 8)
    store["v"].view((x - 30, y - 30, x + 30, y + 30), (50, 50))
    assert store.io.chunk_requests == 1


@pytest.mark.slow
def test_an_array_with_no_pyramid_is_thinned_in_bounded_memory(write):
    data = np.add.outer(np.arange(6000, dtype="f4") * 1e4, np.arange(6000, dtype="f4")).astype("f8")
    v = gx.open(
        write({"v": array(data, "yx", chunks=(500, 500))}), limits=gx.Limits(cache_bytes=0)
    )["v"]
    v.view((0, 0, 1, 1))
    tracemalloc.start()
    view = v.view(size=(100, 70))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 100 <= view.sizes["x"] <= 200
    assert 70 <= view.sizes["y"] <= 140
    assert_array_equal(view, data[np.ix_(view.y.astype(int), view.x.astype(int))])
    assert peak < data.nbytes / 3


def test_a_view_past_the_limit_states_its_cost(one):
    with pytest.raises(gx.LimitError, match=r"10,000 chunks, 40 GB.*read_bytes"):
        one(None, shape=(100_000, 100_000), chunks=(1000, 1000), dtype="f4").view()


def test_other_dimensions_take_index_zero_unless_selected(one):
    data = np.arange(24).reshape(2, 3, 4)
    v = one(data, {"scale_factor": 0.5}, dims="ytx")
    assert_allclose(v.view(), data[:, 0] / 2)
    assert_allclose(v.view(select={"t": -1}), data[:, 2] / 2)


def test_a_view_beside_the_array_is_empty(one):
    assert one(LANDMARK).view((100, 100, 200, 200)).size == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"bbox": (5, 0, 1, 1)}, "each minimum below"),
        ({"size": (0, 5)}, "width, height"),
        ({"crs": "nowhere"}, "not a CRS"),
        ({"crs": 4326}, "has no CRS"),
    ],
)
def test_wrong_arguments_say_what_is_right(one, arguments, words):
    with pytest.raises(gx.Error, match=words):
        one(LANDMARK).view(**arguments)


@pytest.mark.parametrize("has_coordinates", [False, True])
def test_a_level_is_used_only_for_the_slices_that_it_holds(write, has_coordinates):
    nodes = pyramid(4, 2)
    for level, bands in enumerate(([2, 3, 4, 8], [4, 3, 2])):
        nodes[f"{level}/v"] = array(np.multiply.outer(bands, np.ones((4 >> level,) * 2)), "byx")
        nodes |= {f"{level}/b": array(bands, "b")} if has_coordinates else {}
    views = [
        gx.open(write(nodes))["0/v"].view(size=(2, 2), select={"b": index}) for index in range(4)
    ]
    assert [view.values[0, 0] for view in views] == [2, 3, 4, 8]
    assert [view.level[1] for view in views] == list("1110" if has_coordinates else "0000")


def test_a_global_grid_in_a_polar_projection_shows_the_pole(write):
    nodes, _, _ = axes(np.linspace(-87.75, 87.75, 40), np.arange(60) * 6.0)
    assert 2e6 < gx.open(write(nodes))["v"].view(crs=3413).x.max() < 1e7
