"""What a map shows: a variable or three, one slice of it, and the pictures of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.placement import Placement
from geozarr_explore.catalog.selecting import single_indices
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model import paths
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.grid import Bounds
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.model.selection import Cost
from geozarr_explore.packing.decoder import Decoder
from geozarr_explore.raster import cells
from geozarr_explore.raster.slices import level_indices
from geozarr_explore.raster.viewport import (
    Viewport,
    choose_level,
    levels_of,
    placement_of,
    target_crs,
)
from geozarr_explore.raster.window import Window, blanked, window_of

if TYPE_CHECKING:
    from pyproj import CRS

_OVERVIEW_PIXELS = 128
_OVERVIEW_BYTES = 32 * 2**20
_MAX_CLASSES = 40


@dataclass(frozen=True, eq=False)
class Band:
    """One slice of one variable."""

    variable: Variable
    indices: Mapping[str, int]
    pinned: str | None = None

    @lazy
    def levels(self) -> list[Variable]:
        return levels_of(self.variable)

    @property
    def pinned_level(self) -> Variable | None:
        named = (a for a in self.levels if self.pinned in (a.path, a.rung and a.rung.member.path))
        return next(named, None) if self.pinned else None

    def slice_at(self, viewport: Viewport | None) -> tuple[Variable, tuple[int, ...]]:
        """The level that holds this slice and suits a viewport (with none, the finest), and
        the slice's indices there."""
        levels, pinned = list(self.levels), self.pinned_level
        while True:
            level = pinned or (choose_level(levels, viewport) if viewport else levels[0])
            if (index := level_indices(self.variable, level, self.indices)) is not None:
                return level, index
            levels.remove(level)
            pinned = None

    def window(self, viewport: Viewport, even: bool = True) -> Window:
        level, index = self.slice_at(viewport)
        return window_of(level, viewport, index, even)


@dataclass(frozen=True, eq=False)
class Picture:
    """Values for the screen, the top row first, with a layer for each band.

    `unread` is the cost of the whole view where only its middle fitted the budget.
    """

    values: NDArray[Any]
    bounds: Bounds
    level: Variable
    cost: Cost
    unread: Cost | None = None

    def fitted(self, viewport: Viewport) -> Picture:
        """With no more pixels than the screen has for it, so that less is sent."""
        values = self.values
        for axis, (low, high) in ((1, (0, 2)), (0, (1, 3))):
            share = (self.bounds[high] - self.bounds[low]) / (
                viewport.bbox[high] - viewport.bbox[low]
            )
            pixels = max(1, round(viewport.size[1 - axis] * share))
            if values.shape[axis] > 1.1 * pixels + 1:
                picks = (np.arange(pixels) + 0.5) * values.shape[axis] / pixels
                values = values.take(picks.astype(int), axis)
        return replace(self, values=values)

    def notice(self, budget: float) -> str:
        if self.unread is None:
            return ""
        shown = "Only the middle is shown" if self.cost.chunks else "Nothing is shown"
        return (
            f"{shown}: the whole view costs {self.unread}, and up to {format_bytes(budget)} is "
            "read unasked."
        )


