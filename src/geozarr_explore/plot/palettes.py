"""Colour maps by name, as Matplotlib and colorcet orient them.

Their colours are read from the source of Bokeh and colorcet, since importing those takes a second.
"""

from __future__ import annotations

import ast
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

#: At the end of a name, this turns a colour map round.
REVERSED = "_r"
_COLOURS = 256
_BOKEH, _COLORCET = "bokeh.palettes", "colorcet"
_FILES = {_BOKEH: "palettes.py", _COLORCET: "__init__.py"}


class _Source(NamedTuple):
    kind: str
    module: str
    variable: str
    is_backward: bool = False


def _brewer(kind: str, variable: str) -> _Source:
    """Bokeh lists ColorBrewer's schemes from their last colour to their first."""
    return _Source(kind, _BOKEH, variable, is_backward=True)


_SOURCES = {
    "viridis": _Source("sequential", _BOKEH, "Viridis256"),
    "cividis": _Source("sequential", _BOKEH, "Cividis256"),
    "magma": _Source("sequential", _BOKEH, "Magma256"),
    "inferno": _Source("sequential", _BOKEH, "Inferno256"),
    "plasma": _Source("sequential", _BOKEH, "Plasma256"),
    "fire": _Source("sequential", _COLORCET, "linear_kryw_0_100_c71"),
    "gouldian": _Source("sequential", _COLORCET, "linear_kbgoy_20_95_c57"),
    "gray": _Source("sequential", _BOKEH, "Greys256"),
    "Blues": _brewer("sequential", "Blues9"),
    "Greens": _brewer("sequential", "Greens9"),
    "YlGnBu": _brewer("sequential", "YlGnBu9"),
    "YlOrRd": _brewer("sequential", "YlOrRd9"),
    "RdBu": _brewer("diverging", "RdBu11"),
    "RdYlBu": _brewer("diverging", "RdYlBu11"),
    "RdYlGn": _brewer("diverging", "RdYlGn11"),
    "BrBG": _brewer("diverging", "BrBG11"),
    "PiYG": _brewer("diverging", "PiYG11"),
    "Spectral": _brewer("diverging", "Spectral11"),
    "turbo": _Source("rainbow and cyclic", _BOKEH, "Turbo256"),
    "colorwheel": _Source("rainbow and cyclic", _COLORCET, "cyclic_mygbm_30_95_c78_s25"),
}
#: The kind of each colour map. The first is the default.
COLOUR_MAPS = {name: source.kind for name, source in _SOURCES.items()}
DEFAULT_COLOUR_MAP = next(iter(COLOUR_MAPS))


def palette(name: str) -> list[str] | None:
    """256 colours as ``#rrggbb``, from low to high; None unless it is one of `COLOUR_MAPS`."""
    base = name.removesuffix(REVERSED)
    source = _SOURCES.get(base) or _SOURCES.get(base.lower())
    if source is None:
        return None
    return _colours(source)[:: -1 if name.endswith(REVERSED) else 1]


@cache
def _colours(source: _Source) -> list[str]:
    listed = _value_of(source.module, source.variable)
    if source.module == _COLORCET:
        stops = np.array(listed) * 255
    else:
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in listed])
    along = np.linspace(0, len(stops) - 1, _COLOURS)[:: -1 if source.is_backward else 1]
    channels = [np.interp(along, np.arange(len(stops)), channel) for channel in stops.T]
    digits = np.rint(channels).astype(np.uint8).T.tobytes().hex(" ", 3)
    return [f"#{colour}" for colour in digits.split()]


def _value_of(module: str, variable: str) -> Any:
    """A tuple of strings or a list of lists. The module is imported only if it is not literal."""
    assignment = rf"\n{variable}(?::[^=\n]*)? = (\([^()]*\)|\[[^=]*?\n\])"
    if found := re.search(assignment, _text_of(module)):
        return ast.literal_eval(found[1])
    return getattr(import_module(module), variable)


@cache
def _text_of(module: str) -> str:
    package = find_spec(module.partition(".")[0])
    file = Path(package.origin).with_name(_FILES[module]) if package and package.origin else None
    return file.read_text("utf-8") if file and file.is_file() else ""
