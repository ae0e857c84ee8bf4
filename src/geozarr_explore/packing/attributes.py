"""Numbers in CF attributes, however they were saved."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from geozarr_explore.model import paths
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.numbers import as_number
from geozarr_explore.model.text import quote
from geozarr_explore.packing.formulas import Number


class Attributes:
    """Reads numeric attributes of one array, noting each that has the wrong type."""

    def __init__(self, path: str, attrs: Mapping[str, Any], dtype: np.dtype[Any]) -> None:
        self.path, self.attrs, self._dtype = path, attrs, dtype
        self.findings: list[Finding] = []

    def numbers(self, name: str, length: int | None = None, finite: bool = False) -> list[Number]:
        """The attribute as a list; empty where it is absent or unusable."""
        value = self.attrs.get(name)
        if value is None:
            return []
        items = value if isinstance(value, list) else [value]
        if isinstance(value, str) and length == 2:
            items = value.strip("[]() ").replace(",", " ").split()
        parsed = [self._number(item) for item in items]
        numbers = [n for n in parsed if n is not None and (math.isfinite(n) or not finite)]
        if len(numbers) != len(items) or length not in (None, len(numbers)):
            wanted = "two numbers" if length == 2 else "a finite number" if finite else "a number"
            severity: Severity = "error" if finite else "warning"
            self.note(name, f"is {quote(value)}, so it is ignored", f"Write {wanted}.", severity)
            return []
        spelt = [as_number(item) for item in items if isinstance(item, str)]
        if any(number is not None and math.isfinite(number) for number in spelt):
            self.note(
                name,
                f"is the text {quote(value)}. It is read as a number here, but xarray fails on it "
                "or ignores it",
                f'Write "{name}": {quote(numbers[0] if len(numbers) == 1 else numbers)}.',
            )
        return numbers

    def number(self, name: str, finite: bool = False) -> Number | None:
        return next(iter(self.numbers(name, 1, finite)), None)

    def note(self, name: str, what: str, fix: str, severity: Severity = "warning") -> None:
        self.add("attribute-type", severity, f"{name} of {self.path} {what}.", fix, name)

    def add(self, code: str, severity: Severity, message: str, fix: str, name: str) -> None:
        pointer = name if name.startswith("/") else paths.pointer("attributes", name)
        self.findings.append(Finding(code, severity, self.path, message, fix, pointer))

    def _number(self, value: Any) -> Number | None:
        number = as_number(value)
        if number is not None or not isinstance(value, str):
            return number
        try:
            data = base64.b64decode(value, validate=True)
        except ValueError:
            return None
        # xarray writes the fill value of any float type as a little-endian float64.
        kind = np.dtype("f8") if len(data) == 8 and self._dtype.itemsize != 8 else self._dtype
        if len(data) != kind.itemsize or not value.endswith("="):
            return None
        decoded: Number = np.frombuffer(data, kind.newbyteorder("<"))[0].item()
        return decoded
