"""The calculator: from what is typed in its fields to answers, and a message for each bad field."""

from __future__ import annotations

import json
import math
import pprint
from typing import Any

import numpy as np

from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.packing.arguments import CODEC_SETTINGS
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.digits import stored_text
from geozarr_explore.packing.form_fields import (
    Form,
    blaming,
    field_text,
    read_number,
    read_numbers,
    read_units,
)
from geozarr_explore.packing.formulas import FORMULAS, Number, formula
from geozarr_explore.packing.packing import Packing
from geozarr_explore.packing.units import conversion, customary_units

EXAMPLE = Packing(
    "cf", dtype="int16", units="K", nodata=-32768, scale_factor=0.01, add_offset=273.15
)

#: No rounding moves a value by more than a step, so one that moved this many was out of range.
_STEPS_BEYOND_ROUNDING = 1.5


def form_of(packing: Packing, convention: str | None = None) -> dict[str, str]:
    """The text of each field for a packing, in `convention` or its own."""
    fields = {
        "convention": convention or packing.convention,
        "dtype": packing.dtype,
        "decoded_dtype": packing.decoded_dtype,
        "units": packing._marked_units,
        "nodata": packing.nodata,
        **packing.parameters(convention),
    }
    return {name: field_text(value) for name, value in fields.items()}


def packing_of(form: Form, errors: dict[str, str]) -> Packing | None:
    """The packing that the fields describe. Otherwise `errors` says what is wrong where."""
    with blaming(errors, "convention"):
        convention = form.get("convention", "cf")
        required = formula(convention).defaults
        given = read_numbers(form, errors, required=required, optional="nodata")
        if errors:
            return None
        if convention == "zarr":
            given |= {name: form[name] for name in CODEC_SETTINGS if form.get(name)}
        return Packing(
            convention,
            dtype=form.get("dtype", ""),
            units=read_units(form),
            decoded_dtype=form.get("decoded_dtype") or "float64",
            **given,
        )
    return None


def evaluate(form: Form) -> dict[str, Any]:
    """All that the calculator shows. ``form["edited"]`` says whether raw or decoded was typed."""
    errors: dict[str, str] = {}
    packing = packing_of(form, errors)
    if packing is None:
        return {"errors": errors}
    # Values and facts are in the target unit. What is there to copy stays in the packing's own.
    shown, notes = packing, []
    target = form.get("target", "").strip()
    if target and target != packing.units:
        with blaming(errors, "target"):
            shown = packing.to_units(target)
            if note := conversion(packing.units, target).note:
                notes.append(f"Converted {note}.")
    answer: dict[str, Any] = {"errors": errors, "choices": customary_units(packing.units)}
    if not errors:
        answer |= _other_field(shown, form, errors)
    return answer | {
        "units": shown.units or "",
        "facts": _facts(shown),
        "warnings": notes + _warnings(packing),
        "conventions": [_in_convention(packing, name) for name in FORMULAS],
        "snippets": _snippets(packing),
    }


def _other_field(packing: Packing, form: Form, errors: dict[str, str]) -> dict[str, str]:
    """The decoded value for a stored one that was typed, or the reverse; nothing on an error."""
    edited = "decoded" if form.get("edited") == "decoded" else "raw"
    with blaming(errors, edited):
        typed = read_number(form, edited)
        if edited == "raw":
            return {"decoded": "" if typed is None else _decoded_text(packing, typed)}
        if typed is None:
            return {"raw": ""}
        stored = packing.encode(typed)
        return {"raw": stored_text(stored), "round_trip": _round_trip(packing, typed, stored)}
    return {}


def _round_trip(packing: Packing, typed: Number, stored: Any) -> str:
    """What a typed value reads back as, and why if that differs noticeably."""
    text = f"reads back as {_decoded_text(packing, stored)}"
    error = float(packing.decode(stored)) - typed
    if abs(error) > packing.step * _STEPS_BEYOND_ROUNDING:
        out_of_range = packing.parameters().get("out_of_range")
        return f"{text}: it does not fit, and out_of_range is {out_of_range}"
    if abs(error) > packing.step / 100:  # Anything less is the noise of float arithmetic.
        return f"{text}, off by {error:.2g}"
    return text


def _decoded_text(packing: Packing, stored: Any) -> str:
    """What a stored value decodes to, as text that can be typed back in."""
    decoded = packing.decode(stored)
    return "NaN" if math.isnan(decoded) else packing._text(decoded)


