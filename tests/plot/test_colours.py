import numpy as np
import pytest
from bokeh.palettes import Viridis256

from geozarr_explore.plot.colours import class_colours, colouring, painted
from geozarr_explore.raster.scene import make_scene
from geozarr_explore.raster.viewport import Viewport
from tests.stores import placed

UTM = placed((10, 0, 0, 0, -10, 0))


def channels(colours):
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours])


def scene_of(array):
    return make_scene(array._field)


@pytest.mark.parametrize("attrs", [UTM, {}], ids=["placed", "pixel space"])
def test_the_still_has_the_colours_of_the_map_and_the_first_row_on_top(one, attrs):
    data = np.arange(100, dtype="f4").reshape(10, 10)
    data[0, 3] = np.nan
    scene = scene_of(one(data, attrs))
    rgba = painted(scene, scene.thumbnail)
    low, high = np.nanpercentile(data, [2, 98])
    known = ~np.isnan(data)
    steps = ((data[known] - low) / (high - low) * 256).clip(0, 255).astype(int)
    assert np.abs(rgba[known][:, :3] - channels(Viridis256)[steps]).max() <= 12
    assert (rgba[..., 3] == 255 * known).all()


def test_the_still_of_classes_is_black_where_there_is_no_class(one):
    flags = {"flag_values": [1, 2], "flag_meanings": "water forest"}
    scene = scene_of(one(np.array([[1, 2], [7, 1]], "u1"), UTM | flags))
    (water, forest), (unknown, _) = painted(scene, scene.thumbnail)[..., :3]
    assert (water.argmax(), forest.argmax(), unknown.tolist()) == (2, 1, [0, 0, 0])


def test_classes_have_colours_of_their_own():
    names = ["vegetation", "not_vegetated", *["cloud"] * 4, *map(str, range(14))]
    colours = class_colours(names)
    assert len(set(colours)) == 20
    assert channels(colours[:2]).argmax(axis=1).tolist() == [1, 0]


def test_limits_can_be_fitted_to_a_viewport(one):
    data = np.arange(100, dtype="f4").reshape(10, 10)
    fitted = colouring(scene_of(one(data, UTM)), fit=Viewport((0, -20, 100, 0), (100, 20)))
    assert fitted.limits == [pytest.approx(np.percentile(data[:2], [2, 98]))]
