"""Where a declared packing looks wrong, and the likelier readings. None is applied unasked."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from geozarr_explore.model.finding import Finding
from geozarr_explore.model.numbers import as_number, finite_numbers
from geozarr_explore.model.text import quote
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.codec_steps import ScaleOffset
from geozarr_explore.packing.digits import signed, stored_text
from geozarr_explore.packing.recipe import Nodata, Recipe, Scaling

_KELVIN = re.compile(r"K|kelvins?|deg(rees?)?[ _]?K", re.IGNORECASE)
_BOUNDED = re.compile(rf"{_KELVIN.pattern}|%|percent|Cel(sius)?|deg(rees?)?[ _]?C", re.IGNORECASE)
_FRACTION = re.compile(r"reflectance|albedo|\bndvi\b|\bevi\b|fraction", re.IGNORECASE)
_NINES = re.compile(r"-?9{3,}(\.9*)?0?|-99(\.9+|\.0)?")
_LARGEST_COUNTS = (32766, 32767, 65534, 65535)
_SENTINEL_2_OFFSETS = ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")
_SENTINEL_2_SCALES = ("BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")


@dataclass(frozen=True)
class Reading:
    """Another way to decode an array, and the change to the store that would make it the rule."""

    name: str
    description: str
    recipe: Recipe
    fix: str


@dataclass(frozen=True)
class Doubt:
    finding: Finding
    readings: tuple[Reading, ...]


def doubts(
    recipe: Recipe, attrs: Mapping[str, Any], above: Sequence[Mapping[str, Any]], zarr_format: int
) -> list[Doubt]:
    """`above` holds the attributes of the groups over the array, nearest first."""
    if not recipe.is_numeric or recipe.problem:
        return []
    found = [*_unapplied_offset(recipe, [attrs, *above]), *_implausible(recipe, attrs)][:1]
    found += _leftover_range(recipe)
    return [*found, *_sentinel_fill(recipe)] if zarr_format == 3 else found


def _rescaled(recipe: Recipe, name: str, description: str, factor: float, offset: float) -> Reading:
    factor, offset = float(f"{factor:.15g}"), float(f"{offset:.15g}")
    scaled = replace(recipe, scaling=Scaling(factor, offset, f"the {name} reading"))
    fix = f'If so, write "scale_factor": {factor!r}, "add_offset": {offset!r}.'
    return Reading(name, description, scaled, fix)


def _candidates(recipe: Recipe) -> Iterator[Reading]:
    if recipe.scaling is not None and recipe.scaling.factor:
        factor, offset = recipe.scaling.factor, recipe.scaling.offset
        if offset:
            text = "HDF-EOS: scale_factor × (raw − add_offset)"
            yield _rescaled(recipe, "hdf-eos", text, factor, -factor * offset)
        if 1e-300 < abs(factor) != 1:
            text = "Divisor: raw / scale_factor + add_offset"
            yield _rescaled(recipe, "divisor", text, 1 / factor, offset)
        return
    for index, codec in enumerate(recipe.codecs):
        if isinstance(codec, ScaleOffset) and codec.dtype.kind == "f" and abs(codec.scale) > 1e-30:
            scale = float(f"{1 / codec.scale:.15g}")
            codecs = (
                *recipe.codecs[:index],
                replace(codec, scale=scale),
                *recipe.codecs[index + 1 :],
            )
            yield Reading(
                "divisor",
                f"The codec's scale as a divisor of {scale:g}, not CF's factor",
                replace(recipe, codecs=codecs),
                f'Write "scale": {scale!r}. If values went through this codec when they were '
                "written, they were rounded away and must be written again.",
            )


def _fault(recipe: Recipe, attrs: Mapping[str, Any]) -> str | None:
    """What rules this decoding out, if anything."""
    step, origin = recipe.linear_map
    if step == 0:
        return "its scale is 0, so every cell decodes alike"
    if recipe.stored_dtype.kind == "f":
        return None
    low, high = recipe.decodable_range(valid_only=True)
    units, names = recipe.units or "", f"{attrs.get('standard_name')} {attrs.get('long_name')}"
    if _KELVIN.fullmatch(units) and high < 0 and not recipe.is_difference:
        return f"it decodes to {low:.7g} to {high:.7g} K, below absolute zero"
    actual = finite_numbers(attrs.get("actual_range"), 2)
    if actual is not None:
        bottom, top = recipe.decodable_range()
        slack = abs(step) + 1e-6 * max(abs(bottom), abs(top))
        if min(actual) < bottom - slack or max(actual) > top + slack:
            return f"it decodes to {bottom:.7g} to {top:.7g}, but actual_range is {quote(actual)}"
        if not 0 < abs(actual[1] - actual[0]) < abs(step) / 2:
            return None
        return f"its step of {step:.7g} is wider than its whole actual_range {quote(actual)}"
    is_bounded = _BOUNDED.fullmatch(units) or _FRACTION.search(names)
    is_round = abs(step) >= 100 and math.isclose(math.log10(abs(step)) % 1, 0, abs_tol=1e-6)
    is_unitless = units in ("", "1") and 1000 <= abs(step) <= 1e6
    if (is_bounded and abs(step) >= 10) or (is_round and (is_unitless or 0 < abs(origin) < 1)):
        return f"neighbouring stored values decode {step:.7g} apart, as if the scale were inverted"
    return None


def _doubt(recipe: Recipe, fault: str, readings: Sequence[Reading], pointer: str) -> Doubt:
    message = f"The packing of {recipe.path} looks wrong: {fault}. It is decoded as declared"
    message += f"; the likelier reading is {quote(readings[0].name)}." if readings else "."
    fix = "Check scale and offset against the product's specification."
    if readings:
        fix = f"{readings[0].description}. {readings[0].fix}"
    finding = Finding("packing-implausible", "warning", recipe.path, message, fix, pointer)
    return Doubt(finding, tuple(readings))


def _pointer(recipe: Recipe) -> str:
    if recipe.scaling is not None:
        return recipe.scaling.source.partition(",")[0]
    return recipe.codecs[-1].codec.pointer if recipe.codecs else "/attributes"


def _implausible(recipe: Recipe, attrs: Mapping[str, Any]) -> Iterator[Doubt]:
    fault = _fault(recipe, attrs) if recipe.is_packed and not recipe.time else None
    if fault is not None:
        likelier = [r for r in _candidates(recipe) if _fault(r.recipe, attrs) is None]
        yield _doubt(recipe, fault, likelier, _pointer(recipe))


def _first_number(scopes: Sequence[Mapping[str, Any]], names: Sequence[str]) -> float | None:
    numbers = (as_number(scope.get(name)) for scope in scopes for name in names)
    return next((float(n) for n in numbers if n and 1e-30 < abs(n) < 1e30), None)


def _unapplied_offset(recipe: Recipe, scopes: Sequence[Mapping[str, Any]]) -> Iterator[Doubt]:
    if recipe.codecs or recipe.stored_dtype.kind == "f" or recipe.stored_dtype.itemsize < 2:
        return
    step, origin = recipe.linear_map
    quantification = _first_number(scopes, _SENTINEL_2_SCALES) or 10000.0
    offset = _first_number(scopes, _SENTINEL_2_OFFSETS)
    is_band = re.fullmatch(r"b\d\d?|b8a", recipe.path.rpartition("/")[2], re.IGNORECASE)
    is_scaled = math.isclose(step * quantification, 1, rel_tol=1e-6)
    if offset is not None and origin == 0 and (is_scaled or (is_band and step == 1)):
        fault = f"the product's offset of {offset:g} counts is not applied"
    elif is_scaled and origin == -1000:
        offset, fault = origin, "add_offset is -1000, which Sentinel-2 means in stored counts"
    else:
        return
    text = f"Sentinel-2: (raw {signed(offset)}) / {quantification:g}"
    reading = _rescaled(recipe, "sentinel-2", text, 1 / quantification, offset / quantification)
    yield _doubt(recipe, fault, [reading], _pointer(recipe))


def _leftover_range(recipe: Recipe) -> Iterator[Doubt]:
    """Unpacked floats that kept the valid range of the integers they came from."""
    valid = recipe.valid
    if valid is None or recipe.is_packed or recipe.stored_dtype.kind != "f":
        return
    if valid.high in _LARGEST_COUNTS and (valid.low or 0) > 0:
        fault = f"its valid range {valid.low} to {valid.high} suits integer counts, not floats"
        unbounded, fix = replace(recipe, valid=None), "If so, remove the valid range."
        reading = Reading("no-valid-range", "The values are already unpacked", unbounded, fix)
        yield _doubt(recipe, fault, [reading], valid.source.partition(",")[0])


def _looks_like_sentinel(fill: Any) -> bool:
    if fill.dtype.kind == "f":
        extreme = 1e19 <= abs(float(fill)) < math.inf or float(fill) in (-32768, -32767, 65535)
    else:
        low, high = type_range(fill.dtype)
        extreme = int(fill) == high or (low < 0 and int(fill) in (low, low + 1))
    return extreme or bool(_NINES.fullmatch(str(fill)))


def _sentinel_fill(recipe: Recipe) -> Iterator[Doubt]:
    fill = recipe.fill
    if fill is None or recipe.nodata or not _looks_like_sentinel(fill):
        return
    step, origin = recipe.linear_map if not recipe.codecs else (1, 0)
    valid = recipe.valid
    if valid is not None:
        value = fill.item() * step + origin if valid.stage == "decoded" else fill.item()
        if (valid.low is not None and value < valid.low) or (
            valid.high is not None and value > valid.high
        ):
            return
    if recipe.flags is not None and fill.item() in recipe.flags.values:
        return
    text = stored_text(fill)
    rule = Nodata(fill.view(recipe.signedness or fill.dtype), "array", "/fill_value")
    fix = f'If it means missing, add the attribute "_FillValue": {text}.'
    message = (
        f"The fill_value {text} of {recipe.path} looks like a missing value, but in Zarr v3 it "
        f"masks nothing: xarray, and this tool, show {fill.item() * step + origin:.7g}."
    )
    reading = Reading(
        "fill-as-nodata", f"The fill value {text} as nodata", replace(recipe, nodata=(rule,)), fix
    )
    yield Doubt(
        Finding("fill-probably-nodata", "warning", recipe.path, message, fix, "/fill_value"),
        (reading,),
    )
