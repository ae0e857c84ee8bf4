"""The errors that the package raises. Each message says what happened, where, and what to do."""

from __future__ import annotations

from collections.abc import Sequence


class Error(Exception):
    """Base of every error that geozarr_explore raises."""


class StoreError(Error):
    """A store, a metadata document or a chunk cannot be read."""


class NodeNotFoundError(Error, KeyError):
    """No node has the path asked for. ``matches`` holds the paths that come close."""

    def __init__(self, path: str, matches: Sequence[str] = ()) -> None:
        super().__init__(path, tuple(matches))
        self.path = path
        self.matches = tuple(matches)

    def __str__(self) -> str:
        if self.matches:
            return f"There is no node at {self.path}. Did you mean {' or '.join(self.matches)}?"
        return f"There is no node at {self.path}. Find its path with store.search() or in the tree."


class NotAnArrayError(StoreError, AttributeError):
    """A group, or a damaged node, was asked for what only an array has."""


class LimitError(Error):
    """The work asked for is past one of the store's `Limits`."""


class PackingError(Error, ValueError):
    """A packing is unsound, or a value does not fit it."""


class UnitError(Error, ValueError):
    """A unit is unknown, or cannot be converted to the one asked for."""


class SelectionError(Error, ValueError, IndexError):
    """An argument names a dimension, index, coordinate or area that the array does not have."""


class CancelledError(Error):
    """The job that asked for this work was cancelled."""
