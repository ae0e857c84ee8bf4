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
