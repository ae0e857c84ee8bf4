"""The page's scripts and styles. Few travel in the widget's state, which a notebook may save."""

from __future__ import annotations

import base64
import gzip
import json
import posixpath
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

_STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";$', re.MULTILINE)
_BUNDLES = ("bokeh.min.js", "bokeh-api.min.js")
#: A later bundle looks for the first under this name, which must not be the page's global.
_BETWEEN = b"\n;var Bokeh = this.Bokeh;\n"


def loader() -> str:
    """The module that anywidget runs."""
    return module("loader.js")


def styles() -> str:
    """Every style sheet; the frame's comes first."""
    files = sorted(_STATIC.rglob("*.css"), key=lambda file: (len(file.parts), file))
    return "\n".join(file.read_text("utf-8") for file in files)


@cache
def first_modules(*entries: str) -> str:
    """These modules and all that their ``import`` statements need, packed and in Base64."""
    texts: dict[str, str] = {}
    needed = list(entries)
    while needed:
        path = needed.pop()
        if path not in texts:
            texts[path] = module(path)
            needed += (_beside(path, other) for other in _IMPORT.findall(texts[path]))
    return base64.b64encode(_packed(texts)).decode()


@cache
def all_modules() -> bytes:
    """Packed, for the page's first ``import()``."""
    paths = (file.relative_to(_STATIC).as_posix() for file in _STATIC.rglob("*.js"))
    return _packed({path: module(path) for path in paths})


def bokeh() -> bytes:
    """BokehJS's bundles as one script, gzipped. Bokeh itself is not imported."""
    files = (f"bokeh/server/static/js/{name}" for name in _BUNDLES)
    texts = (distribution("bokeh").locate_file(file).read_bytes() for file in files)
    return gzip.compress(_BETWEEN.join(texts), compresslevel=1)


def module(path: str) -> str:
    """Its text."""
    return (_STATIC / path).read_text("utf-8")


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))


def _packed(texts: dict[str, str]) -> bytes:
    """The text of each module by its path, as gzipped JSON."""
    return gzip.compress(json.dumps(texts).encode(), compresslevel=1, mtime=0)
