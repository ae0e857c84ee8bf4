"""The one decoder that the table, the map, statistics and xarray share."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.errors import PackingError, UnitError
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.status import Status
from geozarr_explore.packing.codec_steps import CastValue, FixedScaleOffset
from geozarr_explore.packing.digits import decimal_places, stored_text, with_places
from geozarr_explore.packing.packing import Packing
from geozarr_explore.packing.recipe import Nodata, Recipe, Stage, ValidRange
from geozarr_explore.packing.time import NOT_A_TIME, format_date
from geozarr_explore.packing.units import Conversion, conversion
from geozarr_explore.packing.values import Values

Mask = NDArray[np.bool_]
Stages = dict[Stage, NDArray[Any]]

#: Cells decoded at a time: few enough that every pass over them stays in the CPU's cache.
_BLOCK = 2**17
_UNCHANGED = Conversion()


class Decoder:
    """Follows a recipe. `absent` always marks the cells of unwritten chunks, or is None."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.units, self.flags = recipe.units, recipe.flags

    @lazy
    def number_dtype(self) -> np.dtype[Any]:
        """The decoded type, dates aside. It is the one that xarray chooses."""
        recipe = self.recipe
        dtype = recipe.signedness or recipe.array_dtype
        if recipe.scaling is not None:
            return np.dtype(np.float64)
        if dtype.kind in "iu" and (recipe.nodata or recipe.valid):
            return np.dtype(np.float32 if dtype.itemsize <= 2 else np.float64)
        return dtype

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.recipe.time.dtype if self.recipe.time else self.number_dtype

    @lazy
    def stored_fill(self) -> Any:
        """The fill value as it would be on disk; zero where it cannot be stored."""
        recipe = self.recipe
        zero = "" if recipe.stored_dtype.hasobject else np.zeros((), recipe.stored_dtype)[()]
        if recipe.fill is None or not recipe.codecs:
            return zero if recipe.fill is None or recipe.problem else recipe.fill
        values = np.array([recipe.fill], recipe.array_dtype)
        try:
            with np.errstate(all="ignore"):
                for codec in reversed(recipe.codecs):
                    values = codec.encode(values)
        except ValueError:
            return zero
        return values[0]

    @lazy
    def packing(self) -> Packing | None:
        """The decoding as one packing; a chain of several is multiplied out."""
        recipe = self.recipe
        if not recipe.is_packed:
            return None
        step, origin = recipe.linear_map
        convention = "cf"
        parameters: dict[str, Any] = {"scale_factor": step, "add_offset": origin}
        scaled = [codec for codec in recipe.codecs if not isinstance(codec, CastValue)]
        if recipe.scaling is None and len(scaled) <= 1:
            is_filter = any(isinstance(codec, FixedScaleOffset) for codec in scaled)
            convention = "fixedscaleoffset" if is_filter else "zarr"
            parameters = {"scale": scaled[0].scale, "offset": scaled[0].offset} if scaled else {}
            if not is_filter and isinstance(last := recipe.codecs[0], CastValue):
                parameters |= {"rounding": last.rounding, "out_of_range": last.out_of_range}
        sentinels = [
            old for c in recipe.codecs[:1] for old, new in getattr(c, "decoding", ()) if new != new
        ]
        sentinels += [rule.value for rule in recipe.nodata if rule.stage == "stored"]
        parameters["decoded_dtype"] = self.number_dtype if self.number_dtype.kind == "f" else float
        nodata = sentinels[0].item() if sentinels else None
        try:
            return Packing(convention, recipe.code_dtype, self.units, nodata, **parameters)
        except PackingError:
            return None

    def conversion(self, units: str | None) -> Conversion:
        if units is None or units == self.units:
            return _UNCHANGED
        try:
            if not self.recipe.is_numeric or self.recipe.time:
                raise UnitError("The values are not quantities, so they have no other unit.")
            return conversion(self.units, units, self.recipe.is_difference)
        except UnitError as error:
            raise UnitError(f"{self.recipe.path}: {error}") from None

    def values(
        self, raw: NDArray[Any], absent: Mask | None = None, units: str | None = None
    ) -> Values:
        decoded = self.decode(raw, absent, units)
        status, text = partial(self.status, raw, absent), self.formatter(units)
        decoded = decoded.copy() if np.shares_memory(decoded, raw) else decoded
        return Values(raw, decoded, units or self.units, status, text)

    def decode(
        self, raw: NDArray[Any], absent: Mask | None = None, units: str | None = None
    ) -> NDArray[Any]:
        """Decoded values; dates where the units count from an epoch."""
        numbers = self.numbers(raw, absent, units)
        if self.recipe.time is None:
            return numbers
        if raw.dtype.kind in "iu" and not self.recipe.is_packed and numbers.dtype.kind == "f":
            # Nanoseconds since 1970 do not survive float64.
            return self.recipe.time.decode(raw.view(self.recipe.code_dtype), np.isnan(numbers))
        return self.recipe.time.decode(numbers)

    def numbers(
        self, raw: NDArray[Any], absent: Mask | None = None, units: str | None = None
    ) -> NDArray[Any]:
        """Decoded values, with times left as numbers. It may be `raw` itself."""
        recipe, change = self.recipe, self.conversion(units)
        if recipe.problem:
            raise PackingError(recipe.problem)
        if not (recipe.is_packed or recipe.nodata or recipe.valid or change != _UNCHANGED):
            return raw if recipe.signedness is None else raw.view(recipe.signedness)
        dtype = self.number_dtype if change == _UNCHANGED else np.dtype(np.float64)

        rules: list[Nodata | ValidRange] = [
            *recipe.nodata,
            *([recipe.valid] if recipe.valid else []),
        ]

        def work(stages: Stages, out: NDArray[Any]) -> None:
            if stages["decoded"] is not out:
                out[...] = stages["decoded"]
            if change != _UNCHANGED:
                out *= change.factor
                out += change.offset
            for rule in rules:
                np.copyto(out, np.nan, where=self.matches(rule, stages))

        return self._blockwise(raw, absent, dtype, work, in_place=change == _UNCHANGED)

    def plotted(
        self, raw: NDArray[Any], absent: Mask | None, units: str | None, as_stored: bool
    ) -> NDArray[Any]:
        """Real floats to draw, NaN where missing: the decoded numbers, or the stored ones."""
        values = self.numbers(raw, absent, None if as_stored else units)
        if as_stored and self.recipe.is_numeric:
            values = np.where(np.isnan(values), np.nan, raw.view(self.recipe.code_dtype))
        values = np.abs(values) if values.dtype.kind == "c" else values
        return values.astype(np.result_type(values.dtype, np.float32), copy=False)

    def status(self, raw: NDArray[Any], absent: Mask | None = None) -> NDArray[np.uint8]:
        recipe = self.recipe

        def work(stages: Stages, out: NDArray[Any]) -> None:
            out[...] = Status.OK
            if recipe.valid is not None:
                out[self.matches(recipe.valid, stages)] = Status.OUT_OF_RANGE
            for rule in recipe.nodata:
                out[self.matches(rule, stages)] = Status.NODATA
            if recipe.time is not None and raw.dtype == np.int64:
                out[stages["stored"] == NOT_A_TIME] = Status.NODATA
            if stages["decoded"].dtype.kind in "fcmM":
                out[np.isnan(stages["decoded"])] = Status.NODATA

        status = self._blockwise(raw, absent, np.dtype(np.uint8), work)
        if absent is not None:
            status[absent] = Status.ABSENT
        return status

    def stages(
        self, raw: NDArray[Any], absent: Mask | None, out: NDArray[Any] | None = None
    ) -> Stages:
        """One-dimensional `raw` at each stage of decoding, nothing masked yet."""
        recipe, values = self.recipe, raw
        if recipe.codecs:
            written = values if absent is None else raw[~absent]
            try:
                for codec in recipe.codecs:
                    written = codec.decode(written)
            except ValueError as error:
                raise PackingError(
                    f"{recipe.path} cannot be decoded: {error}. Its codecs do not match its chunks."
                ) from None
            values = written
            if absent is not None:
                values = np.full(raw.shape, recipe.fill or 0, recipe.array_dtype)
                values[~absent] = written
        if recipe.signedness is not None:
            values = values.view(recipe.signedness)
        decoded = values
        if recipe.scaling is not None:
            decoded = np.multiply(values, recipe.scaling.factor, out=out, dtype=np.float64)
            decoded += recipe.scaling.offset
        return {"stored": raw if recipe.codecs else values, "array": values, "decoded": decoded}

    def matches(self, rule: Nodata | ValidRange, stages: Stages) -> Mask:
        """The cells that a rule declares missing."""
        values = stages[rule.stage]
        if isinstance(rule, Nodata):
            return np.asarray(values == rule.value)
        # A decoded value that is on the bound may miss it by a rounding error.
        is_inexact = rule.stage == "decoded" and self.recipe.stored_dtype.kind != "f"
        slack = abs(self._line[0]) / 50 if is_inexact else 0
        outside = np.zeros(values.shape, bool)
        if rule.low is not None:
            outside |= values < rule.low - slack
        if rule.high is not None:
            outside |= values > rule.high + slack
        return outside

    def formatter(self, units: str | None = None) -> Callable[[Any, Any], str]:
        """A function from a cell's stored and decoded value to the text for the decoded one."""
        recipe, change = self.recipe, self.conversion(units)
        is_whole = recipe.is_numeric and recipe.stored_dtype.kind != "f"
        step, origin = self._line
        step, origin = step * change.factor, origin * change.factor + change.offset
        places = decimal_places(step, origin) if is_whole and 0 < abs(step) < math.inf else None
        digits = 7 if recipe.stored_dtype.itemsize <= 4 else 15

        def text(raw: Any, decoded: Any) -> str:
            if not recipe.is_numeric:
                return stored_text(decoded)
            if decoded != decoded:
                return "nodata"
            if recipe.time is not None:
                return format_date(decoded)
            if is_whole and (step, origin) == (1, 0) and not recipe.codecs:
                decoded = raw.view(recipe.code_dtype)
            if self.flags is not None:
                return self.flags.meaning(decoded.item()) or f"{stored_text(decoded)} (no flag)"
            if decoded.dtype.kind != "f" or (step, origin, places) == (1, 0, None):
                return stored_text(decoded)
            return f"{decoded:.{digits}g}" if places is None else with_places(decoded, places)

        return text

    @lazy
    def _line(self) -> tuple[float, float]:
        return self.recipe.linear_map

    def _blockwise(
        self,
        raw: NDArray[Any],
        absent: Mask | None,
        dtype: np.dtype[Any],
        work: Callable[[Stages, NDArray[Any]], None],
        in_place: bool = False,
    ) -> NDArray[Any]:
        flat, result = raw.reshape(-1), np.empty(raw.size, dtype)
        gaps = None if absent is None else absent.reshape(-1)
        valid = self.recipe.valid
        in_place = in_place and (valid is None or valid.stage != "decoded")

        def run(starts: range) -> None:
            with np.errstate(all="ignore"):
                for start in starts:
                    block = slice(start, start + _BLOCK)
                    out, gap = result[block], None if gaps is None else gaps[block]
                    work(self.stages(flat[block], gap, out if in_place else None), out)

        starts = range(0, raw.size, _BLOCK)
        workers = min(os.cpu_count() or 1, 8, len(starts) // 4)
        if workers < 2:
            run(starts)
        else:
            share = math.ceil(len(starts) / workers)
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(run, (starts[n * share : (n + 1) * share] for n in range(workers))))
        return result.reshape(raw.shape)
