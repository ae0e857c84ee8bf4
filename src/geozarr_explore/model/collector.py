"""Pausing the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 100_000


@contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes very many objects and keeps them, such as parsing and importing.

    Searching those for cycles again and again can take as long as the work itself.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled and gc.get_count()[0] > _MANY and not gc.get_freeze_count():
            # This moves them to the oldest generation, sparing a search at each step on the way.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
