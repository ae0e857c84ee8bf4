"""An array of a store, as a field."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, final

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.coordinate import Attachment, Coordinate
from geozarr_explore.catalog.crs import grid_mapping
from geozarr_explore.catalog.placement import Placement
from geozarr_explore.catalog.plane import Plane
from geozarr_explore.catalog.pyramids import DeclaredPyramid
from geozarr_explore.catalog.readable import Readable
from geozarr_explore.catalog.roles import DATA
from geozarr_explore.catalog.variables import finest_first
from geozarr_explore.fields.protocol import Field, LevelInfo, can_draw, placement_of
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.indices import Cost, Key, cell_key
from geozarr_explore.model.lazy import lazy
from geozarr_explore.packing.cells import Cells
from geozarr_explore.packing.decoder import Decoder
from geozarr_explore.packing.readings import Reading
from geozarr_explore.packing.trace import Trace, trace

_SIBLINGS_OFFERED = 500


@final
class StoredField:
    """A `Field`. It is cheap to make, since the catalog keeps what has been worked out."""

    def __init__(self, catalog: Catalog, document: Document, reading: str | None = None) -> None:
        self._catalog, self._reading = catalog, reading
        self._variable = catalog.variables.of(document)
        self._array = self._variable.array
        self.path, self.name, self.shape = document.path, document.name, document.shape
        self.limits = catalog.limits

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._catalog, self.path, self._reading)

    @property
    def identity(self) -> Hashable:
        stored = self._array.identity
        return stored if self._reading is None else (stored, self._reading)

    @property
    def attrs(self) -> dict[str, Any]:
        return self._array.attrs

    @property
    def dims(self) -> tuple[str, ...]:
        return self._array.dims

    @property
    def chunks(self) -> tuple[int, ...]:
        return self._array.chunks

    @property
    def unreadable(self) -> str | None:
        return self._array.unreadable

    @lazy
    def decoder(self) -> Decoder:
        if self._reading is None:
            return self._array.decoder
        return Decoder(self._offered[self._reading].recipe)

    def cost(self, key: Key) -> Cost:
        return self._array.cost(key)

    def read(self, key: Key, limit: float | None = None, keep: bool = True) -> Cells:
        return replace(self._array.read(key, limit, keep), decoder=self.decoder)

    @property
    def plane(self) -> Plane | None:
        return self._variable.plane

    @property
    def placement(self) -> Placement | None:
        return self._variable.placement

    @property
    def declared_coordinates(self) -> list[Coordinate]:
        return self._variable.declared_coordinates

    def axis(self, dim: str) -> Coordinate | None:
        return self._variable.axis(dim)

    @property
    def level(self) -> LevelInfo | None:
        in_pyramid = self._array.in_pyramid
        if in_pyramid is None:
            return None
        claim = in_pyramid.level.claim
        scale = claim.scale if claim.scale and len(claim.scale) == len(self.shape) else ()
        return LevelInfo(
            path=in_pyramid.level.path,
            name=claim.asset.text,
            resampling=None if in_pyramid.is_base else claim.resampling,
            resampled_axes=tuple(axis for axis, factor in enumerate(scale) if factor != 1),
        )

    @lazy
    def levels(self) -> list[Field]:
        in_pyramid = self._array.in_pyramid
        if in_pyramid is None:
            return [self]
        is_placed = placement_of(self).is_placed
        variables = map(self._catalog.variables.of, in_pyramid.at_levels.values())
        in_same_space = (v for v in variables if v.placement and v.placement.is_placed == is_placed)
        return [self._of(variable.array.document) for variable in finest_first(in_same_space)]

    @property
    def decoding_findings(self) -> list[Finding]:
        return self._array.decoding_findings

    @property
    def readings(self) -> dict[str, str]:
        return {name: reading.description for name, reading in self._offered.items()}

    def with_reading(self, name: str | None) -> Field:
        if name is not None and name not in self._offered:
            advice = f"Use {' or '.join(self._offered)}." if self._offered else "It looks sound."
            raise PackingError(f"{self.path} has no other reading called {name!r}. {advice}")
        return StoredField(self._catalog, self._array.document, name)

    def explain(self, index: Sequence[int], units: str | None) -> Trace:
        cell = self.read(cell_key(index))
        return trace(self.decoder, cell.raw, cell.absent, self._array.reader.key_of(index), units)

    def companions(self) -> dict[str, Field]:
        in_pyramid = self._array.in_pyramid
        others = self._siblings() if in_pyramid is None else self._bases_in(in_pyramid.pyramid)
        found: dict[str, Field] = {}
        for field in filter(can_draw, map(self._of, others)):
            found.setdefault(field.name, field)
        return found | {(self._array.base or self._array).name: self}

    def neighbour(self, path: str) -> Field:
        absolute = paths.resolve(paths.parent(self.path), path)
        return self._of(self._catalog.document(absolute or path))

    def attachments(self) -> list[Attachment]:
        return self._variable.finder.attachments()

    def grid_mapping(self) -> Readable | None:
        return grid_mapping(self._array.facts, self._catalog.arrays)

    def as_coordinate(self) -> Coordinate:
        return self._variable.finder.from_array(self._array, self.dims)

    @property
    def _offered(self) -> dict[str, Reading]:
        return {reading.name: reading for doubt in self._array.doubts for reading in doubt.readings}

    def _of(self, document: Document) -> Field:
        return self if document is self._array.document else StoredField(self._catalog, document)

    def _siblings(self) -> list[Document]:
        siblings = self._catalog.listing.children(paths.parent(self.path))[:_SIBLINGS_OFFERED]
        roles = self._catalog.roles
        return [d for d in siblings if len(d.shape) > 1 and roles.at_a_glance(d) == DATA]

    def _bases_in(self, pyramid: DeclaredPyramid) -> list[Document]:
        """Each variable of a pyramid, at the level where it begins."""
        variables = self._catalog.variables
        levels = variables.standing_for_each(pyramid)
        arrays = (variable.array for level in levels for variable in variables.in_level(level))
        return [array.document for array in arrays if array.base is None]


def _unpickle(catalog: Catalog, path: str, reading: str | None) -> StoredField:
    return StoredField(catalog, catalog.nodes.restore(path), reading)
