"""Each grid mapping of CF's appendix F, against a PROJ string written from its text."""

import numpy as np
import pytest
from pyproj import CRS, Transformer

import geozarr_explore as gx
from geozarr_explore.geometry.crs import cf_attributes, is_true_lat_lon, parse_crs
from tests.stores import array

pytestmark = pytest.mark.filterwarnings("error")

SHORT = {
    "lat": "latitude_of_projection_origin",
    "lon": "longitude_of_projection_origin",
    "meridian": "longitude_of_central_meridian",
    "vertical": "straight_vertical_longitude_from_pole",
    "parallel": "standard_parallel",
    "k": "scale_factor_at_projection_origin",
    "height": "perspective_point_height",
    "a": "semi_major_axis",
    "b": "semi_minor_axis",
    "rf": "inverse_flattening",
    "pm": "longitude_of_prime_meridian",
}
ALBERS, LAMBERT = "albers_conical_equal_area", "lambert_conformal_conic"
CYLINDER, LAEA = "lambert_cylindrical_equal_area", "lambert_azimuthal_equal_area"
POLAR, ROTATED = "polar_stereographic", "rotated_latitude_longitude"
POLE = {"grid_north_pole_latitude": 37.5, "grid_north_pole_longitude": 177.5}
OB_TRAN = "ob_tran +o_proj=longlat +o_lat_p=37.5 +lon_0=357.5"
GEOS = "geos +h=35786023 +lon_0=-75"


def mapping(name, **terms):
    return {"grid_mapping_name": name} | {SHORT.get(key, key): terms[key] for key in terms}


def assert_same_places(crs, proj):
    truth = CRS(f"+proj={proj}")
    points = np.multiply([[-20, 3, 25], [15, -8, 30]], 1 if truth.is_geographic else 3e4)
    found, expected = (
        Transformer.from_crs(one, 4326, always_xy=True).transform(*points) for one in (crs, truth)
    )
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-7)


def findings(write, attrs):
    nodes = {
        "crs": array(0, attrs=attrs),
        "v": array(np.ones((2, 2)), "yx", {"grid_mapping": "crs"}),
    }
    return [found for found in gx.open(write(nodes)).check() if found.code.startswith("crs")]


PROJECTIONS = [
    (
        mapping(ALBERS, parallel=[45, 29], lat=23, meridian=-96),
        "aea +lat_1=45 +lat_2=29 +lat_0=23 +lon_0=-96",
    ),
    (
        mapping(ALBERS, parallel=45, lat=23, meridian=-96),
        "aea +lat_1=45 +lat_2=45 +lat_0=23 +lon_0=-96",
    ),
    (mapping("azimuthal_equidistant", lat=50, lon=10), "aeqd +lat_0=50 +lon_0=10"),
    (mapping("geostationary", height=35786023, lon=-75, sweep_angle_axis="X"), f"{GEOS} +sweep=x"),
    (mapping("geostationary", height=35786023, lon=-75, fixed_angle_axis="X"), f"{GEOS} +sweep=y"),
    (mapping(LAEA, lat=["52"], lon="10"), "laea +lat_0=52 +lon_0=10"),
    (
        mapping(LAMBERT, parallel="60, 30", lat=40, meridian=9),
        "lcc +lat_1=60 +lat_2=30 +lat_0=40 +lon_0=9",
    ),
    (
        mapping(LAMBERT, parallel=[25], lat=40, meridian=9),
        "lcc +lat_1=25 +lat_2=25 +lat_0=40 +lon_0=9",
    ),
    (mapping(LAMBERT, parallel=-25, meridian=9), "lcc +lat_1=-25 +lat_0=-25 +lon_0=9"),
    (mapping(LAMBERT, lat=46, k=0.99, meridian=9), "lcc +lat_1=46 +lat_0=46 +k_0=0.99 +lon_0=9"),
    (mapping(CYLINDER, parallel=30, meridian=9), "cea +lat_ts=30 +lon_0=9"),
    (mapping(CYLINDER, k=0.8, meridian=9), "cea +k_0=0.8 +lon_0=9"),
    (mapping("mercator", parallel=[20], lon=9), "merc +lat_ts=20 +lon_0=9"),
    (mapping("mercator", k=0.9, lon=9), "merc +k_0=0.9 +lon_0=9"),
    (mapping("mercator", k=0.9, parallel=0, lon=9), "merc +k_0=0.9 +lon_0=9"),
    (mapping("mercator", k=1, parallel=20, lon=9), "merc +lat_ts=20 +lon_0=9"),
    (
        mapping("oblique_mercator", azimuth_of_central_line=35, lat=45, lon=9, k=0.99),
        "omerc +alpha=35 +lat_0=45 +lonc=9 +k=0.99",
    ),
    (mapping("orthographic", lat=50, lon=10), "ortho +lat_0=50 +lon_0=10"),
    (mapping(POLAR, lat=90, parallel=70, vertical=-45), "stere +lat_0=90 +lat_ts=70 +lon_0=-45"),
    (mapping(POLAR, lat=-90, k=0.994, lon=30), "stere +lat_0=-90 +k=0.994 +lon_0=30"),
    (mapping(POLAR, lat=-90, parallel=0, lon=30), "stere +lat_0=-90 +k=0.5 +lon_0=30"),
    (mapping(POLAR, parallel=-71, lon=30), "stere +lat_0=-90 +lat_ts=-71 +lon_0=30"),
    (mapping("sinusoidal", lon=30), "sinu +lon_0=30"),
    (mapping("sinusoidal", meridian=30), "sinu +lon_0=30"),
    (mapping("stereographic", lat=52, lon=5, k=0.99), "stere +lat_0=52 +lon_0=5 +k=0.99"),
    (
        mapping("transverse_mercator", lat=49, meridian=-2, scale_factor_at_central_meridian=0.99),
        "tmerc +lat_0=49 +lon_0=-2 +k=0.99",
    ),
    (mapping("vertical_perspective", lat=40, lon=9, height=3e7), "nsper +lat_0=40 +lon_0=9 +h=3e7"),
    (mapping(ROTATED, **POLE), f"{OB_TRAN} +o_lon_p=0"),
    (mapping(ROTATED, **POLE, north_pole_grid_longitude=20), f"{OB_TRAN} +o_lon_p=20"),
]


