"""The Checks panel."""

from __future__ import annotations

from typing import Any

from geozarr_explore.api.store import Store
from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.model.finding import Finding, fold
from geozarr_explore.plot import libraries
from geozarr_explore.render.static import tally
from geozarr_explore.widgets.channel import request
from geozarr_explore.widgets.panel import Panel
from geozarr_explore.widgets.tree import Tree

#: A store is checked unasked up to this many nodes.
NODES_UNASKED = 2000
_NODES_PER_ROW = 200


class ChecksPanel(Panel):
    title = "Checks"

    def __init__(self, catalog: Catalog | None, tree: Tree) -> None:
        super().__init__(catalog)
        self._tree = tree
        self._findings: list[Finding] | None = None
        self._is_deep = False

    @request
    def survey(self) -> int | None:
        """Check a small store unasked, for the tree's badges. Gives the errors and warnings."""
        if self._findings is None and self.catalog.listing.is_cheap_to_walk(NODES_UNASKED):
            libraries.wait()
            self.run()
        return None if self._findings is None else sum(f.severity != "info" for f in self._findings)

    @request
    def run(self, deep: bool = False) -> dict[str, Any]:
        if self._findings is None or deep:
            findings = Store(self.catalog).check(deep)
            if deep or not self._is_deep:
                self._findings, self._is_deep = findings, deep
                self._tree.set_findings(findings)
        findings = self._findings or []
        rows = [
            {"total": len(same), "findings": [vars(f) for f in same[:_NODES_PER_ROW]]}
            for same in fold(findings)
        ]
        return {"rows": rows, "tally": tally(findings), "deep": self._is_deep}

    def code(self, path: str, state: dict[str, Any]) -> list[str]:
        return ["store.check(deep=True)" if self._is_deep else "store.check()"]
