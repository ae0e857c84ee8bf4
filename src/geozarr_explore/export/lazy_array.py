"""Arrays that xarray can index without reading them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.selection import Indices

#: As on disk; decoded with times left as numbers; or decoded in full.
Form = Literal["stored", "numbers", "decoded"]


class _Outer(BackendArray):
    """Turns xarray's keys into indices along each dimension."""

    shape: tuple[int, ...]
    read: Callable[[list[Indices]], NDArray[Any]]

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.OUTER, self._select
        )

    def __deepcopy__(self, memo: Any) -> _Outer:
        return self

    def _select(self, key: tuple[Any, ...]) -> NDArray[Any]:
        indices: list[Indices] = [
            range(size)[part]
            if isinstance(part, slice)
            else np.atleast_1d(part).astype(np.int64) % size
            for part, size in zip(key, self.shape, strict=True)
        ]
        kept = [
            len(found)
            for found, part in zip(indices, key, strict=True)
            if isinstance(part, slice) or np.ndim(part)
        ]
        return self.read(indices).reshape(kept)

    def lazily(self) -> Any:
        return indexing.LazilyIndexedArray(self)


class StoredArray(_Outer):
    """An array of the store. It pickles as the store's address and its path."""

    def __init__(self, variable: Variable, form: Form) -> None:
        self._variable, self._form = variable, form
        self.shape, decoder = variable.shape, variable.decoder
        types = {"stored": variable.layout.stored_dtype, "numbers": decoder.number_dtype}
        self.dtype = types.get(form, decoder.dtype)

    def read(self, indices: list[Indices]) -> NDArray[Any]:
        stored, decoder = self._variable.reader.read(indices), self._variable.decoder
        if self._form == "stored":
            return stored.raw
        return (decoder.decode if self._form == "decoded" else decoder.numbers)(
            stored.raw, stored.absent
        )


class EdgesArray(_Outer):
    """The bounds of a regular axis that is too long to write out."""

    def __init__(self, start: float, step: float, size: int, offsets: tuple[float, float]) -> None:
        self._start, self._step, self._offsets = start, step, np.array(offsets, float)
        self.shape, self.dtype = (size, 2), np.dtype(float)

    def read(self, indices: list[Indices]) -> NDArray[Any]:
        along, sides = (np.asarray(part, np.int64) for part in indices)
        return np.asarray(np.add.outer(self._start + self._step * along, self._offsets[sides]))
