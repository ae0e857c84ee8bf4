"""Pyramids: their levels, which arrays are the same variable, and how levels relate."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from affine import Affine

from geozarr_explore.conventions.facts import Claim, LevelClaim, Link
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.grid import Level, Pyramid
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.text import natural_order

if TYPE_CHECKING:
    from geozarr_explore.catalog.catalog import Catalog
    from geozarr_explore.catalog.dimensions import Plane
    from geozarr_explore.catalog.variable import Variable


@dataclass(frozen=True, eq=False)
class Member:
    """A level that exists."""

    level: LevelClaim
    document: Document

    @property
    def path(self) -> str:
        return self.document.path


@dataclass(frozen=True)
class Relation:
    """`transform` takes this level's pixels to those of `source`."""

    source: Variable
    transform: Affine
    is_declared: bool
    source_text: str


class Pyramids:
    """Finds the pyramids of one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._declared: dict[str, Layers | None] = {}

    def declared_by(self, path: str) -> Layers | None:
        if path not in self._declared:
            document = self._catalog.document(path)
            levels = self._catalog.facts(document).levels if document.kind == "group" else []
            if path == "/" and not document.metadata:
                names = (child.name for child in self._catalog.hierarchy.children(path))
                xcube = [name for name in names if re.fullmatch(r"\d+\.zarr", name)]
                links = (Link(path, "", name, "level", "layout") for name in xcube)
                levels = [LevelClaim(link, covers_base=True) for link in links]
            self._declared[path] = Layers(self._catalog, path, levels) if levels else None
        return self._declared[path]

    def containing(self, path: str) -> Layers | None:
        """The pyramid that a node declares, or in one of whose levels it lies."""
        for group in (path, *paths.ancestors(path)):
            layers = self.declared_by(group)
            if layers is not None and (group == path or layers.member_holding(path)):
                return layers
        return None

    def rung(self, variable: Variable) -> Rung | None:
        layers = self.containing(variable.path) if len(variable.shape) > 1 else None
        member = layers and layers.member_holding(variable.path)
        return Rung(layers, member, variable) if layers and member else None


class Layers:
    """The levels of one pyramid."""

    def __init__(self, catalog: Catalog, path: str, levels: list[LevelClaim]) -> None:
        self._catalog, self.path = catalog, path
        catalog.references.of(catalog.document(path))
        self._members: dict[str, Member] = {}
        for level in levels:
            if document := catalog.find(self._target(level.asset)):
                self._members.setdefault(document.path, Member(level, document))
        self.members = list(self._members.values())
        self.findings: list[Finding] = []
        self.sources: dict[Member, Member] = {}
        for member in self.members:
            self._link(member)
        names = Counter(m.document.name for m in self.members if m.document.kind == "array")
        # "0/red", "1/red", "0/nir", "1/nir" are two variables; "0", "1", "2" are one.
        self._is_by_name = len(names) > 1 and min(names.values()) > 1

    def _target(self, link: Link) -> str | None:
        return self._catalog.references.resolve(link).reference.target

    def _link(self, member: Member) -> None:
        link = member.level.derived_from
        source = link and self._members.get(self._target(link) or "")
        step = source
        while step and step is not member:
            step = self.sources.get(step)
        if link and step:
            where = Claim(None, self.path, link.attribute).where
            message = f"{where} makes the level {member.path} derive from itself."
            fix = "Remove derived_from from the base level."
            self.findings.append(
                Finding("ref-cycle", "error", self.path, message, fix, link.attribute)
            )
        elif source:
            self.sources[member] = source

    def member_holding(self, path: str) -> Member | None:
        for depth, above in enumerate((path, *paths.ancestors(path))):
            if member := self._members.get(above):
                # A level that is the pyramid's own group holds only its arrays, not its subgroups.
                is_array = self._catalog.document(path).kind == "array"
                return member if above != self.path or depth <= is_array else None
        return None

    def counterpart(self, variable: Variable, own: Member, other: Member) -> str | None:
        """Where the level `other` would hold the same variable."""
        if other is own:
            return variable.path
        if other.document.kind == "array":
            is_same = own.document.kind == "array" and not self._is_by_name
            return other.path if is_same or other.document.name == variable.name else None
        inside = variable.path[len(own.path) :].lstrip("/") or variable.name
        return paths.child(other.path, inside)

    def rasters(self, member: Member) -> list[Variable]:
        """The arrays of a level that can be drawn, the largest first."""
        catalog = self._catalog
        if member.document.kind == "array":
            arrays = [catalog.variable(member.path)]
        else:
            arrays = catalog.arrays(member.path)
        for array in arrays:
            catalog.references.of(array.document)
        drawn = [
            a
            for a in arrays
            if a.plane
            and 0 not in a.shape
            and catalog.references.role(a.document, in_group=True) == "data"
        ]
        return sorted(drawn, key=lambda a: (not (a.plane and a.plane.is_spatial), -_cells(a)))

    @lazy
    def by_size(self) -> list[tuple[Member, Variable | None]]:
        """Each level with an array that stands for it, those with the most cells first."""
        groups = [member.path for member in self.members if member.document.kind != "array"]
        self._catalog.hierarchy.list_groups(groups)
        pairs = [(member, next(iter(self.rasters(member)), None)) for member in self.members]
        return sorted(pairs, key=lambda pair: -_cells(pair[1]) if pair[1] else 0)

    @lazy
    def pyramid(self) -> Pyramid:
        pairs = self.by_size
        arrays = finest_first([array for _, array in pairs if array])
        members = {array: member for member, array in pairs}
        levels = [
            Level(
                members[array].path,
                array.placement and array.placement.grid,
                members[array].level.resampling,
            )
            for array in arrays
        ]
        levels += [Level(m.path, None, m.level.resampling) for m, array in pairs if array is None]
        names = {
            array.rung.base.name if array.rung else array.name
            for member in self.members
            for array in self.rasters(member)
        }
        return Pyramid(self.path, tuple(levels), tuple(sorted(names, key=natural_order)))


def _cells(variable: Variable) -> int:
    return math.prod(variable.plane.shape) if variable.plane else 0


def finest_first(arrays: list[Variable]) -> list[Variable]:
    """By cell size. Where only some levels are placed, sizes do not compare, so by cell count."""
    placements = [array.placement for array in arrays]
    if len({p and p.is_placed for p in placements}) > 1:
        return sorted(arrays, key=_cells, reverse=True)
    return sorted(
        arrays, key=lambda a: (math.prod(a.placement.cell_size) if a.placement else 0, -_cells(a))
    )


class Rung:
    """One array's place in a pyramid."""

    def __init__(self, pyramid: Layers, member: Member, variable: Variable) -> None:
        self.pyramid, self.member, self._variable = pyramid, member, variable

    @lazy
    def counterparts(self) -> dict[Member, Variable]:
        """The same variable at each level that holds it, the largest first."""
        variable, catalog = self._variable, self._variable.catalog
        wanted = {
            m: self.pyramid.counterpart(variable, self.member, m) for m in self.pyramid.members
        }
        catalog.hierarchy.fetch(filter(None, wanted.values()))
        found = [
            (member, catalog.variable(document.path))
            for member, path in wanted.items()
            if (document := catalog.find(path)) and len(document.shape) == len(variable.shape)
            if 0 not in document.shape or document is variable.document
        ]
        return dict(sorted(found, key=lambda pair: -math.prod(pair[1].shape)))

    @lazy
    def base(self) -> Variable:
        """The original of this variable: the largest that is derived from no other."""
        found = self.counterparts
        originals = (
            a for member, a in found.items() if self.pyramid.sources.get(member) not in found
        )
        return next(originals)

    @property
    def is_base_level(self) -> bool:
        return self.member not in self.pyramid.sources and self.base is self._variable

    @lazy
    def relation(self) -> Relation | None:
        plane, level = self._variable.plane, self.member.level
        member = self.pyramid.sources.get(self.member)
        source: Variable | None = None
        if member is not None:
            source = self.counterparts.get(member) or next(iter(self.pyramid.rasters(member)), None)
        elif self.base is not self._variable:
            originals = (a for m, a in self.counterparts.items() if m not in self.pyramid.sources)
            source = next(originals)
        if source is None or source is self._variable or source.plane is None or plane is None:
            return None
        if 0 in plane.shape or 0 in source.plane.shape:
            return None
        scale = _along_plane(level.scale, plane, source.plane) if member else None
        base = self.base.plane if self.base is not self._variable else None
        if scale and base and not _fits(scale, plane, source.plane) and _fits(scale, plane, base):
            # Some drafts gave the scale from the base, whatever the level was derived from.
            source = self.base
        assert source.plane is not None
        if scale is None:
            rows, columns = map(_ratio, source.plane.shape, plane.shape)
            return Relation(source, Affine.scale(columns, rows), False, "the ratio of the shapes")
        shift = _along_plane(level.translation, plane, None) or (0, 0)
        transform = Affine.translation(shift[1], shift[0]) @ Affine.scale(scale[1], scale[0])
        return Relation(source, transform, True, f"the layout of {self.pyramid.path}")


