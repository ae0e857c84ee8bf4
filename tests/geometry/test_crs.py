import pytest
from pyproj import CRS

from geozarr_explore.geometry.crs import cf_attributes, parse_crs, same_crs

pytestmark = pytest.mark.filterwarnings("error")

UTM_33 = {
    "grid_mapping_name": "transverse_mercator",
    "longitude_of_central_meridian": 15,
    "scale_factor_at_central_meridian": 0.9996,
    "false_easting": 500000,
    "semi_major_axis": 6378137,
    "inverse_flattening": 298.257223563,
}


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("EPSG:32633", UTM_33, True),
        ("EPSG:25833", UTM_33, True),
        ("EPSG:32632", UTM_33, False),
        ("EPSG:32733", UTM_33, False),
        ("EPSG:23033", UTM_33, False),
        ("EPSG:4326", "OGC:CRS84", True),
        ("EPSG:4326", "+proj=longlat +R=6371000", False),
        ("EPSG:3857", "EPSG:3395", False),
        ("EPSG:2263", "EPSG:32118", False),
        ("EPSG:4326", "EPSG:5703", False),
    ],
)
def test_crss_are_the_same_if_they_put_points_in_the_same_place(one, other, expected):
    assert same_crs(parse_crs(one), parse_crs(other)) is expected


@pytest.mark.parametrize(
    "written", ["+init=epsg:32633", "+init=EPSG:32633 +no_defs", {"init": "epsg:32633"}, 32633.0]
)
def test_old_spellings_of_a_code_are_read_without_a_warning(written):
    assert parse_crs(written) == CRS(32633)


def test_a_crs_that_cf_has_no_parameters_for_is_written_as_wkt_alone():
    borneo = CRS(29873)
    assert cf_attributes(borneo) == {"crs_wkt": borneo.to_wkt()}
    assert cf_attributes(CRS(2056))["grid_mapping_name"] == "oblique_mercator"
