"""Finding the root of the store that a location lies in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from geozarr_explore.model.errors import Error, StoreError
from geozarr_explore.model.limits import Limits
from geozarr_explore.storage.hierarchy import Hierarchy
from geozarr_explore.storage.location import Location
from geozarr_explore.storage.source import Source, Tally

#: The folders of an xcube pyramid, which has no metadata at its top.
XCUBE_LEVELS = tuple(f"/{level}.zarr" for level in range(16))


def open_hierarchy(location: Location, limits: Limits, consolidated: bool) -> Hierarchy:
    """The store that holds `location`; its source's location says which node was meant.

    The enclosing store is preferred, so that references above the node resolve.
    """
    tally = Tally()
    named = next((place for place in _upwards(location) if place.is_named_as_store), None)
    if named is not None and named is not location:
        with suppress(Error):
            return _open(named, limits, consolidated, tally)
    hierarchy = _open(location, limits, consolidated, tally)
    if named is None and (enclosing := _enclosing(hierarchy, tally)):
        with suppress(Error):
            inner, hierarchy = hierarchy, _open(enclosing, limits, consolidated, tally)
            inner.source.close()
    return hierarchy


def _upwards(location: Location | None) -> Iterator[Location]:
    while location is not None:
        yield location
        is_file = str(location.target).lower().endswith((".zip", ".json"))
        location = None if is_file or location.name else location.up()


def _enclosing(hierarchy: Hierarchy, tally: Tally) -> Location | None:
    """The topmost of an unbroken run of groups above the store."""
    source = hierarchy.source
    root = hierarchy.known("/")
    key = "zarr.json" if root and root.zarr_format == 3 else ".zgroup"
    found = None
    for place in list(_upwards(source.location))[1:]:
        try:
            above = Source(place, source.limits, tally)
            try:
                if above.metadata(key) is None:
                    break
            finally:
                above.close()
        except Error:
            break
        found = place
    return found


def _open(location: Location, limits: Limits, consolidated: bool, tally: Tally) -> Hierarchy:
    if location.is_local and not location.target.exists():
        raise StoreError(f"{location.label} does not exist. Check the path.")
    hierarchy = Hierarchy(Source(location, limits, tally), consolidated)
    try:
        _read_root(hierarchy)
        hierarchy.fetch([location.node], live=True)
        if hierarchy.known(location.node) is None:
            raise StoreError(f"{location.label} has no node {location.node}. Check the path.")
    except BaseException:
        hierarchy.source.close()
        raise
    return hierarchy


def _read_root(hierarchy: Hierarchy) -> None:
    location = hierarchy.source.location
    if (
        location.is_local
        and location.target.is_file()
        and location.target.suffix.lower() not in (".zip", ".json")
    ):
        raise StoreError(
            f"{location.label} is a file, not a Zarr store. "
            "Give a store's folder, a .zip of one, or a .json of kerchunk references."
        )
    root = hierarchy.find("/")
    if root is not None and root.kind == "damaged":
        hierarchy.list_groups(["/"])
        if not hierarchy.children("/"):
            finding = root.findings[0]
            raise StoreError(f"{location.label} cannot be opened: {finding.message} {finding.fix}")
    if root is not None:
        return
    refusal = hierarchy.refusals.get("/")
    hierarchy.adopt_root()
    if hierarchy.find(XCUBE_LEVELS[0]) is not None:
        hierarchy.list_groups(["/"])
        hierarchy.fetch(XCUBE_LEVELS)
        return
    if refusal is not None:
        raise refusal
    inside = sorted(p.name for p in location.target.glob("*.zarr")) if location.is_local else []
    advice = f"Did you mean {inside[0]} inside it?" if inside else "Check the address."
    raise StoreError(
        f"{location.label} is not a Zarr store: it holds no zarr.json, .zgroup or .zarray. {advice}"
    )
