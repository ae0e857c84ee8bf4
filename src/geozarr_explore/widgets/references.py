"""The References panel."""

from __future__ import annotations

import json
from typing import Any

from geozarr_explore.model import paths
from geozarr_explore.model.reference import Reference
from geozarr_explore.model.text import shorten
from geozarr_explore.widgets.channel import request
from geozarr_explore.widgets.panel import Panel

_MOST_ROWS = 300
_NODES_UNASKED = 5000


class ReferencesPanel(Panel):
    title = "References"

    @request
    def outgoing(self, path: str) -> dict[str, Any]:
        """The node's own references, then those inside the objects that they point to."""
        found = list(self.node(path).references())
        for reference in found:
            if (
                reference.pointer is not None
                and reference.target
                and not reference.uri
                and len(found) < _MOST_ROWS
            ):
                held = self.node(reference.target).references()
                found += (
                    r
                    for r in held
                    if paths.is_within(r.attribute, reference.pointer or "/") and r not in found
                )
        return {
            "rows": [self._row(reference) for reference in found[:_MOST_ROWS]],
            "total": len(found),
        }

    @request
    def incoming(self, path: str, everywhere: bool = False) -> dict[str, Any]:
        is_complete = everywhere or self.catalog.listing.is_cheap_to_walk(_NODES_UNASKED)
        found = (
            self.node(path).referenced_by()
            if is_complete
            else self.catalog.references.seen_to(path)
        )
        return {
            "rows": list(map(self._row, found[:_MOST_ROWS])),
            "total": len(found),
            "complete": is_complete,
        }

    def code(self, path: str, state: dict[str, Any]) -> list[str]:
        return ["incoming = node.referenced_by()", "node.references()"]

    def _row(self, reference: Reference) -> dict[str, Any]:
        preview = None
        if reference.pointer is not None and reference.target and not reference.uri:
            value = paths.follow_pointer(
                self.catalog.document(reference.target).metadata, reference.pointer
            )
            preview = shorten(json.dumps(value, indent=2, ensure_ascii=False), 4000)
        resolutions = self.catalog.references.of(self.catalog.document(reference.source))
        index = next(at for at, found in enumerate(resolutions) if found.reference == reference)
        finding = resolutions[index].finding
        problem = finding.message if finding and reference.status in ("broken", "cyclic") else None
        return {**vars(reference), "preview": preview, "problem": problem, "index": index}
