"""Suggesting paths for one that reaches no node."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from geozarr_explore.catalog.listing import Listing
from geozarr_explore.catalog.nodes import Nodes
from geozarr_explore.model import paths
from geozarr_explore.model.errors import LimitError, NodeNotFoundError, StoreError
from geozarr_explore.model.lazy import lazy

_MATCHES = 3
_NODES_SEARCHED = 5000
_REMOTE_GROUPS_TRIED = 32
_NAMESAKES_COMPARED = 50


class NearMatches:
    """Finds paths that are spelt like a wrong one, or that end in the same name."""

    def __init__(self, nodes: Nodes, listing: Listing) -> None:
        self._nodes, self._listing = nodes, listing

    def for_reference(self, path: str) -> list[str]:
        """These go into findings, so they may not depend on what happens to have been read."""
        return self._matches(path, self._namesakes)

    def not_found(self, path: str) -> NodeNotFoundError:
        """The error for a user's path. It should come at once, so no remote store is searched."""
        wanted = paths.resolve(self._nodes.root, path) or path
        namesakes = self._namesakes if self._nodes.is_at_hand else self._namesakes_already_read
        return NodeNotFoundError(wanted, self._matches(wanted, namesakes))

    def _matches(self, path: str, namesakes: Callable[[str], list[str]]) -> list[str]:
        try:
            return self._ranked(path, namesakes(path))
        except (StoreError, LimitError):
            return []  # A suggestion is not worth failing for.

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
        """The nodes elsewhere that have the name in which `path` ends."""
        if "/" in self._nodes.hierarchy.consolidated:
            return self._namesakes_already_read(path)  # That is all of them.
        if self._nodes.source.remote:
            return self._namesakes_nearby(path)
        return self._shallowest_by_name.get(paths.basename(path).casefold(), [])

    def _namesakes_already_read(self, path: str) -> list[str]:
        return self._nodes.hierarchy.named(paths.basename(path).casefold())

    def _namesakes_nearby(self, path: str) -> list[str]:
        """In the groups above `path` and their subgroups. Each of those is a request."""
        hierarchy, groups = self._nodes.hierarchy, []
        for above in filter(hierarchy.find, paths.ancestors(path)):
            children = self._listing.children(above)
            groups += [above, *(child.path for child in children if child.kind == "group")]
        nearest = list(dict.fromkeys(groups))[:_REMOTE_GROUPS_TRIED]
        guesses = [paths.child(group, paths.basename(path)) for group in nearest]
        hierarchy.fetch(guesses)
        return list(filter(hierarchy.known, guesses))

    @lazy
    def _shallowest_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        with suppress(StoreError, LimitError):
            for path in sorted(self._listing.shallowest("/", _NODES_SEARCHED)):
                by_name[paths.basename(path).casefold()].append(path)
        return by_name
