"""Suggesting paths for one that reaches no node."""

from __future__ import annotations

import difflib
from collections import defaultdict

from geozarr_explore.catalog.listing import Listing
from geozarr_explore.catalog.nodes import Nodes
from geozarr_explore.model import paths
from geozarr_explore.model.errors import NodeNotFoundError
from geozarr_explore.model.lazy import lazy

_MATCHES = 3
_NODES_SEARCHED = 5000
#: Without consolidated metadata, each node of a remote store is a request.
_REMOTE_NODES_SEARCHED = 200
_NAMESAKES_COMPARED = 50


class NearMatches:
    """Finds paths that are spelt like a wrong one, or that end in the same name."""

    def __init__(self, nodes: Nodes, listing: Listing) -> None:
        self._nodes, self._listing = nodes, listing

    def for_reference(self, path: str) -> list[str]:
        """These go into findings, so they may not depend on what happens to have been read."""
        return self._ranked(path, self._namesakes(path))

    def not_found(self, path: str) -> NodeNotFoundError:
        """The error for a user's path. It should come at once, so no remote store is searched."""
        wanted = paths.resolve(self._nodes.root, path) or path
        if self._nodes.is_at_hand:
            return NodeNotFoundError(wanted, self.for_reference(wanted))
        already_read = self._nodes.hierarchy.named(paths.basename(wanted).casefold())
        return NodeNotFoundError(wanted, self._ranked(wanted, already_read))

    def _ranked(self, path: str, namesakes: list[str]) -> list[str]:
        def unlikeness(other: str) -> float:
            return -difflib.SequenceMatcher(None, path, other).ratio()

        elsewhere = sorted(namesakes[:_NAMESAKES_COMPARED], key=unlikeness)
        group = next(filter(self._nodes.hierarchy.find, paths.ancestors(path)), "/")
        missing, _, rest = path[len(group) :].lstrip("/").partition("/")
        respelt = self._respelt(group, missing, rest)
        # If a group on the way is missing, that is likely misspelt. If only the last name is, the
        # node is more likely in another group.
        ranked = [*respelt, *elsewhere] if rest else [*elsewhere[:2], *respelt]
        return [match for match in dict.fromkeys(ranked) if match != path][:_MATCHES]

    def _respelt(self, group: str, missing: str, rest: str) -> list[str]:
        """The children of `group` that are spelt like `missing`, with `rest` if they hold it."""
        children = self._listing.children(group)[:_NODES_SEARCHED]
        by_name = {child.name.casefold(): child.path for child in children}
        found = []
        for name in difflib.get_close_matches(missing.casefold(), by_name, _MATCHES, cutoff=0.66):
            whole = f"{by_name[name]}/{rest}"
            found.append(whole if rest and self._nodes.hierarchy.find(whole) else by_name[name])
        return found

    def _namesakes(self, path: str) -> list[str]:
        name, hierarchy = paths.basename(path).casefold(), self._nodes.hierarchy
        if "/" in hierarchy.consolidated:
            return hierarchy.named(name)  # Every node was read when the store was opened.
        return self._shallowest_by_name.get(name, [])

    @lazy
    def _shallowest_by_name(self) -> dict[str, list[str]]:
        most = _REMOTE_NODES_SEARCHED if self._nodes.source.remote else _NODES_SEARCHED
        by_name = defaultdict(list)
        for path in sorted(self._listing.shallowest("/", most, anywhere=True)):
            by_name[paths.basename(path).casefold()].append(path)
        return by_name
