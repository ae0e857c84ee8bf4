"""Arrays of one dimension whose every cell holds its own index."""

import numpy as np
from zarr.storage import MemoryStore

import geozarr_explore as gx
from tests.stores import array, build


def along(values, attrs=None, bounds=None, name="t", key="bounds"):
    """A function from an ``at`` value to the indices that it selects."""
    attrs, nodes = dict(attrs or {}), {"v": array(np.arange(len(values)), [name])}
    if bounds is not None:
        attrs[key], nodes["edges"] = "edges", array(bounds, [name, "nv"])
    return _selector({**nodes, name: array(values, [name], attrs)}, name)


def along_regular(start, step, size, name="t", **more):
    """The same for an axis that is kept as start and step."""
    axis = {"coordinates": [{"values": {"regular": [start, step]}, **more}]}
    attrs = {"cs": {"crs": [{"axes": {name: axis}}]}}
    return _selector({"v": array(np.arange(size), [name], attrs)}, name)


def pairs(edges):
    return np.stack([edges[:-1], edges[1:]], axis=1)


def _selector(nodes, name):
    v = gx.open(build(MemoryStore(), nodes))["v"]
    return lambda value: v.read(at={name: value}).raw.tolist()
