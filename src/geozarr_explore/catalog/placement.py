"""Weighing the evidence of where an array's cells lie, and choosing its geometry."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, final

import numpy as np
from affine import Affine

from geozarr_explore.catalog.axis_units import unit_factor
from geozarr_explore.catalog.crs import SourcedCrs, crs_of_positions
from geozarr_explore.catalog.geometries import Geometries
from geozarr_explore.catalog.level_scale import LevelScale
from geozarr_explore.catalog.plane import CoordinatePair, Plane
from geozarr_explore.catalog.transforms import SourcedTransform
from geozarr_explore.conventions.facts import Claim, LevelClaim
from geozarr_explore.geometry.crs import is_true_lat_lon
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.geometry.transforms import AGREEMENT, cell_size, cells_apart, is_sound
from geozarr_explore.model.grid import Grid

if TYPE_CHECKING:
    from pyproj import CRS

#: Coordinates that are this many cells from a GeoTransform show that the array was sliced.
_STALE_CELLS = 0.9


@final
@dataclass(frozen=True, eq=False)
class Placement:
    """The geometry of an array, and where its facts came from.

    Unless `is_placed`, the geometry is in pixels: of the array, or of its pyramid's base. Where it
    `is_from_transform`, it gives the coordinates of y and x, whatever the store's own say.
    """

    geometry: Geometry
    plane: Plane
    source: str
    crs_source: str = ""
    is_placed: bool = True
    is_from_transform: bool = False

    @property
    def grid(self) -> Grid:
        """The public form."""
        geometry = self.geometry
        return Grid(
            geometry.crs, geometry.transform, geometry.shape, self.plane.dims, geometry.bounds
        )


@final
@dataclass(frozen=True)
class SourceLevel:
    """The level that an array is derived from, and the scale between the two."""

    placement: Placement
    scale: LevelScale
    states_transform: bool

    @property
    def derived(self) -> SourcedTransform | None:
        """The transform that this gives the array."""
        above = self.placement.geometry.transform
        if above is None:
            return None
        source = f"{self.placement.source}, scaled by {self.scale.origin}"
        return SourcedTransform(above @ self.scale.transform, source)

    @property
    def derived_on_ground(self) -> SourcedTransform | None:
        """The same, unless the source is only in pixels."""
        return self.derived if self.placement.is_placed else None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that bears on where an array lies. Gathering it reads no chunk of its coordinates."""

    plane: Plane
    geometries: Geometries
    crs: SourcedCrs | None = None
    stated: SourcedTransform | None = None
    level: LevelClaim | None = None
    source_level: SourceLevel | None = None
    axes: CoordinatePair | None = None
    positions: CoordinatePair | None = None
    bbox: Claim | None = None
    is_node_registered: bool = False

    @property
    def known_crs(self) -> CRS | None:
        return None if self.crs is None else self.crs.crs


def place(evidence: Evidence) -> Placement:
    """The first source that places the array, in the order of the manual."""
    evidence = _with_crs_of_source_level(evidence)
    for source in (
        _from_stated_transform,
        _from_declared_scale,
        _from_extent_of_base,
        _from_coordinates,
        _from_outline_like_source_level,
        _from_source_level,
        _from_outline,
    ):
        if (placement := source(evidence)) is not None:
            return placement
    return _in_pixel_space(evidence)


def _with_crs_of_source_level(evidence: Evidence) -> Evidence:
    """A level with no CRS, whose transform can be derived, is in the CRS of its source."""
    source = evidence.source_level
    if evidence.crs is not None or source is None or source.derived is None:
        return evidence
    crs = source.placement.geometry.crs
    if crs is None:
        return evidence
    return replace(evidence, crs=SourcedCrs(crs, source.placement.crs_source))


def _from_stated_transform(evidence: Evidence) -> Placement | None:
    """An explicit transform wins, unless the pyramid contradicts it or slicing has outdated it."""
    if evidence.stated is None:
        return None
    chosen = _settled_with_layout(evidence.stated, evidence)
    if chosen.may_be_stale:
        written = _from_axes(evidence)
        if written is not None and _has_moved(chosen, written):
            return written
    return _by_transform(chosen, evidence)


def _settled_with_layout(stated: SourcedTransform, evidence: Evidence) -> SourcedTransform:
    """A level's own transform, or the one that its source level gives it."""
    source, shape = evidence.source_level, evidence.plane.shape
    derived = None if source is None else source.derived_on_ground
    if source is None or derived is None:
        return stated
    if cells_apart(stated.transform, derived.transform, shape) <= AGREEMENT:
        return stated
    is_copy = _is_copied_from_source(stated.transform, derived.transform, source.scale)
    if not is_copy and not source.scale.is_declared:
        return stated  # A ratio of shapes is only a guess, and contradicts nothing.

    # The two contradict each other, and coordinate arrays break the tie.
    written = _from_axes(evidence)
    truth = None if written is None else written.geometry.transform
    if truth is None:
        return derived if is_copy else stated
    closer = min(stated, derived, key=lambda option: cells_apart(option.transform, truth, shape))
    return replace(closer, source=f"{closer.source}, which the coordinate arrays bear out")


def _is_copied_from_source(stated: Affine, derived: Affine, scale: LevelScale) -> bool:
    """Whether a level states the cell size of its source, although its own cells are larger."""
    of_source = cell_size(derived @ ~scale.transform)
    is_rescaled = not np.allclose(cell_size(derived), of_source, atol=0)
    return is_rescaled and bool(np.allclose(cell_size(stated), of_source, atol=0))


