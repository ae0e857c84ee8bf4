"""The variables of a Dataset that is being built, and the names that are still free in it."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from geozarr_explore.export.variables import XarrayVariable
from geozarr_explore.packing.time import TimeUnits


class _Dimension(NamedTuple):
    size: int
    coordinate: Hashable


class Contents:
    """Where two arrays mean different things by one name, the second gets a numbered name.

    Attributes
    ----------
    own
        The names of the data variables to come, by their identities. They keep those names.
    dropped
        The names that the user has asked to leave out.
    used
        The identities of the secondary arrays that have found a place.
    undecoded_times
        What the times that are still numbers are counted in, by name.
    """

    def __init__(self, own: dict[Hashable, str], dropped: Collection[str]) -> None:
        self.own, self.dropped = own, dropped
        self.data: dict[str, XarrayVariable] = {}
        self.coords: dict[str, XarrayVariable] = {}
        self.used: set[Hashable] = set()
        self.undecoded_times: dict[str, TimeUnits] = {}
        self._reserved = set(own.values())
        self._dims: dict[str, _Dimension] = {}

    def free_name(self, wanted: str) -> str:
        """A name that nothing has yet."""
        taken = (self.coords, self.data, self._reserved, self._dims)
        return next(name for name in _numbered(wanted) if not any(name in t for t in taken))

    def dimension(self, wanted: str, size: int, coordinate: Hashable = None) -> str:
        """The name of a dimension of this size that has no other `coordinate`, an identity."""
        for name in _numbered(wanted):
            known = self._dims.setdefault(name, _Dimension(size, coordinate))
            agrees = coordinate is None or known.coordinate in (None, coordinate)
            if known.size == size and agrees:
                self._dims[name] = _Dimension(size, known.coordinate or coordinate)
                return name
        raise AssertionError

    def size_of(self, dimension: str) -> int:
        return self._dims[dimension].size


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