def _facts(packing: Packing) -> list[tuple[str, str]]:
    """The range, the step and the worst error, each with its label."""
    if packing.dtype.kind == "f":
        return [("Step", "none: the stored values are floats")]
    unit = "" if packing.units in (None, "1") else f" {packing.units}"
    low, high = (packing._text(end) for end in packing.range)
    rounds_one_way = packing.parameters().get("rounding", "").startswith("towards")
    worst_error = packing.step if rounds_one_way else packing.step / 2
    return [
        ("Range", f"{low} to {high}{unit}"),
        ("Step", f"{packing.step:.7g}{unit}"),
        ("Worst error", f"±{worst_error:.7g}{unit}"),
    ]


def _warnings(packing: Packing) -> list[str]:
    """The ways in which a packing into integers loses data without an error."""
    if packing.dtype.kind == "f":
        return []
    found = (_decoded_type_too_small(packing), _nodata_among_data(packing), _wraps(packing))
    return [warning for warning in found if warning is not None]


def _decoded_type_too_small(packing: Packing) -> str | None:
    """The decoded type must reach the largest value, and tell its neighbours apart there."""
    dtype = packing.decoded_dtype
    largest = max(map(abs, packing.range))
    if largest > type_range(dtype).high:
        return f"Decoded values reach {largest:.3g}, which overflows {dtype}."
    # Floats are evenly spaced between one power of 2 and the next.
    gap = 2.0 ** math.floor(math.log2(largest * float(np.finfo(dtype).eps)))
    if gap > packing.step:
        return (
            f"{dtype} cannot hold this step: near {largest:.7g} its values are "
            f"{gap:.2g} apart, more than {packing.step:.2g}. Neighbouring integers decode alike."
        )
    return None


def _nodata_among_data(packing: Packing) -> str | None:
    """Nodata belongs at an end of the type, or next to one, as netCDF's -32767 is."""
    low, high = type_range(packing.dtype)
    if packing.nodata is None or not low + 1 < packing.nodata < high - 1:
        return None
    lost = float(packing._map.decode(int(packing.nodata)))
    return f"Nodata lies inside the range: {packing._text(lost)} would read as missing."


def _wraps(packing: Packing) -> str | None:
    """numcodecs casts without a check."""
    if packing.convention != "fixedscaleoffset":
        return None
    return "FixedScaleOffset wraps values that do not fit. The Zarr codecs below refuse them."


def _in_convention(packing: Packing, name: str) -> dict[str, Any]:
    """A row of the table of conventions: the parameters in one, or why it has none."""
    row: dict[str, Any] = {
        "name": name,
        "title": FORMULAS[name].title,
        "formula": FORMULAS[name].text,
    }
    try:
        parameters = packing.parameters(name)
    except PackingError as error:
        return row | {"problem": str(error)}
    text = ", ".join(f"{key} = {field_text(value)}" for key, value in parameters.items())
    return row | {"parameters": text, "form": form_of(packing, name)}


def _snippets(packing: Packing) -> dict[str, str]:
    """The metadata to copy, by title: JSON, and Python for xarray."""
    codecs = ",\n ".join(json.dumps(codec) for codec in packing.metadata("zarr"))
    encoding = pprint.pformat(packing.metadata("xarray"), width=100, sort_dicts=False)
    return {
        "CF attributes": json.dumps(packing.metadata("cf")),
        "xarray encoding": encoding.replace(": nan", ': float("nan")'),
        "Zarr v3 codecs": f"[{codecs}]",
    }


def propose(form: Form, cells: int | None = None) -> dict[str, Any]:
    """A designed packing as a form, with what it saves on an array of `cells`."""
    errors: dict[str, str] = {}
    numbers = read_numbers(form, errors, required=("low", "high"), optional="precision")
    if errors:
        return {"errors": errors}
    with blaming(errors, "precision"):
        dtype = form.get("design_dtype") or None
        packing = Packing.design(**numbers, dtype=dtype, units=read_units(form))
        return {"errors": errors, "form": form_of(packing), "saving": _saving(packing, cells)}
    return {"errors": errors}


def _saving(packing: Packing, cells: int | None) -> str:
    """The bytes saved against the float type that would otherwise be used."""
    unpacked = np.dtype("float32" if packing.dtype.itemsize < 4 else "float64")
    saved = unpacked.itemsize - packing.dtype.itemsize
    total = f", or {format_bytes(cells * saved)} on this array" if cells else ""
    return (
        f"{packing.dtype} with a step of {packing.step:.7g}. It saves {saved} of {unpacked}'s "
        f"{unpacked.itemsize} bytes a value{total}, before compression."
    )
