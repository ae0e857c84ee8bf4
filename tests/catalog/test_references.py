import posixpath
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from zarr.storage import MemoryStore

import geozarr_explore as gx
from tests.stores import array, build, codes, ref

TASMAX = "gr/day/ssp245/r1i1p1f1/tasmax"


def cell(attrs=None):
    return array([1.0], "n", attrs)


def outcome(node):
    return [(reference.target, reference.status) for reference in node.references()]


def test_one_node_may_use_both_path_rules(write):
    attrs = {"lat": ref("../../../../coords/lat"), "area": {"node": "../../../fx/areacella"}}
    store = gx.open(
        write({TASMAX: cell(attrs), "gr/coords/lat": cell(), "gr/fx/areacella": cell()})
    )
    assert outcome(store[TASMAX]) == [
        ("/gr/coords/lat", "resolved"),
        ("/gr/fx/areacella", "resolved"),
    ]
    assert [f.attribute for f in store[TASMAX].findings() if f.code == "ref-base-fallback"] == [
        "/attributes/area"
    ]
    assert [r.source for r in store["gr/coords/lat"].referenced_by()] == [f"/{TASMAX}"]


def test_where_both_rules_resolve_the_specification_wins(write):
    v = gx.open(write({"a/v": cell({"r": ref("../lat")}), "a/lat": cell(), "lat": cell()}))["a/v"]
    assert (outcome(v), codes(v.findings(), "warning")) == (
        [("/a/lat", "resolved")],
        {"ref-ambiguous"},
    )


def test_the_pointer_takes_part_in_choosing_the_rule(write):
    v = gx.open(write({"/": {"crs": 1}, "a/v": cell({"r": ref("..", "/attributes/crs")})}))["a/v"]
    assert outcome(v) == [("/", "resolved")]


paths = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(
    lambda parts: "/" + "/".join(parts)
)


@given(paths, paths)
def test_any_relative_path_reaches_its_node(source, target):
    store = build(
        MemoryStore(), {target: {}, source: {"r": ref(posixpath.relpath(target, source))}}
    )
    assert outcome(gx.open(store)[source]) == [(target, "resolved")]


def test_a_broken_reference_spares_the_others(write):
    attrs = {
        "a": ref("../latt"),
        "b": {"ref": {}},
        "c": ref("../lat", "/nothing"),
        "d": {"ref": {"node": 5}},
        "e": [ref("/lat")],
    }
    v = gx.open(write({"v": cell(attrs), "lat": cell()}))["v"]
    assert outcome(v) == [(None, "broken")] * 4 + [("/lat", "resolved")]
    assert v.references()[0].matches == ("/lat",)
    assert sum(finding.code == "ref-broken" for finding in v.findings()) == 4


@pytest.mark.parametrize("wrap", [lambda link: link, lambda link: {"deep": [link]}])
def test_a_cycle_is_found_and_not_followed(write, wrap):
    nodes = {
        name: cell({"r": wrap(ref(f"/{other}", "/attributes/r"))}) for name, other in ("ab", "ba")
    }
    nodes["v"] = cell({"cs": {"crs": [ref("/a", "/attributes/r")]}})
    store = gx.open(write(nodes))
    assert {r.status for node in store.walk() for r in node.references()} == {"cyclic"}
    assert "ref-cycle" in codes(store.check())
    assert store["v"].to_xarray().values == 1


def test_a_chain_past_the_limit_names_the_setting(write):
    folder = write(
        {"/": {str(n): ref(".", f"/attributes/{n + 1}") for n in range(6)} | {"6": "end"}}
    )
    assert gx.open(folder).root.references()[0].status == "resolved"
    assert "reference_chain" in gx.open(folder, limits=gx.Limits(reference_chain=3)).check()[0].fix


