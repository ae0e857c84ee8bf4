"""All that is kept of the cells that have been read."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.fields.reducing.histogram import Histogram, histogram_of
from geozarr_explore.fields.reducing.sums import Sums, count_of, present_in, sums_of, total_of
from geozarr_explore.geometry.axes import Floats, Ints
from geozarr_explore.model.indices import Mask
from geozarr_explore.packing.cells import Cells
from geozarr_explore.packing.flags import Flags
from geozarr_explore.packing.time import NOT_A_TIME


class Wanted(NamedTuple):
    """What is worked out. Unless it `is_weighted`, areas serve only the classes of `flags`."""

    units: str | None
    flags: Flags | None
    is_weighted: bool
    has_histogram: bool


class Ground(NamedTuple):
    """For some cells: which are `inside` a region, their `areas`, and which have none.

    Each broadcasts against the cells. With no mask all are inside, or none lacks its area.
    """

    inside: Mask | None = None
    areas: Floats | None = None
    unmeasured: Mask | None = None


@dataclass
class Totals:
    """`cells` are all that were looked at; `unmeasured` have a value, but no area.

    The counts and areas of classes are over steps and classes.
    """

    sums: Sums
    class_counts: Ints
    class_areas: Floats
    histogram: Histogram = field(default_factory=Histogram)
    cells: int = 0
    absent: int = 0
    unmeasured: int = 0

    @classmethod
    def empty(cls, steps: int, wanted: Wanted) -> Totals:
        shape = steps, len(wanted.flags.meanings) if wanted.flags else 0
        return cls(Sums.empty(steps), np.zeros(shape, np.int64), np.zeros(shape))

    def add(self, other: Totals, first_step: int = 0) -> None:
        at = slice(first_step, first_step + len(other.class_counts))
        self.sums.add(other.sums, at)
        self.class_counts[at] += other.class_counts
        self.class_areas[at] += other.class_areas
        if other.histogram.bins:
            self.histogram += other.histogram
        self.cells += other.cells
        self.absent += other.absent
        self.unmeasured += other.unmeasured

    def repeated(self, times: int) -> Totals:
        """As if each cell were there so many times."""
        classes = self.class_counts * times, self.class_areas * times
        counts = self.cells * times, self.absent * times, self.unmeasured * times
        return Totals(self.sums.repeated(times), *classes, self.histogram.repeated(times), *counts)

    def tiled(self, times: int) -> Totals:
        """Its steps, so many times over."""
        counts, areas = (
            np.tile(self.class_counts, (times, 1)),
            np.tile(self.class_areas, (times, 1)),
        )
        sums = self.sums.tiled(times)
        return replace(self.repeated(times), sums=sums, class_counts=counts, class_areas=areas)


def totals_of(cells: Cells, ground: Ground, wanted: Wanted) -> Totals:
    """`cells` are over steps and two more axes."""
    numbers = _numbers(cells, wanted.units)
    with np.errstate(invalid="ignore"):  # A signalling NaN is only missing, like any other.
        if ground.inside is not None:
            numbers = np.where(ground.inside, numbers, np.nan)
        present, values = present_in(numbers), numbers.astype(np.float64, order="C")
    counts = present.counts

    histogram = Histogram()
    if wanted.has_histogram:
        histogram = histogram_of(values.ravel() if counts is None else values[counts])
    as_classes = values
    if wanted.flags is not None and wanted.units is not None:
        as_classes = np.where(np.isnan(values), np.nan, _numbers(cells, None).astype(np.float64))
    classes = _classes(as_classes, wanted.flags, ground.areas)
    return Totals(
        sums_of(values, present, ground.areas if wanted.is_weighted else None),
        *classes,
        histogram,
        cells=_marked(np.ones((1, 1, 1), bool), ground.inside, values.shape),
        absent=_marked(cells.absent, ground.inside, values.shape),
        unmeasured=_marked(ground.unmeasured, counts, values.shape),
    )


def _numbers(cells: Cells, units: str | None) -> NDArray[Any]:
    """NaN where a value is missing. They may be the stored cells themselves."""
    numbers = cells.decoder.numbers(cells.raw, cells.absent, units)
    if cells.decoder.recipe.time is None:
        return numbers
    return np.where(numbers == NOT_A_TIME, np.nan, numbers)


def _marked(marks: Mask | None, among: Mask | None, shape: tuple[int, ...]) -> int:
    if marks is None:
        return 0
    both = marks if among is None else marks & among
    return int(np.count_nonzero(both)) * (shape[0] * shape[1] * shape[2] // both.size)


def _classes(values: Floats, flags: Flags | None, areas: Floats | None) -> tuple[Ints, Floats]:
    """The count and the area of each, over steps and classes."""
    shape = len(values), len(flags.meanings) if flags else 0
    counts, covered = np.zeros(shape, np.int64), np.zeros(shape)
    for number, members in enumerate(flags.members(values) if flags else ()):
        counts[:, number] = count_of(members)
        if areas is not None and counts[:, number].any():
            covered[:, number] = total_of(areas * members, values.shape)
    return counts, covered
