"""``proj``: the coordinate reference system."""

from __future__ import annotations

from typing import Any

from geozarr_explore.conventions.convention import Convention, NodeFacts
from geozarr_explore.conventions.facts import Claim
from geozarr_explore.model import paths


def crs_claims(value: Any, path: str, attribute: str) -> list[Claim]:
    """The CRSs that an object with ``proj:`` keys names. Bare text is taken as a code."""
    if isinstance(value, str):
        return [Claim(value, path, attribute)]
    if not isinstance(value, dict):
        return []
    return [
        Claim(value[key], path, attribute + paths.pointer(key))
        for key in ("proj:code", "proj:wkt2", "proj:projjson", "proj:epsg")
        if value.get(key) is not None
    ]


class Proj(Convention):
    name = "proj"
    uuid = "f17cb550-5864-4468-aeb7-f3180cfb622f"
    schema_urls = ("/zarr-conventions/proj/", "/geo-proj/")
    aliases = ("geo/proj", "geo-proj", "geo:proj")
    keys = ("proj:",)

    def read(self, node: NodeFacts) -> None:
        node.crs += crs_claims(dict(node.attrs), node.path, "/attributes")
        if (transform := node.attrs.get("proj:transform")) is not None:
            node.set_transform(transform, "proj:transform", node.attrs.get("proj:shape"))