def test_cf_attributes_are_references(write):
    attrs = {
        "coordinates": "/nav/lat ../nav/lon",
        "grid_mapping": "crs: x",
        "cell_measures": "area: area volume: gone",
        "ancillary_variables": ["flag"],
    }
    nodes = {
        name: cell()
        for name in ("nav/lat", "nav/lon", "crs", "data/x", "area", "data/flag", "flag")
    }
    nodes |= {
        "/": {"external_variables": "gone"},
        "n": cell({"bounds": "area", "formula_terms": "a: flag"}),
    }
    store = gx.open(write({**nodes, "data/v": cell(attrs)}))
    found = [(r.role, r.target or r.status) for r in store["data/v"].references()]
    assert found == [
        ("coordinates", "/nav/lat"),
        ("coordinates", "/nav/lon"),
        ("grid_mapping", "/crs"),
        ("coordinates", "/data/x"),
        ("cell_measures", "/area"),
        ("cell_measures", "external"),
        ("ancillary_variables", "/data/flag"),
        ("coordinates", "/n"),
    ]
    assert outcome(store["n"]) == [("/area", "resolved"), ("/flag", "resolved")]


def test_another_store_is_opened_only_when_asked(write):
    other = write({"lat": array([5.0, 6.0], ["lat"])})
    axes = {"lat": {"coordinates": [{"values": {"external": ref("/lat", uri=f"../{other.name}")}}]}}
    folder = write({"v": array([1, 2], ["lat"], {"cs": {"crs": [{"axes": axes}]}})})
    assert outcome(gx.open(folder)["v"]) == [(None, "external")]
    assert "ref-external" in codes(gx.open(folder).check())
    assert gx.open(folder, follow_external=True)["v"].to_xarray().lat.values.tolist() == [5, 6]


def test_search_ranks_names_before_long_names_before_attributes(write):
    nodes = {
        "a": cell({"history": "Snow model"}),
        "b": cell({"long_name": "snow depth"}),
        "snowfall": cell(),
        "z/snow": cell(),
        "rain": cell(),
    }
    assert [node.name for node in gx.open(write(nodes)).search("snow")] == [
        "snow",
        "snowfall",
        "b",
        "a",
    ]


PLUG_IN = """
import geozarr_explore as gx

class Survey(gx.Convention):
    name, uuid, keys = "survey", "00000000-0000-4000-8000-000000000001", ("survey:",)

    def read(self, node):
        node.add_reference(node.attrs["survey:mask"], "survey:mask")
        node.add_axis("x", "survey:step", start=0, step=node.attrs["survey:step"], units="m")
        node.set_units("nT", "survey:step")
"""
PROJECT = """
[project]
name = "survey"
version = "1"
[project.entry-points."geozarr_explore.conventions"]
survey = "survey:Survey"
absent = "no_such_module:Nothing"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[tool.hatch.build.targets.wheel]
only-include = ["survey.py"]
"""
USE = """
import sys
sys.path.insert(0, sys.argv[1])
import geozarr_explore as gx
store = gx.open(sys.argv[2])
good = store["good"]
print(good.references()[0].target, good.units, good.to_xarray().x.values.tolist(), good.findings())
grave = sorted((f.path, f.code) for f in store.check() if f.severity != "info")
print(grave, store["bad"].read().raw)
"""


@pytest.mark.slow
def test_an_installed_plug_in_is_used_and_its_failure_is_a_finding(write, tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    project, site = tmp_path / "survey", tmp_path / "site"
    project.mkdir()
    (project / "survey.py").write_text(PLUG_IN)
    (project / "pyproject.toml").write_text(PROJECT)
    [wheel] = WheelBuilder(str(project)).build(directory=str(tmp_path), versions=["standard"])
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, site], check=True)
    declared = {"zarr_conventions": [{"uuid": "00000000-0000-4000-8000-000000000001"}]}
    good = array(np.ones(2), "x", {**declared, "survey:mask": "../bad", "survey:step": 25})
    folder = write({"good": good, "bad": array([7, 8], "x", declared)})
    output = subprocess.check_output(
        [sys.executable, "-c", textwrap.dedent(USE), site, folder], text=True
    )
    assert output.splitlines() == [
        "/bad nT [0.0, 25.0] []",
        "[('/', 'plugin-failed'), ('/bad', 'plugin-failed')] [7 8]",
    ]


@pytest.mark.parametrize("names", ["volcello areacella", "volcello, areacella", ["areacella"]])
@pytest.mark.parametrize("text", ["areacella", "../fx/areacella"])
def test_a_name_in_external_variables_is_no_broken_reference(write, names, text):
    nodes = {"/": {"external_variables": names}}
    store = gx.open(write(nodes | {"g/v": array([1], "x", {"cell_measures": f"area: {text}"})}))
    assert [reference.status for reference in store["g/v"].references()] == ["external"]
    assert codes(store.check(), "warning") == set()