def _has_moved(stated: SourcedTransform, written: Placement) -> bool:
    truth = written.geometry.transform
    return truth is None or cells_apart(stated.transform, truth, written.plane.shape) > _STALE_CELLS


def _from_declared_scale(evidence: Evidence) -> Placement | None:
    """A layout's scale is as explicit as a transform, if the source level rests on one."""
    source = evidence.source_level
    if source is None or not source.scale.is_declared or not source.placement.is_from_transform:
        return None
    return _by_transform(source.derived, evidence)


def _from_extent_of_base(evidence: Evidence) -> Placement | None:
    """xcube's levels cover the base, but keep the coordinates of the cells picked from it."""
    if evidence.level is None or not evidence.level.covers_base:
        return None
    placement = _from_source_level(evidence)
    return None if placement is None else replace(placement, is_from_transform=False)


def _from_coordinates(evidence: Evidence) -> Placement | None:
    """1-D axes, which are cheaper; or else the position of every cell."""
    if not evidence.plane.is_spatial:
        return None
    if evidence.positions is None:
        return _from_axes(evidence)
    # Beside positions, axes may be mere indices, so they count only if their CRS is known.
    by_axes = _from_axes(evidence) if _is_crs_of_axes(evidence) else None
    return by_axes or _from_positions(evidence.positions, evidence)


def _is_crs_of_axes(evidence: Evidence) -> bool:
    """A CRS of longitude and latitude describes the positions, unless the axes are those too."""
    if evidence.crs is None or evidence.axes is None:
        return False
    return evidence.axes.is_lat_lon or not is_true_lat_lon(evidence.crs.crs)


def _from_axes(evidence: Evidence) -> Placement | None:
    axes, crs = evidence.axes, evidence.known_crs
    # One cell says nothing of its size, which its source level does.
    is_single_derived_cell = evidence.plane.shape == (1, 1) and evidence.source_level is not None
    if axes is None or is_single_derived_cell:
        return None
    geometry = evidence.geometries.of_axes(axes, crs)
    if geometry is None:
        return None
    # Axes that were converted to the unit of the CRS are given in that unit everywhere.
    is_converted = geometry.transform is not None and unit_factor(axes.x, crs) != 1
    placement = _placement(geometry, axes.source, evidence.plane, evidence.crs)
    return replace(placement, is_from_transform=is_converted)


def _from_positions(positions: CoordinatePair, evidence: Evidence) -> Placement | None:
    crs = crs_of_positions(positions.x, evidence.crs)
    geometry = evidence.geometries.of_positions(positions, evidence.plane, crs and crs.crs)
    return None if geometry is None else _placement(geometry, positions.source, evidence.plane, crs)


def _from_outline_like_source_level(evidence: Evidence) -> Placement | None:
    """Where the source level too has only an outline, a level's own beats a ratio of shapes."""
    source = evidence.source_level
    if source is None or source.states_transform or not source.placement.is_from_transform:
        return None
    return _from_outline(evidence)


def _from_source_level(evidence: Evidence) -> Placement | None:
    source = evidence.source_level
    return None if source is None else _by_transform(source.derived_on_ground, evidence)


def _from_outline(evidence: Evidence) -> Placement | None:
    """A bounding box or a tile matrix. They come last, since both are often rounded or padded."""
    if not evidence.plane.is_spatial:
        return None
    return _by_transform(_of_bbox(evidence) or _of_tile_matrix(evidence.level), evidence)


def _of_bbox(evidence: Evidence) -> SourcedTransform | None:
    if evidence.bbox is None:
        return None
    xmin, ymin, xmax, ymax = evidence.bbox.value
    if xmax < xmin and evidence.crs is not None and evidence.crs.crs.is_geographic:
        xmax += 360  # Across the antimeridian.
    # A box through the outer centres is half a cell short on each side.
    short = 1 if evidence.is_node_registered else 0
    rows, columns = (max(size - short, 1) for size in evidence.plane.shape)
    width, height = (xmax - xmin) / columns, (ymax - ymin) / rows
    transform = Affine(width, 0, xmin, 0, -height, ymax) @ Affine.translation(
        -short / 2, -short / 2
    )
    if width <= 0 or height <= 0 or not is_sound(transform):
        return None
    return SourcedTransform(transform, evidence.bbox.where)


def _of_tile_matrix(level: LevelClaim | None) -> SourcedTransform | None:
    if level is None or level.tile_transform is None:
        return None
    transform = Affine(*level.tile_transform.value)
    return SourcedTransform(transform, level.tile_transform.where) if is_sound(transform) else None


def _in_pixel_space(evidence: Evidence) -> Placement:
    """A level is in the pixels of its base, so that zooming moves from one to the other."""
    derived = None if evidence.source_level is None else evidence.source_level.derived
    transform = Affine.identity() if derived is None else derived.transform
    geometry = evidence.geometries.of_transform(transform, evidence.plane, crs=None)
    return Placement(geometry, evidence.plane, "pixel space", is_placed=False)


def _by_transform(chosen: SourcedTransform | None, evidence: Evidence) -> Placement | None:
    if chosen is None:
        return None
    plane = evidence.plane
    geometry = evidence.geometries.of_transform(chosen.transform, plane, evidence.known_crs)
    return replace(_placement(geometry, chosen.source, plane, evidence.crs), is_from_transform=True)


def _placement(geometry: Geometry, source: str, plane: Plane, crs: SourcedCrs | None) -> Placement:
    return Placement(geometry, plane, source, crs_source="" if crs is None else crs.source)
