"""Resolving links to references, and the findings that come of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from geozarr_explore.catalog.external import OtherStores
from geozarr_explore.conventions.cf import GRID_MAPPING_KEYS
from geozarr_explore.conventions.facts import Claim, Link
from geozarr_explore.conventions.ref import as_link, links_within
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import CancelledError, Error
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.job import current_job
from geozarr_explore.model.reference import Reference
from geozarr_explore.model.text import quote, redact

if TYPE_CHECKING:
    from geozarr_explore.catalog.catalog import Catalog
    from geozarr_explore.catalog.variable import Variable

_FROM_NODE = "relative to the node, as the specification says"
_FROM_GROUP = "relative to the node's group"
_SECONDARY = ("bounds", "coordinates", "grid_mapping", "cell_measures", "formula_terms")


@dataclass(frozen=True)
class Resolution:
    link: Link
    reference: Reference
    finding: Finding | None = None


class References:
    """The references of one catalog. Each is resolved once, on its own."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._resolved: dict[str, list[Resolution]] = {}
        self._located: dict[Link, Resolution] = {}
        self._incoming: dict[str, dict[Reference, None]] = {}
        self.other_stores = OtherStores(catalog)

    def close(self) -> None:
        self.other_stores.close()

    def of(self, document: Document) -> list[Resolution]:
        """The references that a node holds."""
        if document.path not in self._resolved:
            links = self._catalog.facts(document).links
            self._catalog.hierarchy.fetch(
                path for link in links for path, _ in self._candidates(link)[:2] if path
            )
            found = [self.resolve(link) for link in links]
            if document.kind == "array":
                found += self._inherited_coordinates(self._catalog.variable(document.path))
            for resolution in found:
                reference = resolution.reference
                if reference.target is not None and reference.uri is None:
                    self._incoming.setdefault(reference.target, {})[reference] = None
            self._resolved[document.path] = found
        return self._resolved[document.path]

    def to(self, path: str) -> list[Reference]:
        """The references that reach a node, from anywhere under the root."""
        documents = list(self._catalog.walk())
        job = current_job()
        for done, document in enumerate(documents):
            if document.path not in self._resolved:
                job.report("Resolving references", done, len(documents))
                self.of(document)
        return self.known_to(path)

    def known_to(self, path: str) -> list[Reference]:
        found = list(self._incoming.get(path, ()))
        return sorted(found, key=lambda reference: (reference.source, reference.attribute))

    def role(self, document: Document, in_group: bool = False) -> str:
        """``"data"``, or what kind of secondary array this is, by the references resolved so far.

        With `in_group`, only those of the array's own group count. Once they are resolved, the
        answer does not depend on what else has been looked at.
        """
        if any(key in document.attrs for key in GRID_MAPPING_KEYS) and len(document.shape) < 2:
            return "grid_mapping"
        if self._catalog.variable(document.path).is_dimension_coordinate:
            return "coordinates"
        group = paths.parent(document.path)
        incoming = list(self._incoming.get(document.path, ()))
        roles = {
            r.role for r in incoming if not in_group or group in (r.source, paths.parent(r.source))
        }
        if len(document.shape) > 1:
            # Sea level and surface pressure are terms of a formula, but results in their own right.
            roles.discard("formula_terms")
        if document.name.endswith(("_bnds", "_bounds")):
            return "bounds"
        if (
            roles == {"coordinates"}
            and not document.shape
            and document.name in ("spatial_ref", "crs")
        ):
            return "grid_mapping"
        return next((role for role in _SECONDARY if role in roles), "data")

    def resolve(self, link: Link) -> Resolution:
        found = self._locate(link)
        if link.pointer is None or found.reference.status != "resolved" or link.uri:
            return found
        chain = self._runaway_chain(link)
        if chain is None:
            return found
        if chain[-1] in chain[:-1]:
            route = " → ".join(step.holder for step in chain[:8])
            finding = _finding(
                link,
                "ref-cycle",
                "error",
                f"never reaches a value: {route}",
                "Point one of them at the value itself.",
            )
            return Resolution(link, replace(found.reference, status="cyclic"), finding)
        limit = self._catalog.limits.reference_chain
        what = f"leads through more than {limit} other references"
        fix = "Shorten the chain, or raise gx.Limits(reference_chain=...)."
        reference = replace(found.reference, status="broken", target=None)
        return Resolution(link, reference, _finding(link, "ref-broken", "error", what, fix))

    def follow(self, link: Link) -> Claim | None:
        """The JSON that a link points to, through any further links; None if there is none."""
        for _ in range(int(self._catalog.limits.reference_chain) + 1):
            reference = self._locate(link).reference
            if reference.status != "resolved" or link.pointer is None or link.uri:
                return None
            claim = self._pointed_at(link, reference)
            following = _as_link(claim)
            if following is None:
                return claim
            link = following
        return None

    def array(self, link: Link) -> Variable | None:
        """The array that a link reaches, in this store or one that may be followed."""
        if link.pointer is not None and link.uri is None:
            reference = self.resolve(link).reference
            if reference.status != "resolved":
                return None
            following = _as_link(self._pointed_at(link, reference))
            return following and self.array(following)
        reference = self._locate(link).reference
        if reference.status != "resolved" or reference.target is None:
            return None
        catalog = self.other_stores.open(link.uri) if link.uri else self._catalog
        is_array = catalog.document(reference.target).kind == "array"
        return catalog.variable(reference.target) if is_array else None

    def _pointed_at(self, link: Link, reference: Reference) -> Claim:
        document = self._catalog.document(str(reference.target))
        pointer = link.pointer or ""
        return Claim(paths.follow_pointer(document.metadata, pointer), document.path, pointer)

    def _runaway_chain(self, start: Link) -> list[Link] | None:
        """A run of links, each inside what the one before points to, that loops or is too long."""
        chain, pending, sound = [start], [self._links_behind(start)], set[Link]()
        while chain:
            link = next(pending[-1], None)
            if link is None:
                sound.add(chain.pop())
                pending.pop()
            elif link in chain or len(chain) >= self._catalog.limits.reference_chain:
                return [*chain, link]
            elif link not in sound:
                chain.append(link)
                pending.append(self._links_behind(link))
        return None

    def _links_behind(self, link: Link) -> Iterator[Link]:
        reference = self._locate(link).reference
        if reference.status == "resolved":
            claim = self._pointed_at(link, reference)
            inner = links_within(claim.value, claim.path, claim.attribute)
            yield from (found for found in inner if found.pointer is not None and not found.uri)

    def _locate(self, link: Link) -> Resolution:
        if link not in self._located:
            self._located[link] = self._search(link)
        return self._located[link]

    def _candidates(self, link: Link) -> list[tuple[str | None, str]]:
        """Where a link may lead, in order of precedence, each with its rule."""
        if link.problem or link.uri:
            return []
        if link.style == "layout":
            text = link.text.removeprefix("/")
            own = [(paths.resolve(link.holder, text), "relative to the pyramid's group")]
            return own + [(paths.resolve("/", text), "absolute")] * link.text.startswith("/")
        if link.text.startswith("/"):
            return [(paths.resolve("/", link.text), "absolute")]
        group = paths.parent(link.holder)
        if link.style == "ref":
            own = [(paths.resolve(link.holder, link.text), _FROM_NODE)]
            return own + [(paths.resolve(group, link.text), _FROM_GROUP)] * (link.holder != "/")
        if self._catalog.document(link.holder).kind != "array":
            group = link.holder
        if "/" in link.text:
            return [(paths.resolve(group, link.text), _FROM_GROUP)]
        above = [
            (paths.resolve(a, link.text), f"by proximity, in {a}") for a in paths.ancestors(group)
        ]
        return [(paths.resolve(group, link.text), "in the same group"), *above]

    def _search(self, link: Link) -> Resolution:
        uri = link.uri and redact(link.uri)
        blank = Reference(
            link.holder, link.attribute, link.text, None, "broken", link.role, "", link.pointer, uri
        )
        if link.problem:
            fix = 'Write {"ref": {"node": "../name"}}.'
            return Resolution(
                link,
                blank,
                _finding(link, "ref-broken", "error", f"is malformed: {link.problem}", fix),
            )
        if link.uri:
            return self._external(link, blank)
        candidates = self._candidates(link)
        hits = []
        for path, rule in candidates:
            document = self._catalog.find(path)
            if document is not None and _holds(document, link):
                hits.append(replace(blank, target=path, status="resolved", rule=rule))
                if link.style != "ref":
                    break
        if not hits:
            return self._broken(link, blank, [path for path, _ in candidates if path])
        return Resolution(link, hits[0], _rule_finding(link, hits))

    def _external(self, link: Link, blank: Reference) -> Resolution:
        reference = replace(blank, status="external", rule="in another store")
        what, fix = f"leads to another store, {blank.uri}", "To check it, use follow_external=True."
        if not self._catalog.opening.follow_external:
            return Resolution(link, reference, _finding(link, "ref-external", "info", what, fix))
        try:
            other = self.other_stores.open(str(link.uri))
            document = other.document(link.text.lstrip("/"))
            paths.follow_pointer(document.metadata, link.pointer or "")
        except CancelledError:
            raise
        except (Error, KeyError) as error:
            cause = str(error) if isinstance(error, Error) else f"It has nothing at {link.pointer}."
            what = f"{what}, and does not resolve there. {cause.rstrip('.')}"
            finding = _finding(link, "ref-broken", "error", what, "Correct the uri or the node.")
            return Resolution(link, blank, finding)
        reference = replace(reference, status="resolved", target=document.path)
        return Resolution(
            link,
            reference,
            _finding(link, "ref-external", "info", what, "Keep that store available."),
        )

    def _broken(self, link: Link, blank: Reference, tried: list[str]) -> Resolution:
        scopes = [link.holder, *paths.ancestors(link.holder)]
        known = filter(None, map(self._catalog.hierarchy.known, scopes))
        if link.style == "cf" and any(
            link.text in str(d.attrs.get("external_variables", "")).split() for d in known
        ):
            reference = replace(blank, status="external", rule="listed in external_variables")
            what, fix = "is in another file, as external_variables says", "Nothing need change."
            return Resolution(link, reference, _finding(link, "ref-external", "info", what, fix))
        present = [path for path in tried if self._catalog.find(path)]
        matches = (
            tuple(m for m in self._catalog.near_matches(tried[0]) if m != link.holder)
            if tried and not present
            else ()
        )
        if present and link.pointer is not None:
            what = f"reaches {present[0]}, which has nothing at {quote(link.pointer)}"
            fix = 'Correct "attribute". It is a JSON pointer such as "/attributes/crs".'
        else:
            what = f"reaches no array: there is none at {' or '.join(tried[:2])}"
            what = what if link.style == "cf" else what.replace("no array", "no node")
            what = what if tried else "climbs out of the store"
            fix = (
                f"Did you mean {' or '.join(matches)}?" if matches else "Correct it, or remove it."
            )
        code = "level-missing" if link.role == "level" else "ref-broken"
        return Resolution(
            link, replace(blank, matches=matches), _finding(link, code, "error", what, fix)
        )

    def _inherited_coordinates(self, variable: Variable) -> Iterator[Resolution]:
        for dim, array in variable.dimension_arrays.items():
            group = paths.parent(array.path)
            if group != paths.parent(variable.path):
                key = (
                    "/dimension_names"
                    if variable.document.zarr_format == 3
                    else "/attributes/_ARRAY_DIMENSIONS"
                )
                link = Link(
                    variable.path, f"{key}/{variable.dims.index(dim)}", dim, "coordinates", "cf"
                )
                rule = f"dimension coordinate by proximity, in {group}"
                yield Resolution(
                    link,
                    Reference(
                        link.holder, link.attribute, dim, array.path, "resolved", link.role, rule
                    ),
                )


