"""The coordinate reference system of an array, and what is wrong with those it is given."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, final

from geozarr_explore.conventions.cf import GRID_MAPPING_KEYS
from geozarr_explore.conventions.facts import Claim
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.numbers import finite_numbers
from geozarr_explore.model.text import quote

if TYPE_CHECKING:
    from pyproj import CRS

    from geozarr_explore.catalog.catalog import Catalog
    from geozarr_explore.catalog.variable import Variable

_FALSE_ORIGIN = ("false_easting", "false_northing")
_ELLIPSOID_KEYS = ("earth_radius", "semi_major_axis", "reference_ellipsoid_name")


@final
@dataclass(frozen=True)
class StatedCrs:
    crs: CRS
    source: str


def parse_crs(value: Any) -> CRS | None:
    """A code, WKT, PROJJSON, or the attributes of a CF grid mapping; None if it is invalid."""
    return _parse(json.dumps(value, sort_keys=True, default=str))


@lru_cache(maxsize=256)
def _parse(text: str) -> CRS | None:
    from pyproj import CRS

    value = json.loads(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            if not isinstance(value, dict) or "grid_mapping_name" not in value:
                return CRS.from_user_input(int(value) if isinstance(value, float) else value)
            is_plain = not any(key in value for key in _ELLIPSOID_KEYS)
            if value["grid_mapping_name"] == "latitude_longitude" and is_plain:
                return CRS.from_epsg(4326)
            return CRS.from_cf(value)
    except Exception:
        return None


@lru_cache(maxsize=256)
def describe_crs(crs: CRS) -> str:
    code = crs.to_authority(min_confidence=90)
    name = crs.name
    if name in ("undefined", "unknown"):
        name = crs.coordinate_operation.method_name if crs.coordinate_operation else crs.type_name
    return f"{':'.join(code)} ({name})" if code else str(name)


@lru_cache(maxsize=256)
def same_crs(one: CRS, other: CRS) -> bool:
    """Whether the two put a point in the same place, whatever their names and axis order."""
    if one.equals(other, ignore_axis_order=True):
        return True
    with warnings.catch_warnings(action="ignore"):
        try:
            keys = [
                {
                    **crs.to_dict(),
                    "ellps": crs.ellipsoid and round(crs.ellipsoid.semi_minor_metre),
                    "datum": None,
                }
                for crs in (one, other)
            ]
        except Exception:
            return False
    return keys[0] == keys[1] and len(keys[0]) > 2


def grid_mapping(catalog: Catalog, document: Document) -> Variable | None:
    """The grid mapping variable that a node names, as such or among its coordinates."""
    links = [link for link in catalog.facts(document).links if link.style == "cf"]
    named = [link for link in links if link.role == "grid_mapping"]
    if len(named) > 1 and document.kind == "array":
        # Of "crs: x y wgs84: lat lon", the one for the array's own axes.
        dims = catalog.variable(document.path).dims
        own = {link.label for link in links if link.label and link.text in dims}
        named.sort(key=lambda link: link.text not in own)
    for link in (*named, *(link for link in links if link.role == "coordinates")):
        array = catalog.references.array(link)
        if array and (link.role == "grid_mapping" or mapping_claim(array.document)):
            return array
    return None


def mapping_claim(document: Document) -> Claim | None:
    attrs = document.attrs
    key = next((key for key in GRID_MAPPING_KEYS if attrs.get(key)), None)
    if key is None or len(document.shape) > 1:
        return None
    return Claim(
        attrs if key == "grid_mapping_name" else attrs[key], document.path, f"/attributes/{key}"
    )


def _claims(catalog: Catalog, document: Document) -> list[Claim]:
    claims = list(catalog.facts(document).crs)
    if mapping := grid_mapping(catalog, document):
        claims += filter(None, [mapping_claim(mapping.document), *mapping.facts.crs])
    return claims


def stated_crs(variable: Variable) -> StatedCrs | None:
    """The nearest valid CRS: the array's, its group's, its pyramid's, or its base level's."""
    scopes = list(variable.scopes)
    if variable.rung is not None:
        scopes += variable.rung.base.scopes
    for scope in scopes:
        for claim in _claims(variable.catalog, scope):
            if (crs := parse_crs(_in_metres(variable, claim.value))) is not None:
                return StatedCrs(crs, claim.where)
    return None


def is_in_kilometres(units: str | None) -> bool:
    return (units or "").lower().startswith(("km", "kilomet"))


def _in_metres(variable: Variable, value: Any) -> Any:
    """CF gives a false origin in the unit of the axes, and pyproj takes it in metres."""
    axis = variable.declared_axis(variable.plane.dims[1]) if variable.plane else None
    if not isinstance(value, dict) or axis is None or not is_in_kilometres(axis.units):
        return value
    origin = finite_numbers([value.get(key, 0) for key in _FALSE_ORIGIN])
    # No false origin is more than the Earth's circumference, so a larger one is in metres already.
    if origin is None or not 0 < max(map(abs, origin)) < 40_000:
        return value
    return value | {key: number * 1000 for key, number in zip(_FALSE_ORIGIN, origin, strict=True)}


def implied_crs(variable: Variable) -> StatedCrs | None:
    """Longitude and latitude axes with no CRS are taken as WGS 84."""
    axes = [variable.declared_axis(dim) for dim in (variable.plane.dims if variable.plane else ())]
    if [axis and axis.position_role for axis in axes] == ["Y", "X"]:
        return geographic("implied by the latitude and longitude axes")
    return None


def geographic(source: str) -> StatedCrs:
    from pyproj import CRS

    return StatedCrs(CRS.from_epsg(4326), source)


def crs_findings(catalog: Catalog, document: Document) -> Iterator[Finding]:
    """Invalid CRSs that a node states, and contradictions among those that apply to it."""
    first: tuple[Claim, CRS] | None = None
    for claim in (*_claims(catalog, document), *filter(None, [mapping_claim(document)])):
        crs = parse_crs(claim.value)
        if crs is None:
            message = (
                f"{claim.where} is {quote(claim.value, 60)}, which PROJ does not know as a CRS."
            )
            fix = 'Give a code such as "EPSG:32633", or complete WKT2.'
            yield Finding("crs-invalid", "error", claim.path, message, fix, claim.attribute)
        elif first is None:
            first = claim, crs
        elif not same_crs(first[1], crs):
            message = (
                f"{document.path} has two CRSs: {describe_crs(first[1])} in {first[0].where}, "
                f"which is used here, and {describe_crs(crs)} in {claim.where}."
            )
            at = first[0].attribute if first[0].path == document.path else ""
            yield Finding(
                "crs-conflict", "error", document.path, message, "Remove the wrong one.", at
            )
            return
