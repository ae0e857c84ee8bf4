"""``spatial``: which dimensions are y and x, and where their cells lie."""

from __future__ import annotations

from geozarr_explore.conventions.convention import Convention, NodeFacts
from geozarr_explore.model.numbers import finite_numbers


class Spatial(Convention):
    name = "spatial"
    uuid = "689b58e2-cf7b-45e0-9fff-9cfc0883d6b4"
    schema_urls = ("/zarr-conventions/spatial/",)
    keys = ("spatial:",)

    def read(self, node: NodeFacts) -> None:
        attrs = node.attrs
        if (names := attrs.get("spatial:dimensions")) is not None:
            claim = node.claim(names, "spatial:dimensions")
            is_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
            if is_text and 2 <= len(names) == len(set(names)):
                node.claims["plane"] = claim
            else:
                node.invalid(claim, 'the y and x dimensions, as in ["y", "x"]')
        if (registration := attrs.get("spatial:registration")) is not None:
            node.claims["registration"] = claim = node.claim(registration, "spatial:registration")
            if registration not in ("pixel", "node"):
                node.invalid(claim, '"pixel" or "node"')
        if (bbox := attrs.get("spatial:bbox")) is not None:
            if box := finite_numbers(bbox, 4, 6):
                upper = len(box) // 2
                node.claims["bbox"] = node.claim((*box[:2], *box[upper:][:2]), "spatial:bbox")
            else:
                node.invalid(node.claim(bbox, "spatial:bbox"), "[xmin, ymin, xmax, ymax]")
        if (kind := attrs.get("spatial:transform_type")) is not None:
            node.claims["transform_type"] = node.claim(kind, "spatial:transform_type")
        is_affine = kind in (None, "affine")
        if is_affine and (transform := attrs.get("spatial:transform")) is not None:
            node.set_transform(transform, "spatial:transform", attrs.get("spatial:shape"))
