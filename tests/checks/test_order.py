"""Findings and roles depend on the store alone, and not on what was read or clicked before."""

import numpy as np
import pytest

import geozarr_explore as gx
from tests.stores import array, ref

SQUARE = np.ones((2, 2))
NODES = {
    "a/x": array([1.0, 2.0], "x"),
    "a/y": array([1.0, 2.0], "y"),
    "a/area": array(SQUARE, "yx"),
    "a/height": array(SQUARE, "yx"),
    "a/t": array(SQUARE, "yx", {"coordinates": "height"}),
    "b/sparse": array(np.array([1, 2, 0, 0], "i2"), "n", {"_FillValue": -1}, chunks=(2,)),
    "b/lost": array([1], "m", {"link": ref("../depth")}),
    "z/deep/depth": array([1], "m"),
    "z/deep/v": array(SQUARE, "yx", {"cell_measures": "area: /a/area"}),
}


@pytest.fixture(params=["folder", "http", "http, consolidated", "http, 403 for absent keys"])
def source(request, write, serve):
    folder = write(NODES, consolidate="," in request.param)
    if request.param == "folder":
        return folder
    return serve(folder, absent=403 if "403" in request.param else 404).store


def used(source):
    """A store in which everything has been looked at, from the last node to the first."""
    store = gx.open(source)
    for path in reversed(NODES):
        store[path].references(), store[path].read(), store[path].to_xarray(), store[path].grid
    store.check(deep=True)
    return store


def roles(store, group):
    tree = gx.browse(store)._session.tree
    tree.reveal(f"{group}/t")
    return {row["path"]: row["role"] for row in tree.rows(0, 50)["rows"] if row["role"]}


def test_a_node_has_the_same_findings_when_it_is_the_first_to_be_asked(source):
    store = used(source)
    for path in NODES:
        assert gx.open(source)[path].findings() == store[path].findings()


@pytest.mark.parametrize("deep", [False, True])
def test_a_report_is_the_same_after_use(source, deep):
    fresh, after = (store.report(deep) | {"io": None} for store in (gx.open(source), used(source)))
    assert fresh == after
    assert {a["path"]: a["role"] for a in fresh["arrays"]}["/a/area"] == "cell_measures"


def test_a_near_match_is_found_in_a_group_that_was_never_opened(source):
    [reference] = gx.open(source)["b/lost"].references()
    assert reference.matches == ("/z/deep/depth",)


def test_the_tree_shows_the_same_roles_after_use(source):
    fresh = roles(gx.open(source), "/a")
    assert fresh == roles(used(source), "/a")
    assert fresh["/a/height"] == "coordinates"


def test_only_a_deep_check_sharpens_findings_by_an_unwritten_chunk(write, serve):
    store = used(serve(write(NODES, consolidate=True), absent=403).store)
    for deep, severity in ((False, "info"), (True, "warning")):
        found = {f.code: f.severity for f in store.check(deep) if f.path == "/b/sparse"}
        assert found == {"fill-mismatch": severity, "absent-or-denied": severity}


def test_a_host_that_answers_404_is_asked_once_and_gives_no_finding(write, serve):
    server = serve(write(NODES, consolidate=True))
    store = gx.open(server.store)
    assert "absent-or-denied" not in {f.code for f in (*store.check(), *store.check())}
    assert len(server.log) == 2
