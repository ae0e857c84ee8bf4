"""The origin of a tile matrix is in the axis order of its CRS, as the OGC standard has it."""

import numpy as np
import pytest

import geozarr_explore as gx
from tests.stores import array, codes

EPSG = "http://www.opengis.net/def/crs/EPSG/0/"
CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"


def open_tiles(write, tiles):
    nodes = {"/": {"multiscales": {"tile_matrix_set": tiles}}, "0/v": array(np.ones((2, 2)), "yx")}
    return gx.open(write(nodes))


@pytest.mark.parametrize(
    ("crs", "labels", "origin", "corner", "is_reported"),
    [
        (f"{EPSG}4326", None, [50, 10], (10, 50), False),
        (f"{EPSG}4326", ["Lat", "Lon"], [90, -180], (-180, 90), False),
        (CRS84, None, [10, 50], (10, 50), False),
        ({"uri": f"{EPSG}3035"}, None, [55e5, 2e6], (2e6, 55e5), False),
        (f"{EPSG}3035", ["Y", "X"], [55e5, 2e6], (2e6, 55e5), False),
        (f"{EPSG}31467", ["X", "Y"], [55e5, 35e5], (35e5, 55e5), False),
        (f"{EPSG}32632", ["X", "Y"], [3e5, 5e6], (3e5, 5e6), False),
        (f"{EPSG}5041", None, [1e6, 3e6], (1e6, 3e6), False),
        (f"{EPSG}32661", None, [3e6, 1e6], (1e6, 3e6), False),
        (None, ["Lat", "Lon"], [50, 10], (10, 50), False),
        (CRS84, ["Lat", "Lon"], [10, 50], (10, 50), True),
        (f"{EPSG}4326", ["X", "Y"], [-180, 90], (-180, 90), True),
    ],
)
def test_an_origin_is_in_the_order_of_the_crs(write, crs, labels, origin, corner, is_reported):
    matrix = {"id": "0", "cellSize": 1, "pointOfOrigin": origin}
    store = open_tiles(write, {"crs": crs, "orderedAxes": labels, "tileMatrices": [matrix]})
    assert store["0/v"].grid.transform @ (0, 0) == corner
    assert ("crs-conflict" in codes(store.check())) is is_reported


def test_version_one_gives_a_corner_and_a_scale(write):
    matrix = {"identifier": "0", "scaleDenominator": 279541132.0143589, "topLeftCorner": [90, -180]}
    store = open_tiles(write, {"supportedCRS": f"{EPSG}4326", "tileMatrix": [matrix]})
    expected = (180 / 256, 0, -180, 0, -180 / 256, 90)
    assert store["0/v"].grid.transform[:6] == pytest.approx(expected)
