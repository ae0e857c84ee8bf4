"""The portions in which a selection is read for its statistics."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from geozarr_explore.fields.cutting import MOST_CHUNKS, Blocks, Stretches, grown
from geozarr_explore.fields.protocol import Field, on_earth
from geozarr_explore.fields.reducing.footprint import Footprint, Part, Patch, Tile
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.geometry.regions.region import Region
from geozarr_explore.model.chunk_grid import largest
from geozarr_explore.model.indices import Cost, Indices

#: These bound the chunks that each thread holds.
_PORTION_CELLS, _PORTION_BYTES = 2**21, 2**24
#: A series does so little with each cell that the millisecond to set up a portion shows.
_SERIES_PORTION_CELLS, _SERIES_PORTION_BYTES = 6_250_000, 25_000_000
#: A chunk of this many bytes is read alone, since each one in flight is held twice.
LARGE_CHUNK = 4_000_000


class Portion(NamedTuple):
    """What is read at once. `part` is along every dimension, and the `tiles` along the plane.

    It `is_repeated` if other portions have the same tiles.
    """

    part: Part
    tiles: tuple[Tile, ...]
    is_repeated: bool


class Arrangement(NamedTuple):
    """A selection, and what its axes are.

    Attributes
    ----------
    along
        The selection along each axis.
    plane
        The axes that a region or the areas lie on; none if there is neither.
    stepped
        Other axes along which those change, so that a portion has only one step of each.
    by
        The axis of a series.
    """

    along: Sequence[Stretches]
    plane: tuple[int, ...]
    stepped: tuple[int, ...]
    by: int | None

    def key(self, part: Part) -> list[Indices]:
        return [along.at(at) for along, at in zip(self.along, part, strict=True)]

    def step(self, field: Field, part: Part) -> dict[str, int]:
        """The index of a part along each dimension that is stepped."""
        return {field.dims[n]: int(self.along[n].indices[part[n].start]) for n in self.stepped}


class Plan:
    """Making one finds the region on the grid, which may read coordinates but no values."""

    def __init__(self, field: Field, arrangement: Arrangement, region: Region | None) -> None:
        self._field, self._arrangement = field, arrangement
        self._others = [
            n for n in range(len(field.dims)) if n not in arrangement.plane + arrangement.stepped
        ]
        #: What the largest chunk takes. That of a computed field may take several others.
        self.chunk_bytes = _chunk_bytes(field)
        self._room = self._chunks_per_portion()
        self._patches = None if region is None else self._patches_in(region)

    @property
    def count(self) -> int:
        if self._patches is None:
            return math.prod(self._step_counts) * self._on_plane.count * self._whole_rest.count
        return sum(self._rest(p.chunks).count for found in self._patches.values() for p in found)

    def cost(self) -> Cost:
        """Of the values alone."""
        whole = tuple(range(len(along.indices)) for along in self._arrangement.along)
        if self._patches is None:
            return self._field.cost(self._arrangement.key(whole))
        others = tuple(whole[n] for n in self._others)
        parts = (
            self._part(step, patch.part, others)
            for step, patches in self._patches.items()
            for patch in patches
        )
        return sum((self._field.cost(self._arrangement.key(part)) for part in parts), Cost())

    def __iter__(self) -> Iterator[Portion]:
        for step in self._steps():
            for patch in self._whole() if self._patches is None else self._patches[step]:
                rest = self._whole_rest if self._patches is None else self._rest(patch.chunks)
                for chunks in rest:
                    others = self._positions(self._others, chunks)
                    yield Portion(self._part(step, patch.part, others), patch.tiles, rest.count > 1)

    def _chunks_per_portion(self) -> int:
        if self.chunk_bytes >= LARGE_CHUNK:
            return 1
        cells, size = _PORTION_CELLS, _PORTION_BYTES
        if self._arrangement.by is not None:
            cells, size = _SERIES_PORTION_CELLS, _SERIES_PORTION_BYTES
        by_cells = cells // math.prod(largest(self._field.chunk_grid))
        by_limit = min(self._field.limits.read_bytes, size) // self.chunk_bytes
        return max(int(min(by_cells, by_limit, MOST_CHUNKS)), 1)

    def _patches_in(self, region: Region) -> dict[Part, list[Patch]]:
        """For each step. Most grids that could move do not, and are searched once."""
        arrangement, field = self._arrangement, self._field
        plane = [arrangement.along[n] for n in arrangement.plane]
        found: dict[Part, list[Patch]] = {}
        searched: Geometry | None = None
        for step in self._steps():
            pairs = zip(arrangement.stepped, step, strict=True)
            indices = {
                field.dims[n]: int(arrangement.along[n].indices[at.start]) for n, at in pairs
            }
            if (geometry := on_earth(field.at_step(indices))) is not searched:
                patches = Footprint(region, geometry, plane, self._room).patches()
            found[step], searched = patches, geometry
        return found

    @property
    def _step_counts(self) -> list[int]:
        return [len(self._arrangement.along[n].indices) for n in self._arrangement.stepped]

    def _steps(self) -> Iterator[Part]:
        for positions in itertools.product(*map(range, self._step_counts)):
            yield tuple(range(at, at + 1) for at in positions)

    @property
    def _on_plane(self) -> Blocks:
        return grown(
            [self._arrangement.along[n].count for n in self._arrangement.plane], self._room
        )

    @property
    def _whole_rest(self) -> Blocks:
        return self._rest(math.prod(self._on_plane.lengths))

    def _rest(self, on_plane: int) -> Blocks:
        """The chunks along the other axes that go with so many on the plane."""
        return grown(
            [self._arrangement.along[n].count for n in self._others], self._room // on_plane
        )

    def _whole(self) -> Iterator[Patch]:
        for chunks in self._on_plane:
            part = self._positions(self._arrangement.plane, chunks)
            yield Patch(part, math.prod(map(len, chunks)), (Tile(part),))

    def _positions(self, axes: Sequence[int], chunks: tuple[range, ...]) -> Part:
        return tuple(
            self._arrangement.along[n].positions(c) for n, c in zip(axes, chunks, strict=True)
        )

    def _part(self, step: Part, on_plane: Part, others: Part) -> Part:
        axes = (*self._arrangement.stepped, *self._arrangement.plane, *self._others)
        by_axis = dict(zip(axes, (*step, *on_plane, *others), strict=True))
        return tuple(by_axis[axis] for axis in range(len(axes)))


def _chunk_bytes(field: Field) -> int:
    own = math.prod(largest(field.chunk_grid)) * field.decoder.recipe.stored_dtype.itemsize
    return max(own, field.cost([cuts.cells(0, 0) for cuts in field.chunk_grid]).bytes, 1)
