"""``geolocation``: arrays that give the position of every cell."""

from __future__ import annotations

from geozarr_explore.conventions.convention import Convention, NodeFacts
from geozarr_explore.conventions.facts import Claim, Geolocation
from geozarr_explore.conventions.proj import crs_claims
from geozarr_explore.conventions.ref import as_link


def read_geolocation(node: NodeFacts, claim: Claim) -> None:
    """Read a geolocation object, which may stand in another node's shared CRS."""
    value = claim.value if isinstance(claim.value, dict) else {}
    kinds = [kind for kind in ("geodetic", "planar") if isinstance(value.get(kind), dict)]
    if not kinds:
        node.invalid(claim, 'an object with "geodetic" or "planar"')
    for kind in kinds:
        arrays, at = value[kind], f"{claim.attribute}/{kind}"
        x, y = (as_link(arrays.get(axis), claim.path, f"{at}/{axis}") for axis in "xy")
        if x is None or y is None:
            node.invalid(Claim(arrays, claim.path, at), 'a ref under both "x" and "y"')
            continue
        named = (
            c
            for key in ("id", "crs")
            for c in crs_claims(arrays.get(key), claim.path, f"{at}/{key}")
        )
        node.geolocations.append(Geolocation(x, y, next(named, None), kind == "geodetic"))


class GeolocationConvention(Convention):
    name = "geolocation"
    uuid = "bb9ee930-8c60-4c47-ad6b-8daa558987ed"
    schema_urls = ("/zarr_convention_geolocation/",)
    keys = ("geolocation",)

    def read(self, node: NodeFacts) -> None:
        if isinstance(node.attrs.get("geolocation"), dict):
            read_geolocation(node, node.claim(node.attrs["geolocation"], "geolocation"))
