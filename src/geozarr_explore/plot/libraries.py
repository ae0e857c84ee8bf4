"""Loading HoloViews, which takes seconds, only when it is needed and only once."""

from __future__ import annotations

import sys
import threading
from contextlib import suppress
from importlib.metadata import distribution

from geozarr_explore.model.kernel import in_kernel

_lock = threading.RLock()
_done = threading.Event()
_loaded_by: list[object] = []


def load() -> None:
    """Two threads that import parts of one package at once can see it half made."""
    with _lock:
        import holoviews.plotting.bokeh  # noqa: F401
        import pandas  # noqa: F401 - HoloViews would import it for its first plot.

        _done.set()


def is_loaded() -> bool:
    return _done.is_set()


def wait() -> None:
    """Let a load that is under way finish first, since a map may be waiting for it."""
    with _lock:
        pass


def warm() -> None:
    """Start loading in the background, so that the first map does not wait for it."""

    def quietly() -> None:
        # Whatever goes wrong here goes wrong again, and is shown, when a map is asked for.
        with suppress(Exception):
            load()

    if not is_loaded():
        threading.Thread(target=quietly, name="geozarr-warm", daemon=True).start()


def bokeh_script() -> bytes:
    """BokehJS, found without importing Bokeh, so that the page can compile it meanwhile."""
    return distribution("bokeh").locate_file("bokeh/server/static/js/bokeh.min.js").read_bytes()


def load_for_cell() -> None:
    """Also put BokehJS in the page, unless the user's own ``hv.extension`` has.

    It is inlined, so that plots work offline. It lives in the output of the cell that loaded
    it, so running that cell again must load it again.
    """
    load()
    import holoviews as hv

    if not in_kernel():
        return
    shell = sys.modules["IPython"].get_ipython()
    parent = shell.kernel.get_parent()
    cell, run = parent.get("metadata", {}).get("cellId"), parent.get("header", {}).get("msg_id")
    is_rerun = cell is not None and _loaded_by[:1] == [cell] and _loaded_by[1] != run
    if is_rerun or not getattr(hv.extension, "_loaded", False):
        _loaded_by[:] = [cell, run]
        hv.extension("bokeh", inline=True, logo=False)
