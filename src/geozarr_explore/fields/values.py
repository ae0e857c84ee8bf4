"""Stored and decoded values of the same cells."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.status import Status
from geozarr_explore.model.text import dimensions, html_table, shorten, text_table
from geozarr_explore.packing.cells import Cells
from geozarr_explore.packing.digits import stored_text

MISSING_WORDS = {Status.NODATA: "nodata", Status.OUT_OF_RANGE: "out of range"}
_HEADER = ("index", "stored", "decoded", "status")
_CELLS_SHOWN = 12


class Values:
    """What `Array.read` returns.

    Attributes
    ----------
    raw
        What is on disk, in the stored type.
    decoded
        What it means, with NaN (for dates, NaT) where it is missing.
    units
        The unit of `decoded`.
    """

    def __init__(self, cells: Cells, units: str | None) -> None:
        self._cells, self._text = cells, cells.decoder.formatter(units)
        self.raw, self.decoded = cells.raw, cells.decoded(units)
        if np.shares_memory(self.decoded, self.raw):
            self.decoded = self.decoded.copy()  # Changing one must not change the other.
        self.units = units or cells.decoder.units

    @lazy
    def status(self) -> NDArray[np.uint8]:
        """A `Status` for each cell."""
        return self._cells.status()

    def _cell(self, index: tuple[int, ...]) -> tuple[str, str, str]:
        """The stored value, the decoded value and the status, as text. A missing cell says why."""
        raw, status = self.raw[index], Status(self.status[index])
        decoded = MISSING_WORDS.get(status) or self._text(raw, self.decoded[index])
        return stored_text(raw), decoded, status.name

    def _rows(self) -> list[tuple[str, ...]]:
        """A row for each of the first cells, and one of ellipses if there are more."""
        rows: list[tuple[str, ...]] = []
        for position in range(min(self.raw.size, _CELLS_SHOWN)):
            index = tuple(map(int, np.unravel_index(position, self.raw.shape)))
            rows.append((str(list(index)), *map(shorten, self._cell(index))))
        if self.raw.size > _CELLS_SHOWN:
            rows.append(tuple("…" for _ in _HEADER))
        return rows

    def _title(self) -> str:
        """The shape, both types and the unit."""
        types = f"stored {self.raw.dtype}, decoded {self.decoded.dtype}"
        return f"Values {dimensions(self.raw.shape)}: {types} {self.units or ''}".strip()

    def __repr__(self) -> str:
        return f"{text_table([[self._title()]])}\n{text_table([_HEADER, *self._rows()])}"

    def _repr_html_(self) -> str:
        return html_table(self._rows(), _HEADER, self._title())
