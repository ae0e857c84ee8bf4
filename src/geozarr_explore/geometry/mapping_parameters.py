"""The attributes of a CF grid mapping as numbers and text, and what is doubtful about them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from geozarr_explore.model.numbers import finite_numbers
from geozarr_explore.model.text import quote

#: Words that writers put where they have no name.
_NO_NAME = ("", "unknown", "undefined")


class ParameterError(ValueError):
    """A grid mapping describes no CRS. The message says why, and follows the mapping's name."""


@dataclass(frozen=True)
class Doubt:
    """A parameter that was assumed or overruled. `what` follows the name of its grid mapping."""

    code: Literal["crs-invalid", "crs-conflict"]
    key: str
    what: str
    fix: str


def parameter_numbers(value: Any) -> tuple[float, ...] | None:
    """A number or several, in a list or spelt out as text; None for anything else."""
    if isinstance(value, str):
        return finite_numbers(re.split(r"[\s,]+", value.strip("[]() ")))
    return finite_numbers(value if isinstance(value, list | tuple) else [value])


class Parameters:
    """Reads the attributes of one grid mapping, and collects the `doubts` that arise."""

    def __init__(self, attrs: Mapping[str, Any]) -> None:
        self._attrs = attrs
        self.doubts: list[Doubt] = []

    def __contains__(self, key: str) -> bool:
        return self._attrs.get(key) not in (None, "", [])

    def text(self, key: str) -> str | None:
        """None where it is absent, or a placeholder."""
        value = self._attrs.get(key)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, str) or value.strip().lower() in _NO_NAME:
            return None
        return value.strip()

    def numbers(self, key: str, *lengths: int) -> tuple[float, ...]:
        """A required list, of one of `lengths`."""
        if key not in self:
            raise ParameterError(f"lacks {key}")
        numbers = parameter_numbers(self._attrs[key])
        if numbers is None or len(numbers) not in lengths:
            count = " or ".join(map(str, lengths))
            wanted = "a number" if lengths == (1,) else f"{count} numbers"
            raise ParameterError(f"has {key} {quote(self._attrs[key])}, which is not {wanted}")
        if re.search("latitude|parallel", key) and max(map(abs, numbers)) > 90:
            raise ParameterError(f"has {key} {quote(self._attrs[key])}, which is past a pole")
        return numbers

    def optional(self, key: str) -> float | None:
        """A number that CF lets a writer leave out."""
        return self.numbers(key, 1)[0] if key in self else None

    def required(self, key: str, *other_names: str, customary: float | None = None) -> float:
        """A number under the first of its names. Assuming the `customary` one raises a doubt."""
        for name in (key, *other_names):
            if name in self:
                return self.numbers(name, 1)[0]
        if customary is None:
            raise ParameterError(f"lacks {key}")
        what = f"lacks {key}, which CF requires. {customary:g} is assumed here"
        self.doubts.append(Doubt("crs-invalid", "grid_mapping_name", what, f"Add {key}."))
        return customary

    def overrule(self, key: str, reason: str, fix: str = "") -> None:
        """Notes that an attribute is not followed. `reason` says by what, and what is used."""
        what = f"has {key} {quote(self._attrs[key])}, {reason}"
        self.doubts.append(Doubt("crs-conflict", key, what, fix or "Remove the wrong one."))
