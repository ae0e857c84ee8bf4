"""The corners of a curvilinear grid's cells: as stated, or else going by their centres.

A point is three numbers along a last axis: a vector from the middle of the globe, or x, y and 1 on
a flat map. Either way, a straight edge lies in a plane through the origin.
"""

from __future__ import annotations

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.geometry.axes import Floats, Ints

#: From a cell to each of its corners in the lattice of corners, going round it.
CORNERS = ((0, 0), (0, 1), (1, 1), (1, 0))


class Vertices(NamedTuple):
    """The stated corners, over rows, columns and the four of them in any one order."""

    y: Floats
    x: Floats


def stated_where_sound(stated: Floats, estimated: Floats, centres: Floats) -> Floats:
    """Each cell's stated corners if they enclose its centre, in the order of the estimated ones.

    Both are over corners, cells and the three numbers of a point.
    """
    some = slice(None, None, len(centres) // 1000 + 1)
    apart = np.linalg.norm(stated[:, None, some] - estimated[None, :, some], axis=-1)
    is_known = np.isfinite(apart).all(axis=(0, 1))
    if not is_known.any():
        return estimated
    typical = np.median(apart[..., is_known], axis=-1) ** 2
    stated = stated[list(min(permutations(range(4)), key=lambda o: typical[o, range(4)].sum()))]

    sides = np.sign(dot(edge_normals(stated), centres - stated))
    # One edge may have no length, as at a pole.
    return np.where((np.abs(sides.sum(axis=0)) >= 3)[:, None], stated, estimated)


def edge_normals(corners: Floats) -> Floats:
    """Square to the edge from each corner to the next."""
    return np.cross(corners, np.roll(corners, -1, axis=0) - corners)


def dot(one: Floats, other: Floats) -> Floats:
    """The scalar products of many points."""
    return np.asarray(np.einsum("...i,...i->...", one, other))


def corners_around(centres: Floats, is_spherical: bool) -> Floats:
    """The lattice of corners, which has one more row and one more column than `centres`."""
    padded = np.pad(centres, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    if _goes_round(centres):
        padded[:, 0], padded[:, -1] = padded[:, -2], padded[:, 1]
    in_pairs = padded[:-1] + padded[1:]
    corners: Floats = in_pairs[:, :-1] + in_pairs[:, 1:]
    corners /= 4

    # At the border and beside holes, each cell goes on by half a step, and they share the mean.
    rim = np.stack(np.nonzero(on_rim(np.isfinite(centres[..., 0]))))
    down, across = _steps(padded, rim, is_spherical)
    places = np.concatenate([rim + np.array(corner)[:, None] for corner in CORNERS], axis=1)
    estimates = np.concatenate(
        [centres[tuple(rim)] + (row - 0.5) * down + (col - 0.5) * across for row, col in CORNERS]
    )
    is_open = np.isnan(corners[places[0], places[1], 0])
    numbers, which = np.unique(
        np.ravel_multi_index(tuple(places[:, is_open]), corners.shape[:2]), return_inverse=True
    )
    sums = np.stack([np.bincount(which, part) for part in estimates[is_open].T], axis=-1)
    corners[np.unravel_index(numbers, corners.shape[:2])] = sums / np.bincount(which)[:, None]
    return corners


def on_rim(has_position: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The cells that touch the border of the grid, or a cell with no position."""
    padded = np.pad(has_position, 1)
    in_threes = padded[:-2] & padded[1:-1] & padded[2:]
    return np.asarray(has_position & ~(in_threes[:, :-2] & in_threes[:, 1:-1] & in_threes[:, 2:]))


def _goes_round(centres: Floats) -> bool:
    """Whether the first column is one step on from the last."""
    if centres.shape[1] < 6:
        return False
    seam, step = (np.linalg.norm(centres[:, 0] - centres[:, n], axis=-1) for n in (-1, 1))
    is_known = np.isfinite(seam + step)
    fits = (step / 2 < seam) & (seam < step * 1.5)
    return bool(is_known.any() and fits[is_known].mean() > 0.9)


def _steps(padded: Floats, cells: Ints, is_spherical: bool) -> tuple[Floats, Floats]:
    """From each cell, one step down and one across."""
    here = padded[tuple(cells + 1)]
    up = here if is_spherical else np.array([0.0, 0.0, 1.0])
    down, across = (_step(padded, cells, axis, up) for axis in (0, 1))
    if np.isnan(down).all() and np.isnan(across).all():
        # Nothing says how large the cells are, so they are one degree or one unit wide.
        eastward = (
            np.cross([0, 1e-9, 1], here) if is_spherical else np.zeros_like(here) + np.eye(3)[0]
        )
        size = np.radians(1) if is_spherical else 1
        across = size * eastward / np.linalg.norm(eastward, axis=-1, keepdims=True)
    # A single row or column does not say how thick it is, so its cells are taken to be square.
    if np.isnan(down).all():
        return np.cross(up, across), across
    if np.isnan(across).all():
        return down, np.cross(up, down)
    return down, across


def _step(padded: Floats, cells: Ints, axis: int, up: Floats) -> Floats:
    """By the neighbours on both sides, or on one; with none, by the nearest cell that has any."""
    from scipy.spatial import KDTree

    one = np.eye(2, dtype=int)[:, [axis]]
    before, here, after = (padded[tuple(cells + 1 + n * one)] for n in (-1, 0, 1))
    step = np.where(
        np.isnan(before + after), np.fmax(after - here, here - before), (after - before) / 2
    )
    is_known = np.isfinite(step[:, 0])
    if is_known.any() and not is_known.all():
        _, nearest = KDTree(cells.T[is_known]).query(cells.T[~is_known])
        step[~is_known] = step[is_known][nearest]
    # Along the ground, not through it.
    return np.asarray(step - up * (step * up).sum(axis=-1, keepdims=True))
