"""Where a declared packing looks wrong, and the likelier readings. None is applied unasked."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from geozarr_explore.model.finding import Finding
from geozarr_explore.model.text import quote
from geozarr_explore.packing.attributes import first_pointer
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.codec_steps import ScaleOffset
from geozarr_explore.packing.digits import signed, stored_text
from geozarr_explore.packing.formulas import Number
from geozarr_explore.packing.implausible import find_fault
from geozarr_explore.packing.recipe import Nodata, Recipe, Scaling
from geozarr_explore.packing.sentinel_2 import find_unapplied_offset

#: Smaller scales have no inverse in float64, or for a codec in float32.
_SMALLEST_INVERTIBLE_FACTOR = 1e-300
_SMALLEST_INVERTIBLE_CODEC_SCALE = 1e-30
#: The tops of int16 and uint16, with and without a value kept for nodata.
_LARGEST_COUNTS = (32766, 32767, 65534, 65535)
#: Customary nodata values: -9999 and its kin, floats such as 1e20, and those of 16-bit counts.
_NINES = re.compile(r"-?9{3,}(\.9*)?0?|-99(\.9+|\.0)?")
_HUGE_FLOAT = 1e19
_NODATA_OF_COUNTS = (-32768, -32767, 65535)


@dataclass(frozen=True)
class Reading:
    """Another way to decode an array, and the change to the store that would make it the rule."""

    name: str
    description: str
    recipe: Recipe
    fix: str


@dataclass(frozen=True)
class Doubt:
    """A finding that a packing looks wrong, and the readings that would not, likeliest first."""

    finding: Finding
    readings: tuple[Reading, ...]


def doubts(
    recipe: Recipe, attrs: Mapping[str, Any], above: Sequence[Mapping[str, Any]], zarr_format: int
) -> list[Doubt]:
    """At most one doubt each about an array's scaling, its valid range and its fill value.

    `above` holds the attributes of the groups over the array, nearest first.
    """
    if not recipe.is_numeric or recipe.problem:
        return []
    found = (
        # A product's known mistake explains more than a general sign does, so it comes first.
        _unapplied_offset(recipe, [attrs, *above]) or _implausible_scaling(recipe, attrs),
        _leftover_range(recipe),
        _fill_probably_nodata(recipe, zarr_format),
    )
    return [doubt for doubt in found if doubt is not None]


def _unapplied_offset(recipe: Recipe, scopes: Sequence[Mapping[str, Any]]) -> Doubt | None:
    """Sentinel-2 counts whose offset is missing, or is added after the scale."""
    found = find_unapplied_offset(recipe, scopes)
    if found is None:
        return None
    reading = _rescaled(
        recipe,
        name="sentinel-2",
        description=f"Sentinel-2: (raw {signed(found.offset)}) / {found.quantification:g}",
        factor=1 / found.quantification,
        offset=found.offset / found.quantification,
    )
    return _looks_wrong(recipe, found.fault, [reading], pointer=_scaling_pointer(recipe))


def _implausible_scaling(recipe: Recipe, attrs: Mapping[str, Any]) -> Doubt | None:
    """A scale and offset with a fault. Only readings that have no fault are offered."""
    if not recipe.is_packed or recipe.time is not None:
        return None
    fault = find_fault(recipe, attrs)
    if fault is None:
        return None
    likelier = [
        reading for reading in _other_readings(recipe) if find_fault(reading.recipe, attrs) is None
    ]
    return _looks_wrong(recipe, fault, likelier, pointer=_scaling_pointer(recipe))


def _other_readings(recipe: Recipe) -> Iterator[Reading]:
    """The same numbers in other conventions: those of the CF attributes, else of the codecs."""
    if recipe.scaling is not None and recipe.scaling.factor != 0:
        return _readings_of_attributes(recipe, recipe.scaling)
    return _readings_of_codecs(recipe)


def _readings_of_attributes(recipe: Recipe, scaling: Scaling) -> Iterator[Reading]:
    """The formulas that borrow CF's names, where they differ from CF's."""
    if scaling.offset != 0:
        yield _rescaled(
            recipe,
            name="hdf-eos",
            description="HDF-EOS: scale_factor × (raw − add_offset)",
            factor=scaling.factor,
            offset=-scaling.factor * scaling.offset,
        )
    size = abs(scaling.factor)
    if size != 1 and size > _SMALLEST_INVERTIBLE_FACTOR:
        yield _rescaled(
            recipe,
            name="divisor",
            description="Divisor: raw / scale_factor + add_offset",
            factor=1 / scaling.factor,
            offset=scaling.offset,
        )


def _readings_of_codecs(recipe: Recipe) -> Iterator[Reading]:
    """Each codec's scale inverted, as if CF's factor had been copied into it."""
    for index, codec in enumerate(recipe.codecs):
        if not isinstance(codec, ScaleOffset):
            continue
        if codec.dtype.kind != "f":
            continue  # An integer codec cannot take a fraction as its scale.
        if abs(codec.scale) <= _SMALLEST_INVERTIBLE_CODEC_SCALE:
            continue
        scale = _without_noise(1 / codec.scale)
        codecs = list(recipe.codecs)
        codecs[index] = replace(codec, scale=scale)
        yield Reading(
            name="divisor",
            description=f"The codec's scale as a divisor of {scale:g}, not CF's factor",
            recipe=replace(recipe, codecs=tuple(codecs)),
            fix=f'Write "scale": {scale!r}. If values went through this codec when they were '
            "written, they were rounded away and must be written again.",
        )


def _rescaled(
    recipe: Recipe, *, name: str, description: str, factor: float, offset: float
) -> Reading:
    """The reading that has `factor` and `offset` in place of the CF attributes."""
    factor, offset = _without_noise(factor), _without_noise(offset)
    scaling = Scaling(factor=factor, offset=offset, source=f"the {name} reading")
    return Reading(
        name=name,
        description=description,
        recipe=replace(recipe, scaling=scaling),
        fix=f'If so, write "scale_factor": {factor!r}, "add_offset": {offset!r}.',
    )


def _without_noise(number: float) -> float:
    """A computed number as a person would write it: 100000.0, not 99999.99999999999."""
    return float(f"{number:.15g}")


def _scaling_pointer(recipe: Recipe) -> str:
    """Where the scale stands in the metadata, or would stand."""
    if recipe.scaling is not None:
        return first_pointer(recipe.scaling.source)
    if recipe.codecs:
        return recipe.codecs[-1].codec.pointer
    return "/attributes"


def _looks_wrong(recipe: Recipe, fault: str, readings: Sequence[Reading], pointer: str) -> Doubt:
    """A ``packing-implausible`` doubt, whose finding recommends the first of `readings`."""
    message = f"The packing of {recipe.path} looks wrong: {fault}. It is decoded as declared"
    if readings:
        likeliest = readings[0]
        message += f"; the likelier reading is {quote(likeliest.name)}."
        fix = f"{likeliest.description}. {likeliest.fix}"
    else:
        message += "."
        fix = "Check scale and offset against the product's specification."
    finding = Finding(
        code="packing-implausible",
        severity="warning",
        path=recipe.path,
        message=message,
        fix=fix,
        attribute=pointer,
    )
    return Doubt(finding, tuple(readings))


def _leftover_range(recipe: Recipe) -> Doubt | None:
    """Unpacked floats that kept the valid range of the integers they came from."""
    if recipe.is_packed or not recipe.stores_floats:
        return None
    valid = recipe.valid
    if valid is None or valid.high not in _LARGEST_COUNTS:
        return None
    if valid.low is None or valid.low <= 0:
        return None  # Unpacked values are small, so only a positive lower bound hides them.
    reading = Reading(
        name="no-valid-range",
        description="The values are already unpacked",
        recipe=replace(recipe, valid=None),
        fix="If so, remove the valid range.",
    )
    fault = f"its valid range {valid.low} to {valid.high} suits integer counts, not floats"
    return _looks_wrong(recipe, fault, [reading], pointer=first_pointer(valid.source))


def _fill_probably_nodata(recipe: Recipe, zarr_format: int) -> Doubt | None:
    """A v3 fill value that looks like nodata, although it masks nothing."""
    if zarr_format != 3 or not _fill_looks_like_undeclared_nodata(recipe):
        return None
    fill = recipe.fill
    text = stored_text(fill)
    fix = f'If it means missing, add the attribute "_FillValue": {text}.'
    finding = Finding(
        code="fill-probably-nodata",
        severity="warning",
        path=recipe.path,
        message=f"The fill_value {text} of {recipe.path} looks like a missing value, but in Zarr "
        f"v3 it masks nothing: xarray, and this tool, show {_decoded_fill(recipe):.7g}.",
        fix=fix,
        attribute="/fill_value",
    )
    rule = Nodata(fill.view(recipe.signedness or fill.dtype), stage="array", source="/fill_value")
    reading = Reading(
        name="fill-as-nodata",
        description=f"The fill value {text} as nodata",
        recipe=replace(recipe, nodata=(rule,)),
        fix=fix,
    )
    return Doubt(finding, (reading,))


def _fill_looks_like_undeclared_nodata(recipe: Recipe) -> bool:
    """Whether the fill value is a customary nodata value that no attribute accounts for."""
    if recipe.nodata:
        return False  # The writer said what is missing.
    if recipe.fill is None or not _is_customary_nodata(recipe.fill):
        return False
    fill = recipe.fill.item()
    if recipe.valid is not None:
        compared = _decoded_fill(recipe) if recipe.has_decoded_range else fill
        if recipe.valid.excludes(compared):
            return False  # The valid range masks it already.
    is_listed_flag = recipe.flags is not None and fill in recipe.flags.values
    return not is_listed_flag


def _is_customary_nodata(fill: Any) -> bool:
    """Whether a NumPy scalar is one of the values that writers choose to mean "missing"."""
    if _NINES.fullmatch(str(fill)):
        return True
    if fill.dtype.kind == "f":
        return _HUGE_FLOAT <= abs(float(fill)) < math.inf or float(fill) in _NODATA_OF_COUNTS
    low, high = type_range(fill.dtype)
    if fill.dtype.kind == "u":
        return bool(int(fill) == high)  # The lowest is 0, which is as likely to be data.
    return int(fill) in (low, low + 1, high)


def _decoded_fill(recipe: Recipe) -> Number:
    """What the fill value shows as. Behind codecs, it is given as they decode."""
    fill: Number = recipe.fill.item()
    return fill if recipe.codecs else recipe.linear_map.decode(fill)
