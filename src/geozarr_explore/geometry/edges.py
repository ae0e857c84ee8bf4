"""Where the cells along one axis end: as the store states it, or else going by their centres.

Throughout, `edges` has a row for each cell, which holds its lower and its upper edge.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

#: Numbers that are off by no more than this share of a cell are off only by rounding.
ROUNDING = 1 / 500
#: A step between longitudes is a gap if it is this many times as wide as every other.
_WIDE_GAP = 2.5


def edges_around(centres: Floats) -> Floats:
    """Half-way between the centres, which rise or fall throughout."""
    if len(centres) == 1:
        return np.array([[centres[0] - 0.5, centres[0] + 0.5]])
    inner = (centres[:-1] + centres[1:]) / 2
    lines = np.concatenate([[2 * centres[0] - inner[0]], inner, [2 * centres[-1] - inner[-1]]])
    return np.sort(np.stack([lines[:-1], lines[1:]], axis=-1))


def cells_before_gap(longitudes: Floats) -> int:
    """How many sorted longitudes come before their one wide gap; 0 if they have none.

    Sorting a region across Greenwich or the antimeridian puts the rest of the world in its middle.
    """
    steps = np.abs(np.diff(longitudes))
    across_seam = 360 - steps.sum()
    if not steps.size or across_seam < -1e-4:
        return 0
    widest = int(steps.argmax())
    next_widest = np.delete(steps, widest).max(initial=across_seam)
    return widest + 1 if steps[widest] > _WIDE_GAP * next_widest > 0 else 0


def edges_across_seam(longitudes: Floats, before_gap: int) -> Floats:
    """The cells at the two ends of the axis meet, and those beside the gap do not."""
    turns = np.zeros_like(longitudes)
    turns[:before_gap] = 360 if longitudes[0] < longitudes[-1] else -360
    in_one_piece = np.roll(longitudes + turns, -before_gap)
    return np.roll(edges_around(in_one_piece), before_gap, axis=0) - turns[:, None]


def usable_edges(
    stated: Floats, centres: Floats, is_longitude: bool, noise: float
) -> Floats | None:
    """Stated bounds, in either order, as edges; None unless each cell holds its centre.

    `noise` is how far off the type that they are stored in can put them.
    """
    if not (np.abs(stated) < 1e100).all():
        return None
    edges = np.sort(_turned_to_centres(stated, centres) if is_longitude else stated)
    low, high = edges.T
    slack = np.maximum((high - low) * ROUNDING, noise)
    if not ((low < high) & (low - slack <= centres) & (centres <= high + slack)).all():
        return None

    order = np.argsort(centres)
    below, above = order[:-1], order[1:]
    # Neighbours that overlap, or all but touch, share the edge that is nearest half-way.
    meets = low[above] - high[below] <= slack[below]
    below, above = below[meets], above[meets]
    shared = np.median([low[above], high[below], (centres[below] + centres[above]) / 2], axis=0)
    high[below] = low[above] = shared
    return edges if (low < high).all() else None


def _turned_to_centres(stated: Floats, centres: Floats) -> Floats:
    """The cell around 0 may be written as 359.5 to 0.5."""
    if np.ptp(stated, axis=1).min() >= 360:
        return stated  # A zonal mean goes all the way round.
    return stated - 360 * np.round((stated - centres[:, None]) / 360)
