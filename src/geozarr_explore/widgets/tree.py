"""The tree. The kernel keeps what is expanded, and sends only the rows on screen."""

from __future__ import annotations

import threading
from typing import Any

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.roles import DATA
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.job import current_job
from geozarr_explore.render.describe import headline, summary
from geozarr_explore.widgets.channel import request
from geozarr_explore.widgets.panel import Panel

_ROWS_AT_FIRST = 22
_MOST_ROWS = 200

#: A node, its depth, and its place among its siblings.
Row = tuple[Document, int, int, int]


class Tree(Panel):
    def __init__(self, catalog: Catalog | None) -> None:
        super().__init__(catalog)
        self._lock = threading.Lock()
        self._expanded: set[str] | None = None
        self._rows: list[Row] | None = None
        self._matches: list[Row] | None = None
        self._badges: dict[str, str] = {}
        self._below: dict[str, str] = {}

    def set_findings(self, findings: list[Finding]) -> None:
        """A node shows its gravest finding, and a closed group the gravest inside it."""
        badges: dict[str, str] = {}
        below: dict[str, str] = {}
        for finding in (f for f in findings if f.severity != "info"):
            badges.setdefault(finding.path, finding.severity)
            for path in (finding.path, *paths.ancestors(finding.path)):
                below.setdefault(path, finding.severity)
        self._badges, self._below = badges, below

    @request
    def rows(self, start: int, count: int) -> dict[str, Any]:
        rows = self._visible()
        start = max(0, min(start, len(rows) - count))
        shown = rows[start : start + min(count, _MOST_ROWS)]
        if self.catalog.nodes.is_at_hand:
            # In a store too large to search unasked, References lists those of the nodes seen.
            for document, *_ in shown:
                self.catalog.references.of(document)
        is_search = self._matches is not None
        return {
            "total": len(rows),
            "start": start,
            "rows": list(map(self._row, shown)),
            "search": is_search,
        }

    @request
    def toggle(self, path: str, expand: bool) -> None:
        if expand:
            self.catalog.listing.children(path)
        self._change({path}, expand)

    @request
    def reveal(self, path: str) -> int:
        """Expand the groups above a node, and give its row; -1 if it has none."""
        if self._matches is None:
            above = [
                group
                for group in paths.ancestors(path)
                if paths.is_within(group, self.catalog.root)
            ]
            for group in reversed(above):
                self.catalog.listing.children(group)
            self._change(set(above), True)
        return next((at for at, row in enumerate(self._visible()) if row[0].path == path), -1)

    @request
    def search(self, text: str) -> None:
        found = self.catalog.listing.search(text) if text.strip() else None
        current_job().check()
        self._matches = (
            None if found is None else [(d, 0, at, len(found)) for at, d in enumerate(found)]
        )

    def _change(self, groups: set[str], expand: bool) -> None:
        expanded = self._open_groups()
        with self._lock:
            if not (expand and groups <= expanded):
                (expanded.update if expand else expanded.difference_update)(groups)
                self._rows = None

    def _open_groups(self) -> set[str]:
        """At first: the root, and as many whole depths below it as fit on one screen."""
        if self._expanded is None:
            catalog = self.catalog
            expanded, groups, total = set[str](), [catalog.root], 1
            while groups and (
                not expanded or (catalog.nodes.is_at_hand and len(groups) < _ROWS_AT_FIRST)
            ):
                children = [child for group in groups for child in catalog.listing.children(group)]
                total += len(children)
                if expanded and total > _ROWS_AT_FIRST:
                    break
                expanded.update(groups)
                groups = [child.path for child in children if child.kind == "group"]
            self._expanded = self._expanded or expanded
        return self._expanded

    def _visible(self) -> list[Row]:
        if self._matches is not None:
            return self._matches
        expanded = self._open_groups()
        with self._lock:
            if self._rows is None:
                rows, stack = [], [(self.catalog.document(self.catalog.root), 0, 0, 1)]
                while stack:
                    rows.append(row := stack.pop())
                    if row[0].path in expanded:
                        children = self.catalog.hierarchy.children(row[0].path)
                        stack += reversed(
                            [(c, row[1] + 1, at, len(children)) for at, c in enumerate(children)]
                        )
                self._rows = rows
            return self._rows

    def _row(self, row: Row) -> dict[str, Any]:
        document, depth, position, siblings = row
        catalog, path = self.catalog, document.path
        is_open = path in self._open_groups()
        is_empty = catalog.hierarchy.is_listed(path) and not catalog.hierarchy.children(path)
        is_branch = document.kind != "array" and self._matches is None and not is_empty
        role = catalog.roles.at_a_glance(document) if document.kind == "array" else DATA
        note = summary(catalog, document)
        if document.kind == "group" and (is_empty or path in catalog.hierarchy.unlistable):
            note = "cannot be listed" if path in catalog.hierarchy.unlistable else "empty"
        badge = (self._badges if is_open else self._below).get(path)
        return {
            "path": path,
            "name": path if self._matches is not None else document.name or "/",
            "kind": document.kind,
            "depth": depth,
            "position": position + 1,
            "siblings": siblings,
            "expanded": is_open if is_branch else None,
            "note": note,
            "role": "" if role == DATA else role.replace("_", " "),
            "title": headline(document),
            "badge": "error" if document.kind == "damaged" else badge,
        }
