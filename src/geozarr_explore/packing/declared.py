"""Reading an array's metadata into a recipe. Three certain mistakes are corrected on the way."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.layout import Layout
from geozarr_explore.packing.attributes import Attributes
from geozarr_explore.packing.casting import holds, type_range
from geozarr_explore.packing.codec_steps import codec_steps
from geozarr_explore.packing.digits import plain
from geozarr_explore.packing.flags import parse_flags
from geozarr_explore.packing.formulas import Number
from geozarr_explore.packing.recipe import Nodata, Recipe, Scaling, Stage, ValidRange
from geozarr_explore.packing.time import parse_time_units

NODATA_KEYS = ("_FillValue", "missing_value", "fill_value")
SCALING_KEYS = ("scale_factor", "add_offset")
VALID_KEYS = ("valid_range", "valid_min", "valid_max")
#: The attributes that decoding uses up.
PACKING_KEYS = (*SCALING_KEYS, *NODATA_KEYS, *VALID_KEYS, "_Unsigned")


def read_recipe(
    path: str, layout: Layout, attrs: Mapping[str, Any], is_coordinate: bool = False
) -> tuple[Recipe, list[Finding]]:
    """CF allows no gaps in a coordinate, so there the v2 fill value, often 0, masks nothing."""
    units = attrs.get("units")
    units = str(units).strip() if isinstance(units, str | int | float) else ""
    recipe = Recipe(path, layout.stored_dtype, layout.dtype, layout.fill, units=units or None)
    if not recipe.is_numeric:
        return recipe, []
    read = Attributes(path, attrs, layout.dtype)
    try:
        recipe = replace(recipe, codecs=tuple(codec_steps(layout)))
    except PackingError as error:
        problem = f"The values of {path} cannot be decoded: {error}."
        fix = "Give the codec a finite scale other than 0, and settings that suit the data type."
        read.add("metadata-invalid", "error", problem, fix, layout.packing_codecs[0].pointer)
        return replace(recipe, problem=f"{problem} {fix}"), read.findings
    signedness = _signedness(layout.dtype, attrs.get("_Unsigned"))
    modulus = 2 ** (8 * signedness.itemsize) if signedness and signedness.kind == "u" else None
    calendar = attrs.get("calendar")
    recipe = replace(
        recipe,
        signedness=signedness,
        flags=parse_flags(attrs, modulus),
        time=parse_time_units(recipe.units, calendar if isinstance(calendar, str) else None),
        is_difference="difference" in str(attrs.get("units_metadata")),
    )
    recipe = replace(recipe, scaling=_scaling(recipe, read))
    nodata = _nodata(recipe, read)
    listed = recipe.flags is not None and layout.fill in recipe.flags.values
    if layout.zarr_format == 2 and layout.fill is not None and not (listed or is_coordinate):
        fill = _as_compared(recipe, layout.fill.item())
        if fill is not None and fill == fill and all(fill != rule.value for rule in nodata):
            nodata.append(Nodata(fill, "array" if recipe.codecs else "stored", "/fill_value"))
    recipe = replace(recipe, nodata=tuple(nodata), valid=_valid_range(recipe, read))
    if recipe.flags is not None and _are_sentinels(recipe.flags.classes, recipe):
        recipe = replace(recipe, flags=None, sentinels=recipe.flags)
    return recipe, read.findings


def _are_sentinels(classes: Mapping[Number, str], recipe: Recipe) -> bool:
    """Sea ice and snow products flag a few stored values among measurements, such as "land"."""
    valid = recipe.valid
    if not classes or valid is None or valid.stage != "stored":
        # Negative flags alone mark gaps among counts or indices, as UGRID's "out_of_mesh" does.
        return bool(classes) and (recipe.scaling is not None or max(classes) < 0)
    low, high = (
        -math.inf if valid.low is None else valid.low,
        math.inf if valid.high is None else valid.high,
    )
    return not any(low <= value <= high for value in classes)


def _signedness(dtype: np.dtype[Any], declared: Any) -> np.dtype[Any] | None:
    wanted = {("i", "true"): "u", ("u", "false"): "i"}.get((dtype.kind, str(declared).lower()))
    return np.dtype(f"{wanted}{dtype.itemsize}") if wanted else None


def _as_compared(recipe: Recipe, number: Number) -> Any:
    """`number` in the array's type after ``_Unsigned``; None where it is no such value."""
    for dtype in (recipe.array_dtype, recipe.signedness):
        if dtype is not None and holds(dtype, number):
            return np.array(number, dtype).view(recipe.signedness or dtype)[()]
    return None


def _scaling(recipe: Recipe, read: Attributes) -> Scaling | None:
    factor, offset = (read.number(name, finite=True) for name in SCALING_KEYS)
    if factor in (None, 1) and not offset:
        return None
    given = [name for name, v in zip(SCALING_KEYS, (factor, offset), strict=True) if v is not None]
    source = ", ".join(f"/attributes/{name}" for name in given)
    scaling = Scaling(float(1 if factor is None else factor), float(offset or 0), source)
    step, origin = recipe.line
    pairs = ((factor, step), (offset, origin))
    if not recipe.codecs or any(
        a is not None and not math.isclose(a, b, rel_tol=1e-6) for a, b in pairs
    ):
        return scaling
    meant = 3000 * step + origin if recipe.stored_dtype.itemsize > 1 else 100 * step + origin
    read.add(
        "packed-twice",
        "error",
        f"{recipe.path} is packed twice: its codecs already divide by {1 / step:.7g} and add "
        f"{origin:.7g}, and {' and '.join(given)} repeat that. xarray will show "
        f"{meant * scaling.factor + scaling.offset:.7g} where {meant:.7g} is meant.",
        f"Remove {' and '.join(given)}.",
        given[0],
    )
    return None


