"""Arrays that xarray can index without reading them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from geozarr_explore.catalog.readable import Readable
from geozarr_explore.geometry.axes import RegularAxis
from geozarr_explore.model.indices import Indices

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


class CellsArray(_Outer):
    """The cells of a field or a coordinate. It pickles as they do, without any values."""

    def __init__(self, array: Readable, form: Form) -> None:
        self._array, self._form = array, form
        self.shape, decoder = array.shape, array.decoder
        types = {"stored": decoder.recipe.stored_dtype, "numbers": decoder.number_dtype}
        self.dtype = types.get(form, decoder.dtype)

    def read(self, indices: list[Indices]) -> NDArray[Any]:
        cells = self._array.read(indices)
        if self._form == "stored":
            return cells.raw
        return cells.decoded() if self._form == "decoded" else cells.numbers()


class EdgesArray(_Outer):
    """The bounds of a regular axis that is too long to write out."""

    def __init__(self, axis: RegularAxis, offsets: tuple[float, float]) -> None:
        self._axis, self._offsets = axis, np.array(offsets, float)
        self.shape, self.dtype = (axis.size, 2), np.dtype(float)

    def read(self, indices: list[Indices]) -> NDArray[Any]:
        along, sides = (np.asarray(part, np.int64) for part in indices)
        return np.asarray(np.add.outer(self._axis.centres(along), self._offsets[sides]))
