"""Axes in any unit of length or angle. The sizes are those of the UDUNITS database."""

import math

import numpy as np
import pytest
from pyproj import CRS, Transformer

import geozarr_explore as gx
from geozarr_explore.catalog.axis_units import unit_factor
from geozarr_explore.catalog.coordinate import Coordinate
from tests.stores import array, codes

SURVEY_FOOT, HEIGHT = 1200 / 3937, 35786023
UTM, IN_FEET, WGS84 = CRS(32633), CRS(2263), CRS(4326)
GEOSTATIONARY = CRS(f"+proj=geos +h={HEIGHT}")
SIZES = [
    (UTM, 1, "m,M,metre,Meters, m ,1 m"),
    (UTM, 1000, "km,KM,Km,kilometres,Kilometer,1000 m,1e3 m,1000m,1000.m,10^3 m,10 hm"),
    (UTM, 1e5, "100 km,100km,100*km,100 KM,0.1 Mm"),
    (UTM, 0.3048, "ft,FT,foot,Feet,international_feet,12 inches"),
    (UTM, SURVEY_FOOT, "US_survey_foot,US_survey_feet,US survey foot,us-ft,Foot_US"),
    (UTM, 1609.344, "mi,miles,international_miles,1760 yd,MI"),
    (UTM, 1852, "nautical_miles,nmile"),
    (IN_FEET, 1 / SURVEY_FOOT, "m"),
    (IN_FEET, 1, "US_survey_foot,0.30480060960121924 metre"),
    (GEOSTATIONARY, HEIGHT, "rad,radian,Radians"),
    (GEOSTATIONARY, HEIGHT / 1e6, "microradian,microradians,urad,µrad,1e-6 rad,MICRORAD"),
    (GEOSTATIONARY, math.radians(HEIGHT), "degrees"),
    (GEOSTATIONARY, 1000, "km"),
    (WGS84, 1, "degrees_east,degree_N,degreesE,Degrees North,deg,degs,°,arc_degree"),
    (WGS84, -1, "degrees_west,degreeW"),
    (WGS84, math.degrees(1), "rad,RADIANS"),
    (WGS84, 1 / 3600, "arcsec,arc_seconds,angular_second"),
    (WGS84, 0.01, "0.01 degree,0.01 degrees_east"),
]


@pytest.mark.parametrize(("crs", "size", "spellings"), SIZES, ids=[row[2] for row in SIZES])
def test_every_spelling_converts_to_the_unit_of_the_crs(crs, size, spellings):
    for units in spellings.split(","):
        factor = unit_factor(Coordinate("x", ("x",), {"units": units}, ""), crs)
        assert factor == (1 if size == 1 else pytest.approx(size, rel=1e-12)), units


def open_grid(write, mapping, x, y, more=None):
    """`x` and `y` are each a first centre and a unit."""
    nodes = {
        "crs": array(0, attrs=mapping),
        "x": array(x[0] * np.array([1, 1.01, 1.02]), "x", {"units": x[1]}),
        "y": array(y[0] * np.array([1, 1.01]), "y", {"units": y[1]}),
        "v": array(np.ones((2, 3)), "yx", {"grid_mapping": "crs", **(more or {})}),
    }
    return gx.open(write(nodes))


def first_centre(grid):
    to_degrees = Transformer.from_crs(grid.crs, 4326, always_xy=True)
    return to_degrees.transform(*(grid.transform @ (0.5, 0.5)))


def test_each_axis_and_its_false_origin_have_their_own_unit(write):
    mapping = {key: value for key, value in CRS(32733).to_cf().items() if key != "crs_wkt"}
    mapping |= {"false_easting": "500", "false_northing": [1e7 / 0.3048]}
    x, y = (400, "km"), (7e6 / 0.3048, "ft")
    expected = Transformer.from_crs(32733, 4326, always_xy=True).transform(4e5, 7e6)
    assert first_centre(open_grid(write, mapping, x, y)["v"].grid) == pytest.approx(expected)
    twice_stated = open_grid(write, mapping, x, y, {"proj:code": "EPSG:32733"})
    assert codes(twice_stated.check(), "warning") == set()


def test_scan_angles_become_metres(write):
    mapping = {
        "grid_mapping_name": "geostationary",
        "perspective_point_height": HEIGHT,
        "longitude_of_projection_origin": 0,
        "sweep_angle_axis": "y",
    }
    grid = open_grid(write, mapping, (5e4, "microradian"), (0.08, "rad"))["v"].grid
    to_degrees = Transformer.from_crs(GEOSTATIONARY, 4326, always_xy=True)
    assert first_centre(grid) == pytest.approx(to_degrees.transform(0.05 * HEIGHT, 0.08 * HEIGHT))


def test_radians_become_degrees(write):
    mapping = {"grid_mapping_name": "latitude_longitude"}
    grid = open_grid(write, mapping, (1, "radians"), (0.5, "radians"))["v"].grid
    assert first_centre(grid) == pytest.approx((math.degrees(1), math.degrees(0.5)))


@pytest.mark.parametrize(
    ("crs", "good", "bad"),
    [
        (UTM, "m", "leagues of mine"),
        (UTM, "m", "ms"),
        (UTM, "m", "0 m"),
        (UTM, "m", "rad"),
        (WGS84, "degrees", "km"),
        (GEOSTATIONARY, "rad", "degrees_east"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_unit_that_cannot_be_converted_is_reported(write, crs, good, bad):
    store = open_grid(write, {"crs_wkt": crs.to_wkt()}, (10, bad), (0.1, good))
    (found,) = [found for found in store.check() if found.code == "crs-conflict"]
    assert found.severity == "warning"
    assert f'x in "{bad}", which' in found.message
    assert store["v"].grid.transform.a == pytest.approx(0.1)
