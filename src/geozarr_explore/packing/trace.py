"""How one stored value became its decoded value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.text import html_table, text_table
from geozarr_explore.packing.blocks import Mask
from geozarr_explore.packing.decoder import KINDS_WITH_NAN, Decoder, Stages
from geozarr_explore.packing.digits import plain, signed, stored_text

_HEADER = ("step", "operation", "value", "from")


@dataclass(frozen=True)
class Step:
    """One step of decoding.

    Attributes
    ----------
    name
        ``"stored"``, a codec's name, ``"mask"``, ``"scale"``, ``"unit"``, ...
    operation
        What was done, with the actual numbers.
    value
        The value after this step.
    text
        That value, with the digits that mean something.
    source
        Where the numbers came from: JSON pointers into the metadata, or a chunk's key.
    """

    name: str
    operation: str
    value: Any
    text: str
    source: str = ""


class Trace(list[Step]):
    """The steps from stored to decoded, in order."""

    def _rows(self) -> Iterable[tuple[str, ...]]:
        return [(step.name, step.operation, step.text, step.source) for step in self]

    def __repr__(self) -> str:
        return text_table([_HEADER, *self._rows()])

    def _repr_html_(self) -> str:
        return html_table(self._rows(), _HEADER)


def trace(
    decoder: Decoder, raw: NDArray[Any], absent: Mask | None, chunk: str, units: str | None = None
) -> Trace:
    """The trace of the one cell in `raw`, which came from the store key `chunk`."""
    raw = raw.reshape(1)
    absent = absent.reshape(1) if absent is not None and absent.any() else None
    final = decoder.decode(raw, absent, units)[0]
    with np.errstate(all="ignore"):
        steps = Trace(_steps(decoder, raw, absent, chunk))
    recipe, change = decoder.recipe, decoder.conversion(units)
    if meaning := recipe.sentinels and recipe.sentinels.meaning(raw.view(recipe.code_dtype).item()):
        steps.append(
            Step(
                "flags",
                "the stored value is a flag",
                final,
                str(meaning),
                "/attributes/flag_meanings",
            )
        )
    if steps[-1].name in ("mask", "flags"):
        return steps
    text = decoder.formatter(units)(raw[0], final)
    if recipe.time is not None:
        operation = f"{decoder.units}, {recipe.time.calendar} calendar"
        steps.append(Step("time", operation, final, text, "/attributes/units"))
    elif recipe.flags is not None:
        steps.append(Step("flags", "its meaning", final, text, "/attributes/flag_meanings"))
    elif units is not None and units != decoder.units:
        factor = f"× {change.factor:.10g}" if change.factor != 1 else ""
        parts = (f"{decoder.units} → {units}:", factor, signed(change.offset), change.note)
        operation = " ".join(filter(None, parts))
        steps.append(Step("unit", operation, final, f"{text} {units}", "/attributes/units"))
    elif decoder.units is not None:
        shown = text if decoder.units == "1" else f"{text} {decoder.units}"
        steps.append(Step("unit", decoder.units, final, shown, "/attributes/units"))
    return steps


def _steps(decoder: Decoder, raw: NDArray[Any], absent: Mask | None, chunk: str) -> Iterator[Step]:
    recipe, stages = decoder.recipe, decoder.stages(raw, absent)
    final = stages["decoded"][0]
    rounded = stored_text(final)
    if recipe.is_packed and not recipe.time and not recipe.flags and final == final:
        rounded = decoder.formatter()(raw[0], final)
    if absent is not None:
        fill = stages["array"][0]
        operation = f"{chunk} holds no chunk here, so the fill value stands in"
        yield Step("absent", operation, fill, stored_text(fill), "/fill_value")
    else:
        yield Step("stored", str(raw.dtype), raw[0], stored_text(raw[0]), chunk)
        values = raw
        for codec in recipe.codecs:
            operation, values = codec.describe(values[0]), codec.decode(values)
            is_last = codec is recipe.codecs[-1] and recipe.scaling is None
            text = rounded if is_last else stored_text(values[0])
            yield Step(codec.codec.name, operation, values[0], text, codec.codec.pointer)
    if recipe.signedness is not None:
        value = stages["array"][0]
        operation = f"the same bits as {recipe.signedness}"
        yield Step("sign", operation, value, stored_text(value), "/attributes/_Unsigned")
    masks = list(_masks(decoder, stages))
    is_late = recipe.valid is not None and recipe.valid.stage == "decoded"
    if recipe.scaling is not None and (not masks or (is_late and masks[0].text != "nodata")):
        operation = f"× {plain(recipe.scaling.factor)} {signed(recipe.scaling.offset)}".strip()
        yield Step("scale", operation, final, rounded, recipe.scaling.source)
    yield from masks[:1]


def _masks(decoder: Decoder, stages: Stages) -> Iterator[Step]:
    for rule in decoder.recipe.nodata:
        if decoder.matches(rule, stages)[0]:
            operation = f"equals the missing value {stored_text(rule.value)}"
            yield Step("mask", operation, np.nan, "nodata", rule.source)
    if stages["decoded"].dtype.kind in KINDS_WITH_NAN and np.isnan(stages["decoded"][0]):
        yield Step("mask", "NaN is missing", stages["decoded"][0], "nodata")
    valid = decoder.recipe.valid
    if valid is not None and decoder.matches(valid, stages)[0]:
        bounds = " to ".join(
            "any" if end is None else plain(end) for end in (valid.low, valid.high)
        )
        operation = f"outside the valid {valid.stage} range, {bounds}"
        yield Step("mask", operation, np.nan, "out of range", valid.source)