@dataclass(frozen=True, eq=False)
class Scene:
    bands: tuple[Band, ...]
    crs: CRS | None = None
    units: str | None = None
    raw: bool = False
    reading: str | None = None

    @property
    def variable(self) -> Variable:
        return self.bands[0].variable

    @property
    def placement(self) -> Placement:
        return placement_of(self.variable)

    @property
    def shown_crs(self) -> CRS | None:
        return self.crs or self.placement.grid.crs

    @property
    def budget(self) -> int:
        limits = self.variable.catalog.limits
        return min(limits.preview_bytes, limits.read_bytes)

    @property
    def is_rgb(self) -> bool:
        return len(self.bands) == 3

    @lazy
    def bounds(self) -> Bounds:
        return cells.bounds_in(self.placement, self.crs)

    @lazy
    def classes(self) -> dict[int | float, str]:
        flags = self.variable.decoder.flags
        if self.variable.layout.dtype.kind == "b" and not self.is_rgb:
            return {0: "False", 1: "True"}
        is_shown = flags is not None and not self.is_rgb and len(flags.classes) <= _MAX_CLASSES
        return dict(sorted(flags.classes.items())) if flags and is_shown else {}

    def picture(self, viewport: Viewport, unlimited: bool = False) -> Picture:
        """The view, or as much of its middle as a widget may read unasked."""
        return self._picture(viewport, None if unlimited else self.budget).fitted(viewport)

    def coarser(self, viewport: Viewport) -> Viewport | None:
        """A viewport whose picture is much cheaper than this one's, and so worth showing first."""
        if len(self.bands[0].levels) < 2 or self.bands[0].pinned:
            return None
        full, rough = (self.bands[0].window(v) for v in (viewport, viewport.coarsened(6)))
        return viewport.coarsened(6) if rough.cost.bytes * 3 <= full.cost.bytes else None

    @lazy
    def overview(self) -> Picture:
        """A small picture from a coarse level, over as much of the array as is cheap to read."""
        unpinned = replace(self, bands=tuple(replace(band, pinned=None) for band in self.bands))
        whole = Viewport(self.bounds, (_OVERVIEW_PIXELS,) * 2, self.crs)
        one_chunk = sum(b.levels[-1].cost([range(1)] * len(b.indices)).bytes for b in self.bands)
        cheap = unpinned._picture(whole, min(self.budget, max(_OVERVIEW_BYTES, 4 * one_chunk)))
        is_enough = cheap.unread is None or np.isfinite(cheap.values).any()
        return cheap if is_enough else unpinned._picture(whole, self.budget)

    def limits(self, log: bool = False, fit: Viewport | None = None) -> list[tuple[float, float]]:
        """The 2nd and 98th percentile of each band, in the viewport `fit` or in the overview."""
        values = (self.picture(fit) if fit else self.overview).values
        return [robust_limits(values[..., band], log) for band in range(len(self.bands))]

    def lon_lat(self, x: Any, y: Any) -> tuple[Any, Any] | None:
        from pyproj import CRS

        crs = self.shown_crs
        if crs is None or crs.geodetic_crs is None:
            return None
        is_earth = crs.ellipsoid is not None and abs(crs.ellipsoid.semi_major_metre - 6.375e6) < 1e5
        return cells.reproject(x, y, crs, CRS.from_epsg(4326) if is_earth else crs.geodetic_crs)

    def cell_at(self, x: float, y: float, band: Band) -> tuple[Variable, dict[str, int]] | None:
        """The array and the indices of the cell at a point, at the pinned or the finest level."""
        finest, index = band.slice_at(None)
        placement = placement_of(finest)
        at = cells.reproject(np.array([x]), np.array([y]), self.crs, placement.grid.crs)
        row, column = (
            int(i[0])
            for i in map(cells.whole, cells.positions(placement, *at), placement.grid.shape)
        )
        if min(row, column) < 0:
            return None
        indices = dict(zip(finest.dims, index, strict=True))
        return finest, indices | dict(zip(placement.grid.dims, (row, column), strict=True))

    def decoder(self, level: Variable) -> Decoder:
        return level.decoder_for(level.offered(self.reading))

    def _picture(self, viewport: Viewport, budget: float | None) -> Picture:
        wraps = self.placement.is_geographic and self.crs is None
        if not wraps or viewport.bbox[2] - viewport.bbox[0] > 360:
            viewport = viewport.within(self.bounds)
        windows = [band.window(viewport) for band in self.bands]
        unread = None
        if budget is not None and not _cost(windows).fits(budget):
            unread, level = _cost(windows), windows[0].level
            bands = [
                replace(b, pinned=w.level.path) for b, w in zip(self.bands, windows, strict=True)
            ]
            if not (windows := _middle(bands, viewport, budget)):
                return Picture(self._nothing(), viewport.bbox, level, Cost(), unread)
        first, cost = windows[0], _cost(windows)
        if first.bounds is None:
            return Picture(self._nothing(), viewport.bbox, first.level, Cost(), unread)
        layers = [_onto(self._read(window, cost.bytes), window, first) for window in windows]
        return Picture(np.stack(layers, axis=-1), first.bounds, first.level, cost, unread)

    def _nothing(self) -> NDArray[Any]:
        return np.full((1, 1, len(self.bands)), np.nan, np.float32)

    def _read(self, window: Window, limit: int) -> NDArray[Any]:
        stored, decoder = window.read(max(limit, self.budget)), self.decoder(window.level)
        values = decoder.plotted(stored.raw, stored.absent, self.units, self.raw)
        return blanked(values, window.inside)


def _cost(windows: list[Window]) -> Cost:
    return sum((window.cost for window in windows), Cost())


def _middle(bands: list[Band], viewport: Viewport, budget: float) -> list[Window]:
    """The windows of the largest middle part of a viewport that fits the budget, if any does."""
    best: list[Window] = []
    fitting, too_large = 0.0, 1.0
    while too_large > 1e-12 and too_large - fitting > fitting / 32:
        share = (fitting + too_large) / 2
        windows = [band.window(viewport.shrunk(share)) for band in bands]
        if _cost(windows).fits(budget):
            best, fitting = windows, share
        else:
            too_large = share
    return best