def _nodata(recipe: Recipe, read: Attributes) -> list[Nodata]:
    rules: list[Nodata] = []
    for name in NODATA_KEYS:
        source = f"/attributes/{name}"
        for number in read.numbers(name):
            if number != number:
                continue
            if _names_stored_integer(recipe, number):
                rules.append(Nodata(recipe.stored_dtype.type(number), "stored", source))
                _note_fill_behind_codec(recipe, read, name, number)
            elif (value := _as_compared(recipe, number)) is not None:
                rules.append(Nodata(value, "array" if recipe.codecs else "stored", source))
            else:
                what = f"is {plain(number)}, which no {recipe.array_dtype} can equal"
                read.note(name, what, f"Give a value of {recipe.array_dtype}, or remove it.")
    return rules


def _names_stored_integer(recipe: Recipe, number: Number) -> bool:
    """It must, where no stored value decodes to it, or where it is a customary sentinel."""
    if (
        not recipe.codecs
        or recipe.stored_dtype.kind == "f"
        or not holds(recipe.stored_dtype, number)
    ):
        return False
    step, origin = recipe.codec_line
    low, high = type_range(recipe.stored_dtype)
    encoded = (int(number) - origin) / step
    return encoded != number and (number in (low, low + 1, high) or not low <= encoded <= high)


def _note_fill_behind_codec(recipe: Recipe, read: Attributes, name: str, number: Number) -> None:
    step, origin = recipe.codec_line
    stored = int(number)
    if any(old == stored for c in recipe.codecs for old, _ in getattr(c, "decoding", ())):
        effect = f"xarray will mask real values of {stored} instead"
    else:
        effect = f"xarray will show {float(stored * step + origin):.7g} in the missing cells"
    read.add(
        "fill-behind-codec",
        "error",
        f"{name} of {recipe.path} names the stored integer {stored}, but readers compare it after "
        f"the codecs have decoded it. It is masked here; {effect}.",
        f'Remove {name}, and give cast_value "scalar_map": '
        f'{{"encode": [["NaN", {stored}]], "decode": [[{stored}, "NaN"]]}}.',
        name,
    )


def _valid_range(recipe: Recipe, read: Attributes) -> ValidRange | None:
    names = ["valid_range"]
    bounds: list[Number | None] = [*read.numbers("valid_range", 2)]
    if not bounds:
        bounds = [read.number("valid_min"), read.number("valid_max")]
        names = [name for name, v in zip(VALID_KEYS[1:], bounds, strict=True) if v is not None]
    low, high = (None if bound is None or not math.isfinite(bound) else bound for bound in bounds)
    if low is None and high is None:
        return None
    stage: Stage = "stored"
    if _is_in_decoded_units(recipe, low, high):
        stage = "decoded"
        _note_decoded_range(recipe, read, names[0], low, high)
    elif recipe.signedness is not None and not recipe.codecs:
        low, high = (_reinterpreted(recipe, bound) for bound in (low, high))
    if low is not None and high is not None and low > high:
        what = f"runs from {plain(low)} down to {plain(high)}, so it is ignored"
        read.note(names[0], what, "Give the lower bound first.")
        return None
    return ValidRange(low, high, stage, ", ".join(f"/attributes/{name}" for name in names))


def _reinterpreted(recipe: Recipe, bound: Number | None) -> Number | None:
    value = None if bound is None else _as_compared(recipe, bound)
    return bound if value is None else int(value)


def _is_in_decoded_units(recipe: Recipe, low: Number | None, high: Number | None) -> bool:
    step, origin = recipe.line
    if (step, origin) == (1, 0):
        return False
    if recipe.stored_dtype.kind == "f":
        return recipe.scaling is None
    bounds = [bound for bound in (low, high) if bound is not None]
    bottom, top = recipe.reach()
    if any(
        _as_compared(recipe, b) is None if not recipe.codecs else not holds(recipe.stored_dtype, b)
        for b in bounds
    ):
        # No stored value is like that; the question is only whether decoded ones are.
        margin = (top - bottom) * (0.5 if all(not bound % 1 for bound in bounds) else 1000)
        return all(bottom - margin <= bound <= top + margin for bound in bounds)
    margin = (top - bottom) / 10
    if low is None or high is None or not bottom - margin <= low < high <= top + margin:
        return False
    # CF: bounds of the type of scale_factor are unpacked. But some writers save 150.0 as 150.
    first, last = type_range(recipe.code_dtype)
    is_natural = low <= origin <= high or (recipe.units == "K" and 100 <= low < high <= 400)
    is_sliver = high - low < (last - first) / 100 and origin != 0 and is_natural
    return isinstance(low, float) or isinstance(high, float) or high - low <= 2 or is_sliver


def _note_decoded_range(
    recipe: Recipe, read: Attributes, name: str, low: Number | None, high: Number | None
) -> None:
    step, origin = recipe.line
    shown = " to ".join("any" if bound is None else plain(bound) for bound in (low, high))
    message = f"{name} of {recipe.path} ({shown}) is in decoded units, and is applied there."
    if recipe.scaling is None:
        read.add("valid-range-decoded", "info", message, "Nothing need change.", name)
        return
    first, last = type_range(recipe.code_dtype)
    packed = sorted(
        round(min(max((bound - origin) / (step or 1), first), last))
        for bound in (low, high)
        if bound is not None
    )
    read.add(
        "valid-range-decoded",
        "warning",
        f"{message} CF means stored values, so readers that follow it will mask good data.",
        f'Write "{name}": {packed if name == "valid_range" else packed[0]}.',
        name,
    )
