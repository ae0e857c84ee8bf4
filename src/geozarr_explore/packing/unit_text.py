"""Reading unit text in UDUNITS and UCUM spellings, without evaluating it."""

from __future__ import annotations

import re
from dataclasses import dataclass

_PHRASES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in [
        (r"^(\(?0 ?[-–] ?1\)?|-|~|none|unitless|dimensionless|fraction)$", "1"),
        (r"\{[^{}]*\}| of water( equivalent)?", " "),
        (r"\[degF\]|(°|º|\bdeg(rees?)?)[ _]?F(ahrenheit)?\b", "degF"),
        (r"(°|º|\bdeg(rees?)?)[ _]?C(elsius)?\b|\bCel(sius)?\b|℃", "degC"),
        (r"(°|º|\bdeg(rees?)?)[ _]?K(elvin)?\b", "K"),
        (r"\bdeg(rees?)?[ _]?(north|east|true|[NET])\b|°", "degree"),
        (r"\bper ?cent\b|%", " percent"),
        (r"\bper\b", "/"),
        (r"\b10\*(?=[-+]?\d+(?!\d|\.\d))", "10^"),
    ]
]
# An amount of a substance, as in "kg C m-2": the C is carbon, not coulomb.
_SPECIES = re.compile(
    r"(?<![A-Za-z])([kmunµμGTPM]?g|[kmunµμ]?mol|[KMUTP]?G|[KMUN]?MOL|Kg)"
    r"[ _]?\(?(CO2|CH4|O2|C|N)\)?(?![\w^-])"
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-", "[]")
_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:\d+(?:\.\d+)?|(?<![\w)])\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<name>[^\W\d]+)
      | (?P<mark>[()/]|\*(?!\*)|[.·×])
    )(?:(?<=[^\W\d]|\))(?P<bare>[-+]?\d{1,2})(?!\d)
      |\s*(?:\^|\*\*)\s*(?:(?P<power>[-+]?\d{1,2})(?!\d|\.\d)|\((?P<enclosed>[-+]?\d{1,2})\)))?""",
    re.VERBOSE,
)
_MAX_LENGTH = 200


@dataclass(frozen=True)
class UnitText:
    """A product of numbers and named units, each raised to a power."""

    terms: tuple[tuple[str | float, int], ...]
    species: str | None


def parse_unit_text(text: str) -> UnitText:
    """Raises `ValueError` where `text` is not a unit expression."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(text)
    text = text.strip()
    for pattern, plain in _PHRASES:
        text = pattern.sub(plain, text)
    species = _SPECIES.search(text)
    text = _SPECIES.sub(r"\1", text).translate(_SUPERSCRIPTS).strip()
    groups: list[tuple[list[tuple[str | float, int]], int]] = [([], 1)]
    sign, at, expects_more = 1, 0, False
    while at < len(text):
        token = _TOKEN.match(text, at)
        if token is None:
            raise ValueError(text)
        at = token.end()
        power = int(token["bare"] or token["power"] or token["enclosed"] or 1)
        mark = token["mark"]
        expects_more = mark not in (None, ")")
        if mark is None:
            groups[-1][0].append((token["name"] or float(token["number"]), sign * power))
            sign = 1
        elif mark == "/":
            sign = -1
        elif mark == "(":
            groups.append(([], sign))
            sign = 1
        elif mark == ")":
            if len(groups) == 1:
                raise ValueError(text)
            inner, outer_sign = groups.pop()
            groups[-1][0].extend((base, own * power * outer_sign) for base, own in inner)
    if len(groups) > 1 or expects_more:
        raise ValueError(text)
    return UnitText(tuple(groups[0][0]), species[2] if species else None)
