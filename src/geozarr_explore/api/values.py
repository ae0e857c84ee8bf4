"""Stored and decoded values of the same cells, and where those lie."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import DTypeLike, NDArray

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.fields.selection import Selection
from geozarr_explore.fields.whereabouts import Whereabouts, whereabouts_of
from geozarr_explore.model.errors import Error, StoreError
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.status import Status
from geozarr_explore.model.text import dimensions, html_table, html_text, shorten, text_table
from geozarr_explore.packing.digits import stored_text

if TYPE_CHECKING:
    import xarray as xr

_MISSING_WORDS = {
    Status.NODATA: "nodata",
    Status.OUT_OF_RANGE: "out of range",
    Status.OUTSIDE: "outside",
}
_CELLS_SHOWN = 12


class Values:
    """What `Array.read` and `Array.points` return. ``np.asarray(values)`` is `decoded`.

    It pickles with its coordinates, and without its store.

    Attributes
    ----------
    raw
        What is on disk, in the stored type. It is 0 for a point outside the grid.
    decoded
        What it means, with NaN (for dates, NaT) where it is missing.
    units
        The unit of `decoded`.
    dims
        The name of each dimension. One that was given a single index or value is left out.
    """

    def __init__(self, selection: Selection, units: str | None) -> None:
        field = selection.field
        # This refuses a wrong unit before anything is read.
        self._text = field.decoder.formatter(units)
        self._cells = selection.read()
        self.raw, self.decoded = self._cells.raw, self._cells.decoded(units)
        if np.shares_memory(self.decoded, self.raw):
            self.decoded = self.decoded.copy()  # Changing one must not change the other.
        self.units, self.dims = units or field.decoder.units, selection.dims
        self._name, self._attrs = field.name, field.attrs
        self._find_whereabouts: Callable[[], Whereabouts] = partial(whereabouts_of, selection)

    @lazy
    def status(self) -> NDArray[np.uint8]:
        """A `Status` for each cell."""
        return self._cells.status()

    @property
    def coords(self) -> dict[str, NDArray[Any]]:
        """The coordinates of the cells, by name. They are read on first use.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> tasmax = gx.open("sample:cmip6")["/gr/day/ssp245/r1i1p1f1/tasmax"]
        >>> rome = tasmax.read({"time": slice(3)}, at={"lon": 12.5, "lat": 42})
        >>> rome.dims, rome.coords["time"].shape, float(rome.coords["lon"])
        (('time',), (3,), 12.65625)
        """
        return {name: found.values for name, found in self._whereabouts.coordinates.items()}

    def to_xarray(self) -> xr.DataArray:
        """The decoded values, with their coordinates, unit and CRS."""
        from geozarr_explore.export.values import values_to_xarray

        units = None if self._cells.decoder.recipe.time else self.units
        return values_to_xarray(
            self.decoded, self.dims, self._whereabouts, self._name, self._attrs, units
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.decoded, dtype, copy=copy)

    def __getstate__(self) -> dict[str, Any]:
        shown = self._shown  # This reads the coordinates, if they can still be read.
        return {**vars(self), "_find_whereabouts": partial(_refuse, shown.problem)}

    def __repr__(self) -> str:
        title, *notes = self._headings()
        lines = [text_table([[line]]) for line in (title, *notes)]
        return "\n".join([*lines, text_table(self._rows())])

    def _repr_html_(self) -> str:
        (title, *notes), (header, *rows) = self._headings(), self._rows()
        return html_table(rows, header, title) + "".join(f"<p>{html_text(n)}</p>" for n in notes)

    @lazy
    def _whereabouts(self) -> Whereabouts:
        return self._find_whereabouts()

    @lazy
    def _shown(self) -> Whereabouts:
        """Values are worth showing even if their coordinates cannot be read."""
        try:
            return self._whereabouts
        except Error as error:
            return Whereabouts({}, problem=str(error))

    def _cell(self, index: tuple[int, ...]) -> tuple[str, str, str]:
        """The stored value, the decoded value and the status, as text. A missing cell says why."""
        raw, status = self.raw[index], Status(self.status[index])
        decoded = _MISSING_WORDS.get(status) or self._text(raw, self.decoded[index])
        return "" if status == Status.OUTSIDE else stored_text(raw), decoded, status.name

    def _headings(self) -> list[str]:
        """The shape, both types and the unit; then the coordinates that every cell shares."""
        types = f"stored {self.raw.dtype}, decoded {self.decoded.dtype}"
        lines = [f"Values {dimensions(self.raw.shape)}: {types} {self.units or ''}".strip()]
        if shared := self._shown.shared_labels():
            lines.append(
                "At " + ", ".join(f"{name} {shorten(text)}" for name, text in shared.items())
            )
        if self._shown.problem:
            lines.append(f"The coordinates are not shown: {self._shown.problem}")
        return lines

    def _rows(self) -> list[tuple[str, ...]]:
        """The header, a row for each of the first cells, and one of ellipses if there are more."""
        header = ("index", *self._shown.varying, "stored", "decoded", "status")
        rows = [header]
        for position in range(min(self.raw.size, _CELLS_SHOWN)):
            index = tuple(map(int, np.unravel_index(position, self.raw.shape)))
            labels = self._shown.labels_at(dict(zip(self.dims, index, strict=True)))
            rows.append((str(list(index)), *map(shorten, (*labels, *self._cell(index)))))
        if self.raw.size > _CELLS_SHOWN:
            rows.append(tuple("…" for _ in header))
        return rows


def _refuse(problem: str) -> NoReturn:
    raise StoreError(problem)


_in_use: WeakKeyDictionary[Values, Catalog] = WeakKeyDictionary()


def read_values(catalog: Catalog, selection: Selection, units: str | None) -> Values:
    """Values for a user, who may keep them after the store has been closed."""
    values = Values(selection, units)
    _in_use[values] = catalog
    return values


def read_pending_coordinates(catalog: Catalog) -> None:
    """Give the values that are still in use their coordinates, while the store is still open."""
    for reference in _in_use.keyrefs():
        values = reference()
        if values is not None and _in_use.get(values) is catalog:
            with suppress(Error):
                values.coords  # noqa: B018
