"""How the cells of a pyramid's level lie on those of the level that it is derived from."""

from __future__ import annotations

import math
from dataclasses import dataclass

from affine import Affine

from geozarr_explore.catalog.plane import Plane
from geozarr_explore.conventions.facts import LevelClaim

#: Something along y, and along x.
Pair = tuple[float, float]


@dataclass(frozen=True)
class LevelScale:
    """`transform` takes a level's pixels to its source's. `origin` says how that is known."""

    transform: Affine
    is_declared: bool
    origin: str


def declared_scale(
    claim: LevelClaim, plane: Plane, source: Plane, pyramid: str
) -> LevelScale | None:
    """The scale and translation of the level's entry in the layout, if it has a scale."""
    if not claim.scale:
        return None
    down, across = _scale_along(claim.scale, plane, source)
    rows, columns = _along(claim.translation, plane) if claim.translation else (0, 0)
    transform = Affine.translation(columns, rows) @ Affine.scale(across, down)
    return LevelScale(transform, is_declared=True, origin=f"the layout of {pyramid}")


def scale_by_shapes(plane: Plane, source: Plane) -> LevelScale:
    """For a level that declares no scale, and so is taken to cover its source."""
    down, across = map(_ratio, source.shape, plane.shape)
    transform = Affine.scale(across, down)
    return LevelScale(transform, is_declared=False, origin="the ratio of the shapes")


def explains_shapes(scale: LevelScale, plane: Plane, source: Plane) -> bool:
    """Whether scaling the source gives the level's shape, with the last cell trimmed or padded."""
    return _fits((scale.transform.e, scale.transform.a), plane, source)


def _scale_along(numbers: tuple[float, ...], plane: Plane, source: Plane) -> Pair:
    pair = _along(numbers, plane)
    if _has_every_dimension(numbers, plane) or plane.axes[0] < plane.axes[1]:
        return pair
    # Where x is stored first, two numbers may be in that order; the shapes tell.
    if not _fits(pair, plane, source) and _fits(pair[::-1], plane, source):
        return pair[::-1]
    return pair


def _along(numbers: tuple[float, ...], plane: Plane) -> Pair:
    """The y and x of numbers given for every dimension, for y and x, or as one for both."""
    if _has_every_dimension(numbers, plane):
        return numbers[plane.axes[0]], numbers[plane.axes[1]]
    if len(numbers) == 1:
        return numbers[0], numbers[0]
    return numbers[-2], numbers[-1]


def _has_every_dimension(numbers: tuple[float, ...], plane: Plane) -> bool:
    return len(numbers) > max(2, *plane.axes)


def _fits(scale: Pair, plane: Plane, source: Plane) -> bool:
    return all(map(_gives_length, source.shape, scale, plane.shape))


def _gives_length(source: int, factor: float, own: int) -> bool:
    return abs(source / factor - own) < 1


def _ratio(source: int, own: int) -> float:
    """A whole factor where one explains the lengths, since writers trim or pad the last cell."""
    exact = source / own
    if exact.is_integer():
        return exact
    power_of_two = 2 ** max(0, round(math.log2(exact)))
    for whole in (power_of_two, max(1, round(exact))):
        if _gives_length(source, whole, own):
            return float(whole)
    return exact