def _ratio(source: int, own: int) -> float:
    """A whole factor where one explains the sizes, since writers trim or pad the last cell."""
    exact = source / own
    if exact.is_integer():
        return exact
    whole = (2 ** max(0, round(math.log2(exact))), max(1, round(exact)))
    return next((float(n) for n in whole if abs(source / n - own) < 1), exact)


def _fits(scale: tuple[float, float], plane: Plane, source: Plane) -> bool:
    """Whether the scale explains the shapes, with the last cell trimmed or padded."""
    return all(
        abs(big / n - small) < 1
        for big, n, small in zip(source.shape, scale, plane.shape, strict=True)
    )


def _along_plane(
    numbers: tuple[float, ...] | None, plane: Plane, source: Plane | None
) -> tuple[float, float] | None:
    """The y and x of numbers that are in (y, x) order or in that of all dimensions."""
    if not numbers:
        return None
    if len(numbers) > max(2, *plane.axes):
        return numbers[plane.axes[0]], numbers[plane.axes[1]]
    pair = numbers[0] if len(numbers) < 3 else numbers[-2], numbers[-1]
    is_x_first = plane.axes[0] > plane.axes[1]
    if (
        is_x_first
        and source
        and not _fits(pair, plane, source)
        and _fits(pair[::-1], plane, source)
    ):
        return pair[::-1]
    return pair
