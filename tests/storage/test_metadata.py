import gc
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import geozarr_explore as gx
from geozarr_explore.storage.metadata import parse_json
from tests.stores import array, edit

scalars = st.sampled_from([0, 0.0, -0.0, False, 1, 1.0, True, None, "", "[{", '"]', "\\", "\ud800"])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab}"), inner),
)


def depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(st.lists(values, max_size=8))
def test_parts_that_are_only_nearly_alike_stay_as_written(parts):
    parts += [[1], [1.0], [True], {"a": 0, "b": 0}, {"b": 0, "a": 0}, ["long" * 2000], [1]]
    text = json.dumps({"nodes": [{"node_type": "array", "codecs": part} for part in parts]})
    parsed, _ = parse_json(text.encode(), "zarr.json", gx.Limits())
    assert json.dumps(parsed) == text


@given(values, st.integers(0, 20))
def test_the_depth_limit_is_exact(value, levels):
    for _ in range(levels):
        value = [value, {}]
    document = {"value": value}
    data, deepest = json.dumps(document).encode(), depth(document)
    parse_json(data, "zarr.json", gx.Limits(metadata_depth=deepest))
    with pytest.raises(gx.LimitError, match=f"nested {deepest} deep"):
        parse_json(data, "zarr.json", gx.Limits(metadata_depth=deepest - 1))


@pytest.mark.slow
def test_a_consolidated_array_leaves_the_collector_few_objects_to_search(write):
    folder = write({"v": array([1], "x")})
    entry = json.loads((folder / "v/zarr.json").read_text())
    nodes = {
        f"v{n}": {**entry, "shape": [n], "attributes": {"long_name": f"variable {n}"}}
        for n in range(2000)
    }
    gx.open(folder)
    edit(folder / "zarr.json", consolidated_metadata={"kind": "inline", "metadata": nodes})
    gc.collect()
    before = len(gc.get_objects())
    store = gx.open(folder)
    gc.collect()
    assert len(gc.get_objects()) - before < 5 * len(nodes)
    assert store["v7"].metadata == nodes["v7"]


def test_changing_a_copy_of_the_metadata_changes_no_other_array(write):
    store = gx.open(write({"a": array([1], "x"), "b": array([1], "x")}, consolidate=True))
    store["a"].metadata["dimension_names"].append("y")
    assert store["b"].metadata["dimension_names"] == ["x"]
