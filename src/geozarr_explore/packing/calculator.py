"""The calculator: from what is typed in its fields to answers, and a message for each bad field."""

from __future__ import annotations

import json
import math
import pprint
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from geozarr_explore.model.errors import PackingError, UnitError
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.model.numbers import as_number
from geozarr_explore.packing.arguments import FieldError
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.digits import plain, stored_text
from geozarr_explore.packing.formulas import FORMULAS, Number, formula
from geozarr_explore.packing.packing import Packing
from geozarr_explore.packing.units import conversion, customary_units

Form = Mapping[str, str]

EXAMPLE = Packing("cf", "int16", "K", -32768, scale_factor=0.01, add_offset=273.15)


def form_of(packing: Packing, convention: str | None = None) -> dict[str, str]:
    """The text of each field for a packing, in `convention` or its own."""
    fields = {
        "convention": convention or packing.convention,
        "dtype": packing.dtype,
        "decoded_dtype": packing.decoded_dtype,
        "units": packing.units,
        "nodata": packing.nodata,
        **packing.parameters(convention),
    }
    return {name: _field_text(value) for name, value in fields.items()}


def _field_text(value: Any) -> str:
    return "" if value is None else plain(value) if isinstance(value, float) else str(value)


@contextmanager
def _blaming(errors: dict[str, str], field: str) -> Iterator[None]:
    try:
        yield
    except (PackingError, UnitError) as error:
        errors[getattr(error, "field", "") or field] = str(error)


def _number(form: Form, field: str) -> Number | None:
    text = form.get(field, "").strip().replace("−", "-")
    number = as_number(text)
    if text and number is None:
        advice = "Use a point for decimals." if "," in text else "Write it like 0.01 or 1e-4."
        raise FieldError(f'"{text[:30]}" is not a number. {advice}', field)
    return number


def _numbers(form: Form, required: tuple[str, ...], optional: str, errors: dict[str, str]) -> Any:
    numbers = {}
    for field in (*required, optional):
        with _blaming(errors, field):
            numbers[field] = _number(form, field)
            if numbers[field] is None and field != optional:
                raise FieldError("Enter a number.", field)
    return numbers


def packing_of(form: Form, errors: dict[str, str]) -> Packing | None:
    """The packing that the fields describe. Otherwise `errors` says what is wrong where."""
    with _blaming(errors, "convention"):
        convention = form.get("convention", "cf")
        settings = _numbers(form, tuple(formula(convention).defaults), "nodata", errors)
        if convention == "zarr":
            settings |= {
                name: form[name] for name in ("rounding", "out_of_range") if form.get(name)
            }
        settings["decoded_dtype"] = form.get("decoded_dtype") or "float64"
        units = form.get("units", "").strip() or None
        return None if errors else Packing(convention, form.get("dtype", ""), units, **settings)
    return None


def evaluate(form: Form) -> dict[str, Any]:
    """All that the calculator shows. ``form["edited"]`` says whether raw or decoded was typed."""
    errors: dict[str, str] = {}
    packing = packing_of(form, errors)
    if packing is None:
        return {"errors": errors}
    shown, notes = packing, []
    target = form.get("target", "").strip()
    with _blaming(errors, "target"):
        if target and target != packing.units:
            shown = packing.to_units(target)
            note = conversion(packing.units, target).note
            notes += [f"Converted {note}."] if note else []
    answer: dict[str, Any] = {"errors": errors, "choices": customary_units(packing.units)}
    if not errors:
        with _blaming(errors, "decoded" if form.get("edited") == "decoded" else "raw"):
            answer |= _convert(shown, form)
    return answer | {
        "units": shown.units or "",
        "facts": _facts(shown),
        "warnings": notes + list(_warnings(packing)),
        "conventions": [_in_convention(packing, name) for name in FORMULAS],
        "snippets": _snippets(packing),
    }


def _convert(packing: Packing, form: Form) -> dict[str, str]:
    if form.get("edited") != "decoded":
        raw = _number(form, "raw")
        return {"decoded": "" if raw is None else _decoded_text(packing, raw)}
    value = _number(form, "decoded")
    if value is None:
        return {"raw": ""}
    stored = packing.encode(value)
    back = f"reads back as {_decoded_text(packing, stored)}"
    error = float(packing.decode(stored)) - value
    if abs(error) > packing.step * 1.5:
        back += f": it does not fit, and out_of_range is {packing.parameters().get('out_of_range')}"
    elif abs(error) > packing.step / 100:
        back += f", off by {error:.2g}"
    return {"raw": stored_text(stored), "round_trip": back}


