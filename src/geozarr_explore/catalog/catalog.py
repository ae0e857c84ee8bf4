"""An open store: its nodes, and what is known about each."""

from __future__ import annotations

import difflib
import uuid
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from geozarr_explore.catalog.pyramids import Pyramids
from geozarr_explore.catalog.references import References
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.conventions.convention import NodeFacts
from geozarr_explore.conventions.registry import read_facts
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import NodeNotFoundError, StoreError
from geozarr_explore.model.job import current_job
from geozarr_explore.model.limits import Limits
from geozarr_explore.storage.hierarchy import too_deep, too_many_nodes
from geozarr_explore.storage.location import Location
from geozarr_explore.storage.opening import open_hierarchy

_MATCH_CANDIDATES = 5000


@dataclass(frozen=True)
class Opening:
    """The arguments that open a store, with which another process can open it too."""

    location: Location = field(compare=False)
    paths: tuple[str, ...] = ()
    consolidated: bool = True
    follow_external: bool = False
    limits: Limits = field(default_factory=Limits)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


class Catalog:
    """Paths are absolute in the enclosing store; `root` is the node that was opened."""

    def __init__(self, opening: Opening) -> None:
        self.opening, self.limits = opening, opening.limits
        self.hierarchy = open_hierarchy(opening.location, opening.limits, opening.consolidated)
        self.source = self.hierarchy.source
        self.root = self.source.location.node
        self.references = References(self)
        self.pyramids = Pyramids(self)
        self._facts: dict[str, NodeFacts] = {}
        self._variables: dict[str, Variable] = {}
        self._is_surveyed = False
        self._guessed: set[str] = set()
        named = (paths.resolve(self.root, path.lstrip("/")) for path in opening.paths)
        self.hierarchy.fetch(filter(None, named), live=True)
        _open_catalogs[opening.token] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.opening,)

    def __dask_tokenize__(self) -> str:
        return self.opening.token

    @property
    def label(self) -> str:
        location = self.source.location
        return location.label + self.root.rstrip("/")

    def close(self) -> None:
        _open_catalogs.pop(self.opening.token, None)
        self.references.close()
        self.source.close()

    def find(self, path: str | None) -> Document | None:
        return None if path is None else self.hierarchy.find(path)

    def document(self, path: str) -> Document:
        """The node at a path that a user gave: absolute, or relative to `root`."""
        if not isinstance(path, str):
            raise NodeNotFoundError(repr(path))
        if known := self.hierarchy.known(path):
            return known
        wanted = paths.resolve(self.root, path)
        found = self.find(wanted) or self.find(paths.resolve(self.root, path.lstrip("/")))
        if found is None:
            raise NodeNotFoundError(wanted or path, self.near_matches(wanted or path))
        return found

    def facts(self, document: Document) -> NodeFacts:
        facts = self._facts.get(document.path)
        if facts is None:
            facts = self._facts[document.path] = read_facts(document, self.references.follow)
        return facts

    def variable(self, path: str) -> Variable:
        if path not in self._variables:
            document = self.document(path)
            if document.kind != "array":
                cause = "".join(f" {finding.message}" for finding in document.findings[:1])
                raise StoreError(f"{path} is not an array.{cause or ' Name one inside it.'}")
            self._variables.setdefault(path, Variable(self, document))
        return self._variables[path]

    def children(self, path: str) -> list[Document]:
        document = self.hierarchy.known(path)
        if document is None or document.kind == "array":
            return []
        self.hierarchy.list_groups([path])
        if path in self.hierarchy.unlistable and path not in self._guessed:
            self._guessed.add(path)
            self._guess_children(document)
        return self.hierarchy.children(path)

    def arrays(self, path: str) -> list[Variable]:
        return [self.variable(child.path) for child in self.children(path) if child.kind == "array"]

    def walk(self, top: str | None = None) -> Iterator[Document]:
        """Depth first. The nodes are read breadth first, a whole depth at a time."""
        first = self.document(top or self.root)
        yield first
        groups, total = [first.path] if first.kind != "array" else [], 1
        while groups:
            self.hierarchy.list_groups(groups)
            found = [child for group in groups for child in self.children(group)]
            total += len(found)
            if total > self.limits.nodes:
                raise too_many_nodes(first.path, self.limits.nodes)
            if found and found[0].path.count("/") > self.limits.tree_depth:
                raise too_deep(found[0].path, self.limits.tree_depth)
            current_job().report("Finding nodes", total)
            groups = [child.path for child in found if child.kind != "array"]
        yield from self.known_below(first.path)

    def known_below(self, path: str) -> Iterator[Document]:
        """The nodes under `path` that have been read, depth first. This makes no request."""
        stack = self.hierarchy.children(path)[::-1]
        while stack:
            yield (document := stack.pop())
            if document.kind != "array":
                stack += reversed(self.hierarchy.children(document.path))

    def shallowest(self, top: str, limit: int, anywhere: bool = False) -> set[str]:
        """The paths of up to `limit` nodes, breadth first. Unless `anywhere`, a remote store is
        listed no further than the children of `top`, so that this stays quick."""
        found, groups = {top}, deque([top])
        while groups and len(found) < limit:
            if anywhere and not self.hierarchy.is_listed(groups[0]):
                self.hierarchy.list_groups(islice(groups, 32))
            group = groups.popleft()
            if group == top or not self.source.remote or self.hierarchy.is_listed(group):
                children = self.children(group)[: limit - len(found)]
                found.update(child.path for child in children)
                groups += (child.path for child in children if child.kind != "array")
        return found

    def is_cheap_to_walk(self, most: int) -> bool:
        """Whether the store has at most `most` nodes, and finding them waits on no network."""
        is_at_hand = not self.source.remote or self.root in self.hierarchy.consolidated
        return is_at_hand and len(self.shallowest(self.root, most + 1)) <= most

    def search(self, text: str) -> list[Document]:
        """Nodes that hold every word in their name, path or attributes; the best first."""
        words = text.casefold().split()
        ranked: tuple[list[Document], ...] = ([], [], [], [])
        job = current_job()
        for document in self.walk():
            job.check()
            name = (document.path if "/" in text else document.name).casefold()
            if all(word in name for word in words):
                ranked[[name] != words].append(document)
            elif attrs := document.attrs:
                titles = f"{name} {attrs.get('long_name', '')} {attrs.get('standard_name', '')}"
                for rank, content in enumerate((titles, f"{name} {attrs}"), 2):
                    if all(word in content.casefold() for word in words):
                        ranked[rank].append(document)
                        break
        return [document for documents in ranked for document in documents]

    def near_matches(self, path: str) -> Sequence[str]:
        """Paths like `path`: beside where it would be, or of the same name elsewhere.

        Of a remote store, only the nodes already read are searched.
        """
        group = next((a for a in paths.ancestors(path) if self.hierarchy.known(a)), "/")
        nearby = self.children(group)[:_MATCH_CANDIDATES]
        if not self.source.remote and not self._is_surveyed:
            self.shallowest("/", _MATCH_CANDIDATES)
            self._is_surveyed = True
        name = paths.basename(path).casefold()
        missing, _, rest = path[len(group) :].lstrip("/").partition("/")
        names = {child.name.casefold(): child.path for child in nearby}
        close = [names[n] for n in difflib.get_close_matches(missing.casefold(), names, 3, 0.66)]
        close = [f"{p}/{rest}" if rest and self.find(f"{p}/{rest}") else p for p in close]
        elsewhere = self.hierarchy.named(name)[:50]
        elsewhere.sort(key=lambda other: -difflib.SequenceMatcher(None, path, other).ratio())
        ordered = [*close, *elsewhere] if rest else [*elsewhere[:2], *close]
        return [match for match in dict.fromkeys(ordered) if match != path][:3]

    def _guess_children(self, group: Document) -> None:
        """Where the host cannot list, look for what layouts, references and siblings name."""
        self.references.of(group)
        pyramid = self.pyramids.containing(group.path)
        if pyramid is not None:
            levels = [member.path for member in pyramid.members]
            names = {child.name for level in levels for child in self.hierarchy.children(level)}
            if group.path in levels:
                below = (name for name in names if paths.child(pyramid.path, name) not in levels)
                self.hierarchy.fetch(paths.child(group.path, name) for name in sorted(below))
        for child in self.hierarchy.children(group.path):
            if child.kind == "array":
                self.references.of(child)


_open_catalogs: weakref.WeakValueDictionary[str, Catalog] = weakref.WeakValueDictionary()
_worker_catalog = lru_cache(maxsize=4)(Catalog)


def _reopen(opening: Opening) -> Catalog:
    """Unpickling gives the same catalog in this process, and one for all tasks in another."""
    return _open_catalogs.get(opening.token) or _worker_catalog(opening)