def _onto(values: NDArray[Any], window: Window, target: Window) -> NDArray[Any]:
    """A band at the pixels of another, by nearest neighbour."""
    if window.bounds == target.bounds and values.shape == (len(target.y), len(target.x)):
        return values
    if window.bounds is None:
        return np.full((len(target.y), len(target.x)), np.nan, values.dtype)
    xmin, ymin, xmax, ymax = window.bounds
    is_y_down = len(window.y) > 1 and window.y[0] < window.y[-1]
    down = (target.y - ymin if is_y_down else ymax - target.y) / (ymax - ymin)
    rows = cells.whole(down * len(window.y), len(window.y))
    columns = cells.whole((target.x - xmin) / (xmax - xmin) * len(window.x), len(window.x))
    return blanked(values[np.ix_(rows, columns)], np.outer(rows >= 0, columns >= 0))


def robust_limits(values: NDArray[Any], log: bool = False) -> tuple[float, float]:
    kept = values[np.isfinite(values) & ((values > 0) if log else True)]
    if not kept.size:
        return (1.0, 10.0) if log else (0.0, 1.0)
    low, high = np.percentile(kept, [2, 98]).tolist()
    if low == high:
        low, high = float(kept.min()), float(kept.max())
    margin = (abs(low) / 10 or 1) * (low == high)
    return low - margin, high + margin


def can_draw(variable: Variable) -> bool:
    is_readable = variable.layout.unreadable is None and variable.layout.dtype.kind in "biufc"
    return is_readable and len(variable.shape) > 0 and 0 not in variable.shape


def make_scene(
    variable: Variable,
    select: Mapping[str, Any] | None = None,
    crs: Any = None,
    level: str | None = None,
    rgb: Any = None,
    **decoding: Any,
) -> Scene:
    """`rgb` is three variable names, a dimension of bands, or ``{dimension: three indices}``."""
    indices = single_indices(variable, select)
    if level is not None:
        options = [a.rung.member.path if a.rung else a.path for a in levels_of(variable)]
        named = [
            o for o in options if level in (o, paths.basename(o), paths.child(o, variable.name))
        ]
        if not named:
            raise SelectionError(
                f"{variable.path} has no level {level!r}. Its levels: {', '.join(options)}."
            )
        level = named[0]
    variable.decoder_for(decoding.get("reading")).conversion(decoding.get("units"))
    slices = [(variable, indices)] if rgb is None else _three_bands(variable, indices, rgb)
    bands = tuple(Band(array, index, level) for array, index in slices)
    return Scene(bands, target_crs(variable, crs), **decoding)


def companions(variable: Variable) -> dict[str, Variable]:
    """The variables that can be drawn in this one's place or with it, by name."""
    catalog, rung = variable.catalog, variable.rung
    if rung is not None:
        arrays = [a for member, _ in rung.pyramid.by_size for a in rung.pyramid.rasters(member)]
        arrays = [a for a in arrays if a.rung is None or a.rung.base is a]
    else:
        siblings = catalog.children(paths.parent(variable.path))[:500]
        arrays = [catalog.variable(d.path) for d in siblings if len(d.shape) > 1]
        arrays = [a for a in arrays if catalog.references.role(a.document) == "data"]
    found = {array.name: array for array in reversed(arrays) if can_draw(array)}
    return found | {(rung.base.name if rung else variable.name): variable}


def _three_bands(
    variable: Variable, indices: dict[str, int], rgb: Any
) -> list[tuple[Variable, dict[str, int]]]:
    rgb = {rgb: (0, 1, 2)} if isinstance(rgb, str) else rgb
    chosen = list(next(iter(rgb.values()), ()) if isinstance(rgb, Mapping) else rgb)
    if len(chosen) != 3:
        raise SelectionError(
            f'rgb takes three variable names, or {{"band": [2, 1, 0]}}; not {rgb!r}.'
        )
    if isinstance(rgb, Mapping):
        dim = next(iter(rgb))
        return [(variable, single_indices(variable, {**indices, dim: index})) for index in chosen]
    known, catalog = companions(variable), variable.catalog
    arrays = [
        known.get(name)
        or catalog.variable(paths.resolve(paths.parent(variable.path), str(name)) or name)
        for name in chosen
    ]
    spatial = placement_of(variable).grid.dims
    shared = {dim: index for dim, index in indices.items() if dim not in spatial}
    return [
        (a, single_indices(a, {d: i for d, i in shared.items() if d in a.dims})) for a in arrays
    ]