def _decoded_text(packing: Packing, raw: Any) -> str:
    value = packing.decode(raw)
    return "NaN" if math.isnan(value) else packing._text(value)


def _facts(packing: Packing) -> list[tuple[str, str]]:
    if packing.dtype.kind == "f":
        return [("Step", "none: the stored values are floats")]
    unit = f" {packing.units}" if packing.units not in (None, "1") else ""
    low, high = (packing._text(end) for end in packing.range)
    is_directed = packing.parameters().get("rounding", "").startswith("towards")
    return [
        ("Range", f"{low} to {high}{unit}"),
        ("Step", f"{packing.step:.7g}{unit}"),
        ("Worst error", f"±{packing.step / (1 if is_directed else 2):.7g}{unit}"),
    ]


def _warnings(packing: Packing) -> Iterator[str]:
    if packing.dtype.kind == "f":
        return
    largest = max(map(abs, packing.range))
    spacing = largest * float(np.finfo(packing.decoded_dtype).eps)
    if largest > type_range(packing.decoded_dtype)[1]:
        yield f"Decoded values reach {largest:.3g}, which overflows {packing.decoded_dtype}."
    elif (gap := 2.0 ** math.floor(math.log2(spacing))) > packing.step:
        yield (
            f"{packing.decoded_dtype} cannot hold this step: near {largest:.7g} its values are "
            f"{gap:.2g} apart, more than {packing.step:.2g}. Neighbouring integers decode alike."
        )
    low, high = type_range(packing.dtype)
    if packing.nodata is not None and low + 1 < packing.nodata < high - 1:
        lost = float(packing._map.decode(int(packing.nodata)))
        yield f"Nodata lies inside the range: {packing._text(lost)} would read as missing."
    if packing.convention == "fixedscaleoffset":
        yield "FixedScaleOffset wraps values that do not fit. The Zarr codecs below refuse them."


def _in_convention(packing: Packing, name: str) -> dict[str, Any]:
    row: dict[str, Any] = {
        "name": name,
        "title": FORMULAS[name].title,
        "formula": FORMULAS[name].text,
    }
    try:
        parameters = packing.parameters(name)
    except PackingError as error:
        return row | {"problem": str(error)}
    text = ", ".join(f"{key} = {_field_text(value)}" for key, value in parameters.items())
    return row | {"parameters": text, "form": form_of(packing, name)}


def _snippets(packing: Packing) -> dict[str, str]:
    codecs = ",\n".join(f" {json.dumps(codec)}" for codec in packing.metadata("zarr"))
    encoding = pprint.pformat(packing.metadata("xarray"), width=100, sort_dicts=False)
    return {
        "CF attributes": json.dumps(packing.metadata("cf")),
        "xarray encoding": encoding.replace(": nan", ': float("nan")'),
        "Zarr v3 codecs": f"[{codecs[1:]}]",
    }


def propose(form: Form, cells: int | None = None) -> dict[str, Any]:
    """A designed packing as a form, with what it saves on an array of `cells`."""
    errors: dict[str, str] = {}
    numbers = _numbers(form, ("low", "high"), "precision", errors)
    with _blaming(errors, "precision"):
        if not errors:
            units = form.get("units", "").strip() or None
            packing = Packing.design(**numbers, dtype=form.get("design_dtype") or None, units=units)
            return {"errors": errors, "form": form_of(packing), "saving": _saving(packing, cells)}
    return {"errors": errors}


def _saving(packing: Packing, cells: int | None) -> str:
    size = packing.dtype.itemsize
    against, wide = ("float32", 4) if size < 4 else ("float64", 8)
    total = f", or {format_bytes(cells * (wide - size))} on this array" if cells else ""
    return (
        f"{packing.dtype} with a step of {packing.step:.7g}. It saves {wide - size} of {against}'s "
        f"{wide} bytes a value{total}, before compression."
    )