@pytest.mark.parametrize(("attrs", "proj"), PROJECTIONS)
def test_every_projection_is_read_as_the_appendix_defines_it(attrs, proj):
    more = mapping(attrs["grid_mapping_name"], earth_radius=6371000, pm=0)
    if attrs["grid_mapping_name"] != ROTATED:
        more |= {"false_easting": "1000", "false_northing": [-2000]}
        proj += " +x_0=1000 +y_0=-2000"
    assert_same_places(parse_crs(attrs | more), f"{proj} +R=6371000")


EARTHS = [
    ({}, "+datum=WGS84"),
    ({"a": 6371229}, "+R=6371229"),
    ({"a": "6371229", "rf": 0}, "+R=6371229"),
    ({"a": [6378206.4], "b": 6356583.8}, "+ellps=clrk66"),
    ({"reference_ellipsoid_name": "Airy 1830"}, "+ellps=airy"),
    ({"a": 6378388, "rf": 297, "pm": 2.5}, "+ellps=intl +pm=2.5"),
    ({"a": 6378388, "rf": 297, "prime_meridian_name": "Rome"}, "+ellps=intl +pm=rome"),
    ({"a": 6378388, "rf": 297, "towgs84": "-87 -98 -121"}, "+ellps=intl +towgs84=-87,-98,-121"),
    (
        {"a": 6378388, "rf": 297, "towgs84": [9, 8, 7, 1, 2, 3]},
        "+ellps=intl +towgs84=9,8,7,1,2,3,0",
    ),
]


@pytest.mark.parametrize(("earth", "figure"), EARTHS)
@pytest.mark.parametrize(
    ("name", "terms", "proj"),
    [
        ("latitude_longitude", {}, "longlat"),
        (ROTATED, POLE, f"{OB_TRAN} +o_lon_p=0"),
        (CYLINDER, {"k": 0.8, "meridian": 9}, "cea +k_0=0.8 +lon_0=9"),
    ],
)
def test_the_earth_may_be_described_with_any_mapping(name, terms, proj, earth, figure):
    crs = parse_crs(mapping(name, **terms, **earth))
    assert_same_places(crs, f"{proj} {figure}")
    assert is_true_lat_lon(crs) is (name == "latitude_longitude")


