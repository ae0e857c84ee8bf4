"""``uom``: the unit of an array, in UCUM."""

from __future__ import annotations

from typing import Any

from geozarr_explore.conventions.convention import Convention, NodeFacts


def ucum_unit(value: Any) -> str | None:
    """The unit in a ``uom`` object, wrapped or not."""
    for key in ("uom", "ucum", "unit"):
        if isinstance(value, dict) and key in value:
            value = value[key]
    return value if isinstance(value, str) else None


class Uom(Convention):
    name = "uom"
    uuid = "3bbe438d-df37-49fe-8e2b-739296d46dfb"
    schema_urls = ("/zarr-convention-uom/",)
    keys = ("uom",)

    def read(self, node: NodeFacts) -> None:
        if unit := ucum_unit(node.attrs.get("uom")):
            node.set_units(unit, "uom")
