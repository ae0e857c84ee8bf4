"""From coordinate values, dates and labels to indices, for `selection.py` alone."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.indices import Indices


def by_value(coordinate: Coordinate, value: Any, where: str) -> int | Indices:
    """The index nearest to a value, or the indices within a slice of values, ends included."""
    if coordinate.shape == (0,):
        raise SelectionError(f"{where} is empty, so no value lies on it.")
    regular = coordinate.regular
    # A regular axis is known by its ends, however long it is.
    last = coordinate.shape[0] - 1
    written = coordinate.numbers(
        np.unique(np.clip([0, 1, last - 1, last], 0, last)) if regular else None
    )
    if written.dtype.kind not in "iufM":
        labels = coordinate.labels()
        if str(value) not in labels:
            raise SelectionError(
                f"{where} has no label {value!r}. It has {', '.join(labels[:12])}."
            )
        return labels.index(str(value))
    axis = _Axis(coordinate, written, where)
    return axis.between(value) if isinstance(value, slice) else axis.nearest(value)


class _Axis:
    def __init__(self, coordinate: Coordinate, written: NDArray[Any], where: str) -> None:
        self._coordinate, self._dtype, self._where = coordinate, written.dtype, where
        self._regular = coordinate.regular
        self._is_longitude = coordinate.ground_direction == "X"
        if written.dtype.kind == "M":
            written = np.where(np.isnat(written), np.nan, written.astype("M8[us]").astype(float))
        self._numbers: NDArray[np.float64] = written.astype(float)
        if np.isnan(self._numbers).all():
            raise SelectionError(f"{where} holds no values. Use select= with an index.")
        if (
            self._is_longitude
            and not self._regular
            and (np.abs(np.diff(self._numbers)) > 180).sum() == 1
        ):
            self._numbers = np.unwrap(self._numbers, period=360)

    def nearest(self, value: Any) -> int:
        number, known = self._number(value), np.unique(self._numbers[~np.isnan(self._numbers)])
        low, high = known[0], known[-1]
        if self._is_longitude and not low <= number <= high and abs(number) <= 720:
            number += 360 * round(((low + high) / 2 - number) / 360)
        # The nearest cell to a place that the data does not reach would be a wrong answer.
        if len(known) > 1 and not 2 * low - known[1] <= number <= 2 * high - known[-2]:
            coordinate = self._coordinate
            first, last = coordinate.labels(np.array([0, coordinate.shape[0] - 1]))
            units = f" {coordinate.units}" if coordinate.units and not coordinate.time else ""
            raise SelectionError(
                f"{value} is outside {self._where}, which runs from {first} to {last}{units}."
            )
        if self._regular:
            return self._regular.nearest(number)
        distance = np.abs(self._numbers - number)
        closest = np.flatnonzero(distance == np.nanmin(distance))
        return int(closest[np.argmax(self._numbers[closest])])

    def between(self, span: slice) -> Indices:
        numbers = self._numbers
        sign = -1 if numbers[0] > numbers[-1] else 1
        start = -sign * math.inf if span.start is None else self._number(span.start, sign < 0)
        stop = sign * math.inf if span.stop is None else self._number(span.stop, sign > 0)
        if self._is_longitude and sign * (start - stop) > 180:
            stop += sign * 360
        low, high = sorted((start, stop))
        if self._is_longitude and high - low < 360 and self._coordinate.shape[0] < 2**24:
            every = self._regular.centres() if self._regular else numbers
            east_of_low = (every - low + 1e-9) % 360
            found = np.flatnonzero(east_of_low <= high - low + 2e-9)
            found = found[np.argsort(sign * east_of_low[found], kind="stable")]
        elif self._regular:
            return self._regular.between(low, high)[:: self._stride(span)]
        else:
            found = np.flatnonzero((numbers >= low) & (numbers <= high))
        return found[:: self._stride(span)]

    def _stride(self, span: slice) -> int:
        if span.step is None or (isinstance(span.step, int) and span.step > 0):
            return span.step or 1
        raise SelectionError(
            f"The step of a slice along {self._where} counts cells, so it cannot be {span.step!r}."
        )

    def _number(self, value: Any, is_end: bool = False) -> float:
        """With `is_end`, a date such as ``"2020-02"`` means the end of that period."""
        time, is_date = self._coordinate.time, self._dtype.kind == "M"
        if time and not isinstance(value, int | float | np.number):
            return time.encode(value, is_end)
        try:
            if is_date:
                is_period = int(is_end and isinstance(value, str))
                date = np.datetime64(value)
                date += np.array(is_period, date.dtype.str.replace("M", "m", 1))
                number = float(date.astype("M8[us]").astype(float)) - is_period
            else:
                # 10.1 is meant to equal the float32 that was written as 10.1.
                with np.errstate(over="ignore"):
                    number = float(np.float32(value) if self._dtype == np.float32 else value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if math.isnan(number):
            raise SelectionError(
                f"{value!r} is not a {'date' if is_date else 'number'}, as {self._where} needs."
            )
        return number