def _as_link(claim: Claim) -> Link | None:
    return as_link(claim.value, claim.path, claim.attribute)


def _holds(document: Document, link: Link) -> bool:
    if link.style == "cf":
        return document.kind != "group"
    try:
        paths.follow_pointer(document.metadata, link.pointer or "")
    except KeyError:
        return False
    return True


def _finding(link: Link, code: str, severity: Severity, what: str, fix: str) -> Finding:
    where = Claim(None, link.holder, link.attribute).where
    message = f"The reference {quote(link.text)} in {where} {what}."
    return Finding(code, severity, link.holder, message, fix, link.attribute)


def _rule_finding(link: Link, hits: list[Reference]) -> Finding | None:
    target = hits[0].target
    if len(hits) > 1 and hits[1].target != target:
        what = (
            f"means {target} by the specification, but {hits[1].target} to readers that start "
            "from the parent group"
        )
        # A path of dots alone resolves both ways in any store.
        severity: Severity = "warning" if link.text.strip("./") else "info"
        return _finding(link, "ref-ambiguous", severity, what, f'Write "node": {quote(target)}.')
    if link.style == "ref" and hits[0].rule == _FROM_GROUP:
        what = (
            f"reaches {target} only from the parent group; the specification starts from the node "
            "itself"
        )
        return _finding(
            link,
            "ref-base-fallback",
            "info",
            what,
            f'Write "node": {quote("../" + link.text, 200)}.',
        )
    return None
