"""A head start for a kernel's first map: the page and the kernel get ready side by side.

The page starts BokehJS while the kernel imports the browser. Then it builds the plot while the
kernel imports what a picture needs. This module must import little, since it runs before both.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import Any

import anywidget
import traitlets

from geozarr_explore.widgets import assets

_RUN_AT_ONCE = """
export default {
  initialize({ model }) {
    if (model.get("script").byteLength) runBokeh(model.get("script"));
  },
};
"""
#: What the first requests of a map would import. NumPy imports `ma` for a percentile.
_FOR_A_PICTURE = (f"{__package__}.map.panel", "pyproj", "numcodecs", "numpy.ma")


class _Courier(anywidget.AnyWidget):  # type: ignore[misc,unused-ignore]
    """Never displayed. It has BokehJS in its state, as no request is answered while a cell runs."""

    _esm = assets.module("bokeh/run.js") + _RUN_AT_ONCE
    script = traitlets.Bytes().tag(sync=True)


def with_head_start(shell: Any, make_browser: Callable[[], Any]) -> Any:
    """What `make_browser` gives. A page that misses BokehJS or the map's code asks for it later."""
    with closing(_Courier(script=assets.bokeh())) as courier:
        try:
            browser = make_browser()
        finally:
            courier.script = b""  # nbclient saves the last state even of a closed widget.
    usual_modules = browser._modules
    browser._modules = assets.first_modules(browser._entry, "map/panel.js")

    def once_shown(_result: Any) -> None:
        shell.events.unregister("post_run_cell", once_shown)
        try:
            for name in _FOR_A_PICTURE:
                import_module(name)  # In a thread, it could deadlock with the next cell's imports.
        finally:
            browser._modules = usual_modules  # A notebook may save the state.

    shell.events.register("post_run_cell", once_shown)
    return browser
