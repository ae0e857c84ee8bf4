"""An array with everything that its metadata and its neighbours say about it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, final

from geozarr_explore.catalog.coordinates import Coordinate, declared_coordinates, grid_coordinates
from geozarr_explore.catalog.dimensions import Plane, find_plane, name_dimensions
from geozarr_explore.catalog.placement import Placement, place
from geozarr_explore.conventions.convention import NodeFacts
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.layout import Layout
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.selection import Cost, Indices, Points
from geozarr_explore.packing.declared import PACKING_KEYS, SCALING_KEYS, read_recipe
from geozarr_explore.packing.decoder import Decoder
from geozarr_explore.packing.readings import Doubt, Reading, doubts
from geozarr_explore.packing.recipe import Recipe
from geozarr_explore.storage.layout import parse_layout
from geozarr_explore.storage.reader import ArrayReader, Stored, cost

if TYPE_CHECKING:
    from geozarr_explore.catalog.catalog import Catalog
    from geozarr_explore.catalog.pyramids import Rung

_FLAG_KEYS = ("flag_values", "flag_masks", "flag_meanings")


@final
class Variable:
    """Each part is worked out when first needed. Only `placement` and `axis` may read chunks."""

    def __init__(self, catalog: Catalog, document: Document) -> None:
        self.catalog, self.document = catalog, document
        self.path, self.shape = document.path, document.shape

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.catalog, self.path)

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def facts(self) -> NodeFacts:
        return self.catalog.facts(self.document)

    @lazy
    def layout(self) -> Layout:
        return parse_layout(self.document)

    @lazy
    def named_dimensions(self) -> tuple[tuple[str, ...], Finding | None]:
        return name_dimensions(self)

    @property
    def dims(self) -> tuple[str, ...]:
        return self.named_dimensions[0]

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.shape, strict=True))

    @property
    def is_dimension_coordinate(self) -> bool:
        return len(self.shape) == 1 and self.dims == (self.name,)

    @lazy
    def scopes(self) -> list[Document]:
        """The nodes whose placement covers this array, nearest first: itself, its group, and in
        a pyramid its level's group and the pyramid's."""
        covering = [self.path, paths.parent(self.path)]
        if self.rung is not None:
            covering += [self.rung.member.path, self.rung.pyramid.path]
        return [self.catalog.document(path) for path in dict.fromkeys(covering)]

    @lazy
    def rung(self) -> Rung | None:
        """Its place in a pyramid."""
        return self.catalog.pyramids.rung(self)

    @lazy
    def dimension_arrays(self) -> dict[str, Variable]:
        """The array named after each dimension, in this array's group or the nearest above."""
        catalog, found = self.catalog, dict[str, Variable]()
        stated = {axis.axis for axis in self.facts.axes}
        wanted = [
            d for d in self.dims if d not in stated and not d.startswith("dim_") and "/" not in d
        ]
        for group in paths.ancestors(self.path):
            catalog.hierarchy.fetch(paths.child(group, dim) for dim in wanted)
            for dim in list(wanted):
                document = catalog.hierarchy.known(paths.child(group, dim))
                if document is not None and document.shape == (self.sizes[dim],):
                    wanted.remove(dim)
                    array = catalog.variable(document.path)
                    if array is not self and array.dims in ((dim,), ("dim_0",)):
                        found[dim] = array
        return found

    @lazy
    def inherited(self) -> dict[str, Any]:
        """What a bare overview takes from the same variable at the base of its pyramid."""
        base = self.rung and self.rung.base
        if not base or base is self:
            return {}
        keys: tuple[str, ...] = ("units", "long_name", "standard_name")
        own = self.document.attrs
        if base.layout.dtype == self.layout.dtype and not self.layout.packing_codecs:
            if not any(key in own for key in PACKING_KEYS):
                keys += PACKING_KEYS + _FLAG_KEYS
            elif self.layout.dtype.kind in "iu" and not any(key in own for key in SCALING_KEYS):
                keys += SCALING_KEYS
        offered = base.own_attrs
        return {key: offered[key] for key in keys if key in offered and key not in self.own_attrs}

    @lazy
    def own_attrs(self) -> dict[str, Any]:
        """The attributes, with the unit that a convention gives as ``units``."""
        units = self.facts.claims.get("units")
        return {**self.document.attrs, "units": units.value} if units else self.document.attrs

    @lazy
    def attrs(self) -> dict[str, Any]:
        """The attributes that decoding goes by."""
        return {**self.inherited, **self.own_attrs} if self.inherited else self.own_attrs

    @lazy
    def recipe(self) -> tuple[Recipe, list[Finding]]:
        is_axis = self.is_dimension_coordinate or self.name.endswith(("_bnds", "_bounds"))
        return read_recipe(self.path, self.layout, self.attrs, is_axis)

    @lazy
    def decoder(self) -> Decoder:
        return Decoder(self.recipe[0])

    @lazy
    def doubts(self) -> list[Doubt]:
        above = [self.catalog.document(group).attrs for group in paths.ancestors(self.path)]
        return doubts(self.recipe[0], self.attrs, above, self.document.zarr_format)

    @property
    def readings(self) -> dict[str, Reading]:
        return {reading.name: reading for doubt in self.doubts for reading in doubt.readings}

    def offered(self, reading: str | None) -> str | None:
        """`reading`, if this array has it: one chosen for a map may not apply to every level."""
        return reading if reading in self.readings else None

    def decoder_for(self, reading: str | None) -> Decoder:
        if reading is None:
            return self.decoder
        if reading not in self.readings:
            offered = f"Use {' or '.join(self.readings)}." if self.readings else "It looks sound."
            raise PackingError(f"{self.path} has no other reading called {reading!r}. {offered}")
        return Decoder(self.readings[reading].recipe)

    @lazy
    def reader(self) -> ArrayReader:
        source, fill = self.catalog.source, self.decoder.stored_fill
        return ArrayReader(source, self.document, self.layout, fill)

    @property
    def was_read(self) -> bool:
        return "reader" in self.__dict__

    def cost(self, key: Sequence[Indices] | Points) -> Cost:
        return cost(self.layout, key)

    def read_all(self) -> Stored:
        return self.reader.read([range(size) for size in self.shape])

    @lazy
    def coordinates(self) -> list[Coordinate]:
        """Coordinates that attributes and other arrays give, whatever the transform says."""
        return declared_coordinates(self)

    @lazy
    def plane(self) -> Plane | None:
        """Which dimensions are y and x; None with fewer than two."""
        return find_plane(self)

    @lazy
    def placement(self) -> Placement | None:
        return None if self.plane is None or 0 in self.shape else place(self, self.plane)

    def declared_axis(self, dim: str) -> Coordinate | None:
        return next((c for c in self.coordinates if c.name == dim and c.dims == (dim,)), None)

    def axis(self, dim: str) -> Coordinate | None:
        """The coordinate along a dimension. For y and x, a transform comes first."""
        if self.plane is not None and dim in self.plane.dims and dim in self._grid_axes:
            return self._grid_axes[dim]
        return self.declared_axis(dim)

    def all_coordinates(self) -> list[Coordinate]:
        """Each dimension's coordinate, then the others."""
        axes = [axis for dim in self.dims if (axis := self.axis(dim))]
        return axes + [c for c in self.coordinates if c.dims != (c.name,)]

    @lazy
    def _grid_axes(self) -> dict[str, Coordinate]:
        return grid_coordinates(self)


def _restore(catalog: Catalog, path: str) -> Variable:
    catalog.hierarchy.fetch([path], live=True)
    return catalog.variable(path)
