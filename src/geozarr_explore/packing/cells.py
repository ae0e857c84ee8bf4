"""Cells that have been read, with the decoder that gives them meaning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.packing.decoder import Decoder


@dataclass(frozen=True, eq=False)
class Cells:
    """`raw` holds the stored values. `absent` marks those of unwritten chunks, if there are any."""

    raw: NDArray[Any]
    absent: NDArray[np.bool_] | None
    decoder: Decoder

    @property
    def is_unwritten(self) -> bool:
        """Whether every cell lies in an unwritten chunk."""
        return self.absent is not None and bool(self.absent.all())

    def rearranged(self, arrange: Callable[[NDArray[Any]], NDArray[Any]]) -> Cells:
        """The same cells in another shape or order."""
        absent = None if self.absent is None else arrange(self.absent)
        return Cells(arrange(self.raw), absent, self.decoder)

    def decoded(self, units: str | None = None) -> NDArray[Any]:
        """Decoded values; dates where the units count from an epoch."""
        return self.decoder.decode(self.raw, self.absent, units)

    def numbers(self) -> NDArray[Any]:
        """Decoded values, with times left as numbers."""
        return self.decoder.numbers(self.raw, self.absent)

    def plotted(self, units: str | None, as_stored: bool) -> NDArray[Any]:
        """Real floats to draw, NaN where missing."""
        return self.decoder.plotted(self.raw, self.absent, units, as_stored)

    def status(self) -> NDArray[np.uint8]:
        """A `Status` for each cell."""
        return self.decoder.status(self.raw, self.absent)
