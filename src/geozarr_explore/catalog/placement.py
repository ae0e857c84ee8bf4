"""Where an array's cells lie: by transform, pyramid layout, coordinates or bounding box."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, final

import numpy as np
from affine import Affine
from numpy.typing import NDArray

from geozarr_explore.catalog import crs as crs_of
from geozarr_explore.catalog.coordinates import Coordinate
from geozarr_explore.catalog.crs import StatedCrs
from geozarr_explore.catalog.dimensions import Plane, inherited_claim
from geozarr_explore.catalog.transforms import (
    Stated,
    cell_size,
    cells_apart,
    is_node_registered,
    is_sound,
    stated_transform,
)
from geozarr_explore.model.axes import RegularAxis
from geozarr_explore.model.errors import LimitError, PackingError, StoreError
from geozarr_explore.model.grid import Bounds, Grid, affine_bounds

if TYPE_CHECKING:
    from geozarr_explore.catalog.variable import Variable

Floats = NDArray[np.float64]

#: Transforms that put every corner this close, in cells, agree.
AGREEMENT = 0.02


@final
@dataclass(frozen=True, eq=False)
class Placement:
    """A grid, and where its facts came from.

    Unless `is_placed`, the grid is in pixels: of the array, or of its pyramid's base. A grid
    with no transform has `centres`, y then x: 1-D if irregular, 2-D if curvilinear.
    """

    grid: Grid
    source: str
    crs_source: str = ""
    is_placed: bool = True
    is_from_transform: bool = False
    centres: tuple[Floats, Floats] | None = None

    @property
    def is_upright(self) -> bool:
        """Whether rows and columns run along the axes of the CRS."""
        transform = self.grid.transform
        if transform is None:
            return self.centres is not None and self.centres[0].ndim == 1
        return bool(transform.b == transform.d == 0)

    @property
    def is_geographic(self) -> bool:
        return self.grid.crs is not None and self.grid.crs.is_geographic

    @property
    def cell_size(self) -> tuple[float, float]:
        """Width and height of a cell; the mean, where they vary."""
        if self.grid.transform is not None:
            return cell_size(self.grid.transform)
        xmin, ymin, xmax, ymax = self.grid.bounds
        return (xmax - xmin) / self.grid.shape[1], (ymax - ymin) / self.grid.shape[0]

    def regular_axes(self) -> tuple[RegularAxis, RegularAxis]:
        """The cell centres of an upright transform, y then x."""
        a, _, c, _, e, f = (self.grid.transform or Affine.identity())[:6]
        rows, columns = self.grid.shape
        return RegularAxis(f + e / 2, e, rows), RegularAxis(c + a / 2, a, columns)


def place(variable: Variable, plane: Plane) -> Placement:
    stated, _ = stated_transform(variable)
    crs = None
    if plane.is_spatial or stated is not None:
        crs = crs_of.stated_crs(variable) or crs_of.implied_crs(variable)
    relation = variable.rung and variable.rung.relation
    above = relation and relation.source.placement
    derived = None
    if relation and above and above.grid.transform is not None:
        derived = Stated(
            above.grid.transform @ relation.transform,
            f"{above.source}, scaled by {relation.source_text}",
        )
        if crs is None and above.grid.crs is not None:
            crs = StatedCrs(above.grid.crs, above.crs_source)
    derived_in_place = derived if above and above.is_placed else None
    if stated is not None:
        return _settled(variable, plane, crs, stated, derived_in_place)
    if derived and relation and relation.is_declared and above and above.is_from_transform:
        return _affine(plane, crs, derived)
    if derived_in_place and variable.rung and variable.rung.member.level.covers_base:
        return replace(_affine(plane, crs, derived_in_place), is_from_transform=False)
    if plane.is_spatial and (found := _by_coordinates(variable, plane, crs)):
        return found
    outline = _by_outline(variable, plane, crs) if plane.is_spatial else None
    # Where the base too has only an outline, each level's own beats a ratio of shapes.
    is_own = (
        relation and above and above.is_from_transform and not stated_transform(relation.source)[0]
    )
    fallback = (outline or derived_in_place) if is_own else (derived_in_place or outline)
    if fallback is not None:
        return _affine(plane, crs, fallback)
    pixels = Stated(derived.transform if derived else Affine.identity(), "pixel space")
    return replace(_affine(plane, None, pixels), is_placed=False, is_from_transform=False)


def _affine(plane: Plane, crs: StatedCrs | None, stated: Stated) -> Placement:
    bounds = affine_bounds(stated.transform, plane.shape)
    grid = Grid(crs and crs.crs, stated.transform, plane.shape, plane.dims, bounds)
    return Placement(grid, stated.source, crs.source if crs else "", is_from_transform=True)


def _settled(
    variable: Variable, plane: Plane, crs: StatedCrs | None, stated: Stated, derived: Stated | None
) -> Placement:
    """The stated transform, unless the pyramid contradicts it or slicing has outdated it."""
    relation = variable.rung and variable.rung.relation
    is_copy = is_contradicted = False
    if (
        derived
        and relation
        and cells_apart(stated.transform, derived.transform, plane.shape) > AGREEMENT
    ):
        copied = cell_size(derived.transform @ ~relation.transform)
        is_copy = np.allclose(cell_size(stated.transform), copied, atol=0) and not np.allclose(
            cell_size(derived.transform), copied, atol=0
        )
        is_contradicted = is_copy or relation.is_declared
    written = by_axes(variable, plane, crs) if is_contradicted or stated.may_be_stale else None
    truth = written and written.grid.transform
    if is_contradicted and derived and truth:
        stated = min(stated, derived, key=lambda s: cells_apart(s.transform, truth, plane.shape))
        stated = replace(stated, source=f"{stated.source}, which the coordinate arrays bear out")
    elif is_copy and derived:
        stated = derived
    if (
        stated.may_be_stale
        and written
        and (not truth or cells_apart(stated.transform, truth, plane.shape) > 0.9)
    ):
        return written
    return _affine(plane, crs, stated)


def _by_outline(variable: Variable, plane: Plane, crs: StatedCrs | None) -> Stated | None:
    tiles = variable.rung and variable.rung.member.level.tile_transform
    box = inherited_claim(variable, "bbox")
    if box is not None:
        xmin, ymin, xmax, ymax = box.value
        if xmax < xmin and crs is not None and crs.crs.is_geographic:
            xmax += 360
        inset = is_node_registered(variable)
        width = (xmax - xmin) / max(plane.shape[1] - inset, 1)
        height = (ymax - ymin) / max(plane.shape[0] - inset, 1)
        numbers = (width, 0, xmin - inset * width / 2, 0, -height, ymax + inset * height / 2)
        if width > 0 and height > 0 and is_sound(numbers):
            return Stated(Affine(*numbers), box.where)
    return Stated(Affine(*tiles.value), tiles.where) if tiles and is_sound(tiles.value) else None


def _by_coordinates(variable: Variable, plane: Plane, crs: StatedCrs | None) -> Placement | None:
    pair = position_arrays(variable, plane)
    # Beside 2-D longitudes and latitudes, 1-D axes place the grid only if their CRS is known.
    are_axes_known = crs is not None and (
        not crs.crs.is_geographic or crs.crs.is_derived or bool(crs_of.implied_crs(variable))
    )
    found = by_axes(variable, plane, crs) if pair is None or are_axes_known else None
    if found is None and pair is not None:
        return _curvilinear(plane, crs, *pair)
    return found


def position_arrays(variable: Variable, plane: Plane) -> tuple[Coordinate, Coordinate] | None:
    """The 2-D y and x of every cell, if the array has them."""
    fitting = [c for c in variable.coordinates if set(c.dims) >= set(plane.dims)]
    y, x = (next((c for c in fitting if c.position_role == role), None) for role in "YX")
    return (y, x) if y and x else None


def written_numbers(coordinate: Coordinate) -> NDArray[Any] | None:
    """The values, unless they cannot be read or were never written: those are no evidence."""
    try:
        numbers = coordinate.numbers()
        absent = coordinate.array and coordinate.array.read_all().absent
    except PackingError:
        return None
    except (StoreError, LimitError):
        if coordinate.array and coordinate.array.layout.unreadable:
            return None
        raise
    is_unwritten = absent is not None and absent.all() and numbers.size > 1
    return None if is_unwritten or numbers.dtype.kind not in "iuf" or coordinate.time else numbers


def _unit_factor(axis: Coordinate, crs: StatedCrs | None) -> float:
    """Axes may be in kilometres, or for a geostationary view in radians, where the CRS is not."""
    if crs is None or not crs.crs.is_projected:
        return 1.0
    if crs_of.is_in_kilometres(axis.units):
        return float(1000 / crs.crs.axis_info[0].unit_conversion_factor)
    if (axis.units or "").startswith("rad"):
        return float(crs.crs.to_cf().get("perspective_point_height", 1))
    return 1.0


def _axis(
    axis: Coordinate | None, crs: StatedCrs | None, is_longitude: bool
) -> RegularAxis | Floats | None:
    if axis is None or axis.time:
        return None
    factor = _unit_factor(axis, crs)
    if axis.regular is not None:
        return RegularAxis(
            axis.regular.start * factor, axis.regular.step * factor, axis.regular.size
        )
    written = written_numbers(axis)
    if written is None or not (np.abs(written.astype(float)) < 1e100).all():
        return None
    values: Floats = written.astype(float) * factor
    steps = np.diff(values)
    if is_longitude and not ((steps > 0).all() or (steps < 0).all()):
        values = np.unwrap(values, period=360)
        steps = np.diff(values)
    if len(values) == 1:
        return values
    if not ((steps > 0).all() or (steps < 0).all()):
        return None
    even = RegularAxis(float(values[0]), float(values[-1] - values[0]) / len(steps), len(values))
    noise = (
        2 * np.finfo(written.dtype).eps * np.abs(values).max() if written.dtype.kind == "f" else 0
    )
    is_even = np.abs(even.values() - values).max() <= max(abs(even.step) / 500, noise)
    return even if is_even else values


def cell_edges(centres: Floats) -> Floats:
    if len(centres) == 1:
        return np.array([centres[0] - 0.5, centres[0] + 0.5])
    inner = (centres[:-1] + centres[1:]) / 2
    return np.concatenate([[2 * centres[0] - inner[0]], inner, [2 * centres[-1] - inner[-1]]])


def by_axes(variable: Variable, plane: Plane, crs: StatedCrs | None) -> Placement | None:
    """The placement that the 1-D coordinates of y and x give."""
    axes = [variable.declared_axis(dim) for dim in plane.dims]
    if axes[0] is None or axes[1] is None:
        return None
    y, x = (
        _axis(axes[0], crs, False),
        _axis(axes[1], crs, crs is not None and crs.crs.is_geographic),
    )
    if (
        y is None
        or x is None
        or (plane.shape == (1, 1) and variable.rung and variable.rung.relation)
    ):
        return None
    # A single row or column is taken to have square cells.
    if isinstance(x, RegularAxis) and not isinstance(y, RegularAxis) and len(y) == 1:
        y = RegularAxis(float(y[0]), -abs(x.step), 1)
    if isinstance(y, RegularAxis) and not isinstance(x, RegularAxis) and len(x) == 1:
        x = RegularAxis(float(x[0]), abs(y.step), 1)
    source = " and ".join(axis.source for axis in axes if axis)
    if isinstance(y, RegularAxis) and isinstance(x, RegularAxis):
        numbers = (x.step, 0, x.start - x.step / 2, 0, y.step, y.start - y.step / 2)
        if not is_sound(numbers):
            return None
        # Axes that were converted to the unit of the CRS are given in that unit everywhere.
        is_converted = _unit_factor(axes[1], crs) != 1
        return replace(
            _affine(plane, crs, Stated(Affine(*numbers), source)), is_from_transform=is_converted
        )
    if 8 * max(plane.shape) > variable.catalog.limits.read_bytes:
        return None
    ys, xs = (axis.values() if isinstance(axis, RegularAxis) else axis for axis in (y, x))
    (xmin, xmax), (ymin, ymax) = (sorted(cell_edges(v)[[0, -1]].tolist()) for v in (xs, ys))
    grid = Grid(crs and crs.crs, None, plane.shape, plane.dims, (xmin, ymin, xmax, ymax))
    return Placement(grid, source, crs.source if crs else "", centres=(ys, xs))


def _on_plane(coordinate: Coordinate, plane: Plane) -> Floats | None:
    """Positions over (y, x). Swaths and WRF give them a time dimension, along which they hold."""
    array = coordinate.array
    if (
        array is not None
        and len(array.shape) > 2
        and 0 not in array.shape
        and not array.layout.unreadable
    ):
        key = [
            range(n) if dim in plane.dims else np.unique([0, n - 1])
            for dim, n in array.sizes.items()
        ]
        stored = array.reader.read(key)
        is_unwritten = stored.absent is not None and stored.absent.all()
        values = None if is_unwritten else array.decoder.numbers(stored.raw, stored.absent)
    else:
        values = written_numbers(coordinate)
    if values is None or values.dtype.kind not in "iuf" or not values.size:
        return None
    axes = [coordinate.dims.index(dim) for dim in plane.dims]
    layers = np.moveaxis(values, axes, (-2, -1)).reshape(-1, *plane.shape).astype(float)
    return np.array(layers[0]) if np.array_equal(layers[0], layers[-1], equal_nan=True) else None


def _curvilinear(
    plane: Plane, crs: StatedCrs | None, y: Coordinate, x: Coordinate
) -> Placement | None:
    ys, xs = _on_plane(y, plane), _on_plane(x, plane)
    if ys is None or xs is None:
        return None
    claim = x.position and x.position[1]
    if claim and (own := crs_of.parse_crs(claim.value)):
        crs = StatedCrs(own, claim.where)
    elif x.position and x.attrs.get("standard_name") != "longitude":
        crs = crs if crs and not crs.crs.is_geographic else None
    elif crs is None or not crs.crs.is_geographic or crs.crs.is_derived:
        crs = crs_of.geographic("implied by the latitude and longitude arrays")
    is_geographic = crs is not None and crs.crs.is_geographic
    good = (
        (np.abs(ys) <= 90.001) & (np.abs(xs) <= 720)
        if is_geographic
        else np.abs(xs) + np.abs(ys) < 1e30
    )
    ys[~good] = xs[~good] = np.nan
    if not good.any():
        return None
    if is_geographic and np.ptp(xs[good]) > 180:
        # Across the antimeridian or Greenwich, count longitudes so that the grid is in one piece.
        turned = min(
            xs % 360, (xs + 180) % 360 - 180, key=lambda option: float(np.ptp(option[good]))
        )
        xs = turned if np.ptp(turned[good]) < np.ptp(xs[good]) - 20 else xs
    grid = Grid(crs and crs.crs, None, plane.shape, plane.dims, _outline(ys, xs, is_geographic))
    return Placement(
        grid, f"{y.source} and {x.source}", crs.source if crs else "", centres=(ys, xs)
    )


def _outline(ys: Floats, xs: Floats, is_geographic: bool) -> Bounds:
    """The extent of the centres, and half a typical cell around it."""
    edges = []
    for values in (xs, ys):
        steps = [np.abs(np.diff(values, axis=axis)) for axis in (0, 1)]
        half = sum(float(np.nanmedian(s)) for s in steps if np.isfinite(s).any()) / 2 or 0.5
        edges.append((float(np.nanmin(values)) - half, float(np.nanmax(values)) + half))
    (xmin, xmax), (ymin, ymax) = edges
    return (
        (xmin, max(ymin, -90), min(xmax, xmin + 360), min(ymax, 90))
        if is_geographic
        else (xmin, ymin, xmax, ymax)
    )
