"""CF flags: classes and bit masks, and what they mean."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, final

from geozarr_explore.model.numbers import as_number


@final
@dataclass(frozen=True)
class Flags:
    """`values` alone name classes; `masks` alone, bits; together, values of bit fields."""

    meanings: tuple[str, ...]
    values: tuple[int | float, ...] = ()
    masks: tuple[int, ...] = ()

    @property
    def classes(self) -> dict[int | float, str]:
        return {} if self.masks else dict(zip(self.values, self.meanings, strict=True))

    def meaning(self, value: int | float) -> str | None:
        """What a value means; None where it is no class, or sets a bit that no mask has."""
        if not self.masks:
            return self.classes.get(value)
        if not math.isfinite(value):
            return None
        bits, known, names = int(value), 0, []
        for index, mask in enumerate(self.masks):
            known |= mask
            if (bits & mask == self.values[index]) if self.values else bits & mask:
                names.append(self.meanings[index])
        if bits != value or (bits > 0 and bits & ~known):
            return None
        return " | ".join(names) or "no flag set"


def _numbers(value: Any) -> tuple[int | float, ...]:
    if isinstance(value, str):
        value = value.replace(",", " ").strip("[]").split()
    numbers = [as_number(item) for item in (value if isinstance(value, list) else [value])]
    finite = tuple(n for n in numbers if n is not None and math.isfinite(n))
    return tuple(n if n % 1 else int(n) for n in finite) if len(finite) == len(numbers) else ()


def parse_flags(attrs: Mapping[str, Any], modulus: int | None = None) -> Flags | None:
    """With `modulus`, negative numbers are read as the unsigned ones of the same bits."""
    values, masks = _numbers(attrs.get("flag_values")), _numbers(attrs.get("flag_masks"))
    if modulus:
        values, masks = (tuple(n % modulus for n in numbers) for numbers in (values, masks))
    if masks and len(values) != len(masks):
        values = ()
    listed = masks or values
    if not listed:
        return None
    written = attrs.get("flag_meanings")
    names = written.split() if isinstance(written, str) else written
    if not isinstance(names, list) or len(names) != len(listed):
        names = [f"flag {number}" for number in listed]
    return Flags(tuple(map(str, names)), values, tuple(map(int, masks)))
