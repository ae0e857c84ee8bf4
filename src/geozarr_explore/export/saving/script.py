"""The code that writes a cut-out: the source of its steps, and then their calls."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.export.saving.cutout import Cutout
from geozarr_explore.export.saving.layer import Layer
from geozarr_explore.export.saving.publishing import new_file
from geozarr_explore.export.snippets import opening

_TITLE = "# This saves a cut-out. The store and the path are in the last lines."
#: What the code may need first, in order, by the text that shows it.
_HEAD = {
    "os.path": "import os",
    "re.fullmatch": "import re",
    "Iterator[": "from collections.abc import Iterator",
    "@contextmanager": "from contextlib import contextmanager",
    "Path(": "from pathlib import Path",
    "TemporaryDirectory(": "from tempfile import TemporaryDirectory\n",
    "np.": "import numpy as np",
    "pyproj.Geod": "import pyproj",
    "xr.": "import xarray as xr",
    "Affine": "from affine import Affine",
    "Transformer": "from pyproj import CRS, Transformer",
    "gx.": "\nimport geozarr_explore as gx",
    "Error(": "from geozarr_explore import Error",
    "Floats": "\nFloats = np.ndarray",
}


def script_of(cutout: Cutout, catalog: Catalog, path: Path) -> str:
    """It writes the same file as `Cutout.save`, with the same care."""
    steps = [*(change for layer in cutout.layers for change in layer.steps), cutout.writer]
    sources = _sources([new_file, *(step.function for step in steps)])
    saving = [*_reading(cutout.layers), cutout.writer.code("cut", "scratch")]
    lines = [
        opening(catalog),
        f"path = Path({str(path)!r})  # {cutout.format.name}, whatever the suffix.",
        "# These steps fit only the cells that are read here. For others, copy the code again.",
        "with new_file(path) as scratch:",
        textwrap.indent("\n".join(saving), "    "),
    ]
    body = "\n\n".join([*sources.values(), "\n".join(lines)])
    head = [line for sign, line in _HEAD.items() if sign in body]
    return "\n".join([_TITLE, *head, "", "", body, ""])


def _reading(layers: Sequence[Layer]) -> list[str]:
    """Lines that leave the Dataset ``cut``."""
    names = ["data"] if len(layers) == 1 else ["red", "green", "blue"]
    lines, parts = [], []
    for name, layer in zip(names, layers, strict=True):
        calls = [layer.code, *(change.code(name) for change in layer.steps)]
        lines += [*layer.prelude, *(f"{name} = {text}" for text in calls)]
        parts.append(f"{name}.to_dataset(name={layer.name!r})")
    if len(parts) == 1:
        return [*lines, f"cut = {parts[0]}"]
    return [*lines, f"cut = xr.merge([{', '.join(parts)}], compat='minimal', join='override')"]


def _sources(functions: Iterable[Callable[..., Any]]) -> dict[str, str]:
    """The text of each by its name, after that of the functions of this package that it calls."""
    found: dict[str, str] = {}
    for function in functions:
        text, beside = inspect.getsource(function), inspect.unwrap(function).__globals__
        names = dict.fromkeys(re.findall(r"(?<![\w.])(?<!def )(\w+)\(", text))
        called = [beside[name] for name in names if inspect.isfunction(beside.get(name))]
        found |= _sources(called) | {function.__name__: text}
    return found
