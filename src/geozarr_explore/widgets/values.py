"""The Values panel: a window of stored values beside the decoded ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.api.array import Array
from geozarr_explore.api.group import Group
from geozarr_explore.api.values import Values
from geozarr_explore.catalog.readable import sizes_of
from geozarr_explore.export.snippets import call
from geozarr_explore.export.table import to_csv
from geozarr_explore.fields.selection import select_block, select_cell
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.text import shorten
from geozarr_explore.packing.digits import stored_text
from geozarr_explore.packing.units import customary_units
from geozarr_explore.widgets.channel import request
from geozarr_explore.widgets.panel import Panel, coordinate_labels

_MOST_CELLS_PER_SIDE = 200
_BINS = 20

#: What the page's table shows: for each dimension a start, and for the one or two on show a count.
Table = dict[str, Any]


def _select(window: Table) -> dict[str, Any]:
    counts = window["counts"]
    return {
        dim: slice(at, at + min(counts[dim], _MOST_CELLS_PER_SIDE)) if dim in counts else at
        for dim, at in window["starts"].items()
    }


def _decoding(window: Table) -> dict[str, Any]:
    return {"units": window.get("units") or None, "reading": window.get("reading") or None}


class ValuesPanel(Panel):
    title = "Values"

    def applies(self, node: Group | Array | None) -> bool:
        return isinstance(node, Array)

    @request
    def describe(self, path: str) -> dict[str, Any]:
        array, field = self.array(path), self.field(path)
        return {
            "dims": list(sizes_of(field).items()),
            "shown": field.plane.dims if field.plane else array.dims,
            "stored": str(array.stored_dtype),
            "units": array.units,
            "readings": array.readings,
            "doubts": [f.message for f in field.decoding_findings if f.severity != "info"],
        }

    @request
    def units(self, path: str) -> list[str]:
        recipe = self.field(path).decoder.recipe
        return customary_units(recipe.units) if recipe.is_numeric and not recipe.time else []

    @request
    def window(self, path: str, window: Table, confirmed: bool = False) -> dict[str, Any]:
        array, field, select = self.array(path), self.field(path), _select(window)
        key = dict(zip(array.dims, select_block(field, select).key, strict=True))
        cost = field.cost(list(key.values()))
        if not (confirmed or self.unasked(cost)):
            return {"cost": str(cost)}
        values = array.read(select, **_decoding(window))
        cells = [
            [shorten(text, 200) for text in values._cell(at)] for at in np.ndindex(values.raw.shape)
        ]
        others = (
            {name: array.read(select, reading=name or None) for name in ("", *array.readings)}
            if array.readings
            else {}
        )
        return {
            "cells": cells,
            "shape": values.raw.shape,
            "labels": {dim: coordinate_labels(field, dim, along) for dim, along in key.items()},
            "decoded": str(values.decoded.dtype),
            "histograms": [_histogram(values.raw, values), _histogram(values.decoded, values)],
            "readings": {name: _span(read) for name, read in others.items()},
        }

    @request
    def trace(self, path: str, cell: dict[str, int], window: Table) -> list[tuple[str, ...]]:
        steps = self.array(path).explain(cell, **_decoding(window))
        return [
            (step.name, step.operation, shorten(step.text, 2000), step.source) for step in steps
        ]

    @request
    def locate(self, path: str, dim: str, text: str) -> int:
        """The index nearest to a coordinate that was typed."""
        return select_cell(self.field(path), None, {dim: text.strip()})[dim]

    @request
    def csv(self, path: str, window: Table) -> str:
        return to_csv(self._table(path, window))

    def code(self, path: str, state: dict[str, Any]) -> list[str]:
        if "starts" not in state:
            raise SelectionError("No values are shown yet.")
        return [call("node.read", _select(state), **_decoding(state))]

    def _table(self, path: str, window: Table) -> Iterator[list[Any]]:
        field, select = self.field(path), _select(window)
        values = self.array(path).read(select, **_decoding(window))
        key = select_block(field, select).key
        labels = [
            coordinate_labels(field, dim, along) for dim, along in zip(field.dims, key, strict=True)
        ]
        unit = f" ({values.units})" if values.units else ""
        yield [
            *(f"{dim} index" for dim in field.dims),
            *field.dims,
            "stored",
            f"decoded{unit}",
            "status",
        ]
        for full, at in zip(np.ndindex(*map(len, key)), np.ndindex(values.raw.shape), strict=True):
            stored, decoded, status = values._cell(at)
            is_missing = values.decoded[at] != values.decoded[at]
            indices = [along[i] for along, i in zip(key, full, strict=True)]
            named = [texts[i] for texts, i in zip(labels, full, strict=True)]
            yield [
                *indices,
                *named,
                stored,
                "" if is_missing else decoded,
                status,
            ]


def _good_cells(values: Values) -> NDArray[np.bool_]:
    is_number = values.decoded.dtype.kind in "iuf"
    return np.isfinite(values.decoded) if is_number else np.zeros(values.raw.shape, bool)


def _histogram(numbers: NDArray[Any], values: Values) -> dict[str, Any] | None:
    """Stored sentinels count in the stored histogram; only real values in the decoded one."""
    if numbers.dtype.kind not in "iuf" or not (kept := numbers[np.isfinite(numbers)]).size:
        return None
    low, high = float(kept.min()), float(kept.max())
    shares = (kept / 2 - low / 2) / (high / 2 - low / 2 or 1)
    counts = np.bincount(np.clip(shares * _BINS, 0, _BINS - 1).astype(int), minlength=_BINS)
    ends = (
        _ends(values)
        if numbers is values.decoded
        else [stored_text(kept.min()), stored_text(kept.max())]
    )
    return {"counts": counts, "ends": ends}


def _ends(values: Values) -> list[str]:
    good = _good_cells(values)
    raw, decoded = values.raw[good], values.decoded[good]
    return (
        [values._text(raw[at], decoded[at]) for at in (decoded.argmin(), decoded.argmax())]
        if good.any()
        else []
    )


def _span(values: Values) -> str:
    missing = int((~_good_cells(values)).sum())
    if missing == values.raw.size:
        return "all missing"
    span = " to ".join(dict.fromkeys(_ends(values)))
    if values.units not in (None, "1"):
        span += f" {values.units}"
    return f"{span}, {missing} missing" if missing else span
