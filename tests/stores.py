"""Builds small stores with zarr itself."""

import json
import warnings

import numpy as np
import zarr


def array(data=None, dims=None, attrs=None, **options):
    """An array for `build`. Without data, give `shape` and `dtype`: no chunk is written."""
    return ("array", None if data is None else np.asarray(data), dims, attrs or {}, options)


def build(root, nodes, zarr_format=3, consolidate=False):
    """Write `nodes`, a mapping from path to `array(...)` or to a group's attributes."""
    top = zarr.open_group(root, mode="w", zarr_format=zarr_format)
    for path, node in nodes.items():
        name = path.strip("/")
        if isinstance(node, dict):
            (top.require_group(name) if name else top).attrs.update(node)
            continue
        _, data, dims, attrs, options = node
        if data is not None:
            options = {"shape": data.shape, "dtype": data.dtype, **options}
        if dims is not None and zarr_format == 2:
            attrs = {**attrs, "_ARRAY_DIMENSIONS": list(dims)}
        elif dims is not None:
            options = {**options, "dimension_names": list(dims)}
        written = top.create_array(name, attributes=attrs, **options)
        if data is not None and data.size:
            written[...] = data
    if consolidate:
        with warnings.catch_warnings(action="ignore"):
            zarr.consolidate_metadata(root)
    return root


def edit(file, **changes):
    """Replace top-level keys of a JSON file."""
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))


def packing_codecs(scale=10000, offset=-0.1, dtype="uint16", nodata=0, **casting):
    if nodata is not None:
        casting["scalar_map"] = {"encode": [["NaN", nodata]], "decode": [[nodata, "NaN"]]}
    return [
        {"name": "scale_offset", "configuration": {"offset": offset, "scale": scale}},
        {"name": "cast_value", "configuration": {"data_type": dtype, **casting}},
    ]


def add_codecs(array_folder, codecs, data_type="float32", fill_value="NaN"):
    """Declare integers already written to be packed by `codecs`, which zarr 3.1 cannot write."""
    file = array_folder / "zarr.json"
    chain = json.loads(file.read_text())["codecs"]
    inner = chain[0]["configuration"]["codecs"] if chain[0]["name"] == "sharding_indexed" else chain
    inner[:0] = codecs
    edit(file, codecs=chain, data_type=data_type, fill_value=fill_value)


def placed(transform, crs="EPSG:32633", **more):
    attrs = {"spatial:dimensions": ["y", "x"], "spatial:transform": list(transform), **more}
    return {**attrs, "proj:code": crs} if crs else attrs


def ref(node, attribute=None, **more):
    return {
        "ref": {"node": node, **({"attribute": attribute} if attribute is not None else {}), **more}
    }


def codes(findings, least="info"):
    graver = ("error", "warning", "info")[: ("error", "warning", "info").index(least) + 1]
    return {finding.code for finding in findings if finding.severity in graver}


def pyramid(size=256, levels=4, transform=(10, 0, 500000, 0, -10, 4000000), **options):
    """Nodes of a pyramid whose every cell holds 1000 × level + its row."""
    layout = [{"asset": "0", "spatial:transform": list(transform)}]
    relative = {"scale": [2.0, 2.0], "translation": [0.0, 0.0]}
    layout += [
        {"asset": str(n), "derived_from": str(n - 1), "transform": relative}
        for n in range(1, levels)
    ]
    nodes = {"/": {"multiscales": {"layout": layout}, "proj:code": "EPSG:32633"}}
    for level in range(levels):
        rows = np.indices((size >> level,) * 2)[0] + 1000 * level + 1
        nodes[f"{level}/v"] = array(rows.astype("u2"), "yx", **{"chunks": (32, 32), **options})
    return nodes


has_packing_codecs = hasattr(zarr.codecs, "ScaleOffset")
