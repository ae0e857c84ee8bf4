"""Which node of the same store a link reaches. `references.py` says so in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from geozarr_explore.conventions.facts import Claim, Link
from geozarr_explore.conventions.ref import as_link, links_within
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.storage.hierarchy import Hierarchy

FROM_GROUP = "relative to the node's group"


class Candidate(NamedTuple):
    """Where a path rule leads; `path` is None if that is out of the store."""

    path: str | None
    rule: str


class Target(NamedTuple):
    """A node that a link reaches, and the path rule that led there."""

    document: Document
    rule: str


class Links:
    """Follows the links of one store. Each is looked up once, and whatever the others do."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._longest_chain = hierarchy.source.limits.reference_chain
        self._targets: dict[Link, list[Target]] = {}

    def candidates(self, link: Link) -> list[Candidate]:
        """Where a link may lead, in order of precedence."""
        if link.problem or link.uri:
            return []
        if link.style == "layout":
            return _by_layout_rules(link)
        if link.text.startswith("/"):
            return [Candidate(paths.resolve("/", link.text), "absolute")]
        if link.style == "ref":
            return _by_ref_rules(link)
        holder = self._hierarchy.find(link.holder)
        is_array = holder is not None and holder.kind == "array"
        return _by_cf_rules(link.text, paths.parent(link.holder) if is_array else link.holder)

    def prefetch(self, links: Iterable[Link]) -> None:
        """Read the likeliest targets of many links in one round trip."""
        likeliest = (candidate for link in links for candidate in self.candidates(link)[:2])
        self._hierarchy.fetch(candidate.path for candidate in likeliest if candidate.path)

    def targets(self, link: Link) -> list[Target]:
        """The node that a link reaches, then any that the other path rule of ``ref`` reaches."""
        if link not in self._targets:
            self._targets[link] = list(self._search(link))
        return self._targets[link]

    def target(self, link: Link) -> Document | None:
        """The node that a link reaches."""
        targets = self.targets(link)
        return targets[0].document if targets else None

    def pointed_at(self, link: Link) -> Claim | None:
        """The JSON that a link's pointer names, which may be another link."""
        target = self.target(link)
        if target is None or link.pointer is None:
            return None
        return Claim(paths.follow_pointer(target.metadata, link.pointer), target.path, link.pointer)

    def follow(self, link: Link) -> Claim | None:
        """The JSON that a link points to, through any further links; None if there is none."""
        for _ in range(int(self._longest_chain) + 1):
            claim = self.pointed_at(link)
            if claim is None:
                return None
            following = as_link(claim.value, claim.path, claim.attribute)
            if following is None:
                return claim
            link = following
        return None

    def runaway_chain(self, start: Link) -> list[Link] | None:
        """A run of links, each inside what the one before points to, that loops or is too long."""
        chain, untried = [start], [self._links_behind(start)]
        sound: set[Link] = set()
        while chain:
            link = next(untried[-1], None)
            if link is None:
                sound.add(chain.pop())
                untried.pop()
            elif link in chain or len(chain) >= self._longest_chain:
                return [*chain, link]
            elif link not in sound:
                chain.append(link)
                untried.append(self._links_behind(link))
        return None

    def _links_behind(self, link: Link) -> Iterator[Link]:
        claim = self.pointed_at(link)
        if claim is not None:
            inner = links_within(claim.value, claim.path, claim.attribute)
            yield from (found for found in inner if found.pointer is not None and not found.uri)

    def _search(self, link: Link) -> Iterator[Target]:
        for path, rule in self.candidates(link):
            document = None if path is None else self._hierarchy.find(path)
            if document is None or not satisfies(document, link):
                continue
            yield Target(document, rule)
            # Only for a ref do readers disagree on the rule, so only there do later ones matter.
            if link.style != "ref":
                return


def satisfies(document: Document, link: Link) -> bool:
    """Whether a node has what a link asks for: CF names arrays, and a pointer must lead to JSON."""
    if link.style == "cf":
        return document.kind != "group"
    try:
        paths.follow_pointer(document.metadata, link.pointer or "")
    except KeyError:
        return False
    return True


def _by_layout_rules(link: Link) -> list[Candidate]:
    # A level lies in its pyramid's group, even where the writer put a slash before its name.
    text = link.text.removeprefix("/")
    candidates = [Candidate(paths.resolve(link.holder, text), "relative to the pyramid's group")]
    if link.text.startswith("/"):
        candidates.append(Candidate(paths.resolve("/", text), "absolute"))
    return candidates


def _by_ref_rules(link: Link) -> list[Candidate]:
    rule = "relative to the node, as the specification says"
    candidates = [Candidate(paths.resolve(link.holder, link.text), rule)]
    # Many writers start from the parent group instead, and some stores do both.
    if link.holder != "/":
        group = paths.parent(link.holder)
        candidates.append(Candidate(paths.resolve(group, link.text), FROM_GROUP))
    return candidates


def _by_cf_rules(text: str, group: str) -> list[Candidate]:
    """CF 2.7: a path starts from the group, and a bare name is sought there and then above."""
    if "/" in text:
        return [Candidate(paths.resolve(group, text), FROM_GROUP)]
    candidates = [Candidate(paths.resolve(group, text), "in the same group")]
    for above in paths.ancestors(group):
        candidates.append(Candidate(paths.resolve(above, text), f"by proximity, in {above}"))
    return candidates