@pytest.mark.parametrize(
    ("key", "name", "code"),
    [
        ("horizontal_datum_name", "OSGB_1936", 4277),
        ("horizontal_datum_name", "North_American_Datum_1927", 4267),
        ("horizontal_datum_name", "WGS_1984", 4326),
        ("geographic_crs_name", "NAD27", 4267),
    ],
)
def test_a_datum_may_be_named_as_cf_spells_it(write, key, name, code):
    attrs = {"grid_mapping_name": "latitude_longitude", key: name}
    assert parse_crs(attrs).equals(CRS(code), ignore_axis_order=True)
    assert findings(write, attrs) == []


SOUTH = "stere +lat_0=-90 +lat_ts=-71 +lon_0=30"


@pytest.mark.parametrize(
    ("attrs", "proj", "key"),
    [
        (mapping(POLAR, lat=-90, parallel=71, lon=30), SOUTH, "parallel"),
        (mapping(POLAR, lat=-71, parallel=-71, lon=30), SOUTH, "lat"),
        (mapping(POLAR, lat=-90, parallel=-71, lon=30, vertical=0), SOUTH, "vertical"),
        (mapping(POLAR, lat=-90, parallel=-71, lon=30, k=0.5), SOUTH, "k"),
        (mapping("sinusoidal", lon=0, a=6371.2), "sinu +R=6371200", "a"),
        (
            mapping("sinusoidal", lon=0, a=6371200, horizontal_datum_name="WGS84"),
            "sinu +R=6371200",
            "horizontal_datum_name",
        ),
    ],
)
def test_a_parameter_that_is_overruled_is_reported(write, attrs, proj, key):
    assert_same_places(parse_crs(attrs), proj)
    (found,) = findings(write, attrs)
    assert (found.code, found.severity) == ("crs-conflict", "warning")
    assert found.attribute == f"/attributes/{SHORT.get(key, key)}"


@pytest.mark.parametrize(
    ("attrs", "key", "severity"),
    [
        (mapping(LAEA, lon=10), "lat", "error"),
        (mapping(LAEA, lat=100, lon=10), "lat", "error"),
        (mapping(LAEA, lat=50, lon="east"), "lon", "error"),
        (mapping(LAEA, lat=50, lon=10, rf=297), "a", "error"),
        (mapping(LAMBERT, parallel=[60, 30], meridian=9), "lat", "error"),
        (mapping(LAMBERT, parallel=[60, 30], lat=40), "meridian", "error"),
        (mapping("geostationary", height=35786023, lon=0), "sweep_angle_axis", "error"),
        (mapping("stereographic", lat=52, lon=5), "k", "warning"),
        (mapping("latitude_longitude", horizontal_datum_name="Mine_1"), "Mine_1", "warning"),
    ],
)
def test_a_parameter_that_is_missing_or_malformed_is_named(write, attrs, key, severity):
    (found,) = findings(write, attrs)
    assert (found.code, found.severity) == ("crs-invalid", severity)
    assert SHORT.get(key, key) in found.message
    assert (parse_crs(attrs) is None) is (severity == "error")


@pytest.mark.parametrize("code", [32633, 3031, 3395, 3035, 5070, 6933, 2056, 24200, 27700])
def test_the_parameters_that_are_written_say_what_the_wkt_does(code):
    crs = CRS(code)
    attrs = {key: value for key, value in cf_attributes(crs).items() if key != "crs_wkt"}
    west, south, east, north = crs.area_of_use.bounds
    middle = (west + east) / 2 + 0.1, (south + north) / 2 + 0.1
    said, meant = (
        Transformer.from_crs(crs.geodetic_crs, one, always_xy=True).transform(*middle)
        for one in (parse_crs(attrs), crs)
    )
    assert said == pytest.approx(meant, abs=0.01)


def test_the_parameters_that_are_written_are_those_that_cf_asks_for():
    assert cf_attributes(CRS(3031))["latitude_of_projection_origin"] == -90
    assert cf_attributes(CRS(24200))["latitude_of_projection_origin"] == 18
    assert "standard_parallel" not in cf_attributes(CRS(3395))
    assert cf_attributes(CRS(2263))["false_easting"] == pytest.approx(984250)


@pytest.mark.parametrize("crs", [27572, 4807, "+proj=lcc +lat_1=46 +lat_0=46 +k_0=0.99"])
def test_parameters_that_would_say_something_else_are_left_out(crs):
    assert cf_attributes(CRS(crs)).keys() == {"crs_wkt"}
