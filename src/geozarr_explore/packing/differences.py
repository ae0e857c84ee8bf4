"""Whether a temperature is a difference between two, so that it converts without an offset."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

#: Before a unit of temperature, it marks a difference, as in pint's ``delta_degC``.
DELTA = "delta_"

KELVIN = re.compile(r"K|kelvins?|(°|º|deg(rees?)?)[ _]?K(elvin)?", re.IGNORECASE)
CELSIUS = re.compile(r"Cel(sius)?|℃|(°|º|deg(rees?)?)[ _]?C(elsius)?", re.IGNORECASE)
FAHRENHEIT = re.compile(r"fahrenheit|\[degF\]|(°|º|deg(rees?)?)[ _]?F(ahrenheit)?", re.IGNORECASE)

_ON_SCALE = re.compile(r"on[ _-]?scale", re.IGNORECASE)
_COMMENT = re.compile(r"\([^()]*\)")
#: A word before a colon names a dimension, and radar has one called "range".
_METHOD_OF_SPREAD = re.compile(
    r":\s*(range|standard[ _]deviation|variance|anomaly_wrt)\b(?!\s*:)", re.IGNORECASE
)
_NAME_OF_DIFFERENCE = re.compile(
    r"""\b(
        anomal(y|ies) | anom | differences? | diff | minus | departures? | deviations?
      | errors? | uncertaint(y|ies) | bias(es)? | rms[de] | std(ev|dev|err)? | spread | residuals?
      | increments? | perturbations? | depression | excess | amplitude
      | ^delta | delta\ (t|temp|temperature|sst)
      | change\ (in|of|over) | temperature\ (change|range) | range\ (in|of)
      | (diurnal|daily|annual|seasonal|interquartile)\ range | (change|range)$
    )\b""",
    re.VERBOSE,
)
#: Phrases that use those words to say how a temperature on its scale was made.
_HOW_IT_WAS_MADE = re.compile(
    r"""\b(
        (bias|error)\ (correct|adjust|remov|free|screen|filter)\w* | (de|un)\ bias\w*
      | (short|medium|extended|long|valid|forecast)\ range | finite\ differences? | delta\ method
      | (with(?!\ respect)|without|after|using|including|plus|(corrected|adjusted)\ for)\ .*
      | climate\ change | mean\ and\ .* | (temperature|sst)\ minus\ (sses\ )?bias
    )\b""",
    re.VERBOSE,
)


def is_difference(attrs: Mapping[str, Any]) -> bool:
    """Whether the attributes say that the values are differences, such as errors or anomalies."""
    # CF's own attribute for this outranks whatever can be deduced.
    stated = str(attrs.get("units_metadata"))
    if "difference" in stated.lower():
        return True
    if _ON_SCALE.search(stated):
        return False
    if _METHOD_OF_SPREAD.search(_COMMENT.sub(" ", str(attrs.get("cell_methods")))):
        return True
    # The long name counts too: an anomaly often keeps the standard name of what it came from.
    names = (_HOW_IT_WAS_MADE.sub("", name).strip() for name in names_of(attrs))
    return any(_NAME_OF_DIFFERENCE.search(name) for name in names)


def names_of(attrs: Mapping[str, Any]) -> list[str]:
    """The standard name and the long name, as lower-case words with one space between them."""
    names = (attrs.get("standard_name"), attrs.get("long_name"))
    return [" ".join(re.findall(r"[a-z0-9]+", n.lower())) for n in names if isinstance(n, str)]


def is_temperature(units: str) -> bool:
    """Whether `units` is a scale of temperature, and no product with one."""
    return any(scale.fullmatch(units) for scale in (KELVIN, CELSIUS, FAHRENHEIT))


def with_delta(units: str | None, difference: bool) -> str | None:
    """`units`, marked if they are those of a `difference` of temperature."""
    if difference and units is not None and is_temperature(units):
        return DELTA + units
    return units


def without_delta(units: str) -> str:
    """`units` without the mark of a difference of temperature."""
    scale = units.removeprefix(DELTA)
    return scale if is_temperature(scale) else units
