"""Cells that have been read, with the decoder that gives them meaning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.status import Status
from geozarr_explore.packing.decoder import Decoder


@dataclass(frozen=True, eq=False)
class Cells:
    """`raw` holds the stored values.

    Where there are any, `absent` marks the cells of unwritten chunks, and `outside` the points
    that lie on no cell, whose stored value means nothing.
    """

    raw: NDArray[Any]
    absent: NDArray[np.bool_] | None
    decoder: Decoder
    outside: NDArray[np.bool_] | None = None

    @property
    def is_unwritten(self) -> bool:
        """Whether every cell lies in an unwritten chunk."""
        return self.absent is not None and bool(self.absent.all())

    def rearranged(self, arrange: Callable[[NDArray[Any]], NDArray[Any]]) -> Cells:
        """The same cells in another shape or order."""
        absent = None if self.absent is None else arrange(self.absent)
        outside = None if self.outside is None else arrange(self.outside)
        return Cells(arrange(self.raw), absent, self.decoder, outside)

    def decoded(self, units: str | None = None) -> NDArray[Any]:
        """Decoded values; dates where the units count from an epoch."""
        return blanked(self.decoder.decode(self.raw, self.absent, units), self.outside)

    def numbers(self) -> NDArray[Any]:
        """Decoded values, with times left as numbers."""
        return blanked(self.decoder.numbers(self.raw, self.absent), self.outside)

    def plotted(self, units: str | None, as_stored: bool) -> NDArray[Any]:
        """Real floats to draw, NaN where missing."""
        return blanked(self.decoder.plotted(self.raw, self.absent, units, as_stored), self.outside)

    def status(self) -> NDArray[np.uint8]:
        """A `Status` for each cell."""
        status = self.decoder.status(self.raw, self.absent)
        if self.outside is not None:
            status[self.outside] = Status.OUTSIDE
        return status


def blanked(values: NDArray[Any], outside: NDArray[np.bool_] | None) -> NDArray[Any]:
    """`values`, missing where they are `outside`; in a wider type, if theirs has no NaN."""
    if outside is None or not outside.any():
        return values
    if values.dtype.kind in "mM":
        return np.where(outside, np.array("NaT", values.dtype), values)
    kind = np.result_type(values.dtype, np.float32) if values.dtype.kind in "biufc" else object
    return np.where(outside, np.nan, values.astype(kind, copy=False))
