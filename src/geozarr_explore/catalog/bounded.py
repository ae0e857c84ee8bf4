"""Finding the coordinate that names an array as its bounds.

Nothing points that way, and a group may be too large to list. So a few likely names are tried,
the same ones whatever has been read before.
"""

from __future__ import annotations

import re

from geozarr_explore.catalog.dimensions import UNNAMED
from geozarr_explore.catalog.nodes import Nodes
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document

#: What writers add to the name of a coordinate: time_bnds, bounds_lat, vertices_longitude.
_WORD = "(bnds?|bounds?|vertices|edges)"
_AFFIX = re.compile(f"^{_WORD}_|_?{_WORD}$", re.IGNORECASE)


def bounded_by(nodes: Nodes, array: Document, dims: tuple[str, ...]) -> Document | None:
    """The coordinate whose ``bounds`` or ``climatology`` is `array`."""
    names = _likely_names(array, dims)
    if not names:
        return None
    for group in paths.ancestors(array.path):
        candidates = [paths.child(group, name) for name in names]
        nodes.hierarchy.fetch(candidates)
        found = [document for path in candidates if (document := nodes.hierarchy.known(path))]
        for document in found:
            if _names_as_bounds(nodes, document, array):
                return document
        if found:
            break  # CF 2.7: a nearer array hides its namesakes above.
    return None


def _likely_names(array: Document, dims: tuple[str, ...]) -> list[str]:
    """Empty for an array that looks like no bounds, so that data costs no request."""
    stem = _AFFIX.sub("", array.name)
    names = [stem] if stem and stem != array.name else []
    if array.shape == (2,) and dims != (array.name,):
        names.append("time")  # The bounds of a scalar share no dimension with it.
    elif len(array.shape) == 2 and array.shape[1] == 2:
        names.append(dims[0])
    return [name for name in names if not name.startswith(UNNAMED) and "/" not in name]


def _names_as_bounds(nodes: Nodes, coordinate: Document, array: Document) -> bool:
    links = (link for link in nodes.facts(coordinate).links if link.role == "bounds")
    return any(link.style == "cf" and nodes.links.target(link) is array for link in links)
