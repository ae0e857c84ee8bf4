"""The browser: a tree beside panels that show the selected node."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import anywidget
import traitlets

from geozarr_explore.api.group import handle
from geozarr_explore.api.node import Node
from geozarr_explore.api.store import Store
from geozarr_explore.api.store import open as open_store
from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.export import snippets
from geozarr_explore.model import paths
from geozarr_explore.model.errors import Error, SelectionError, StoreError
from geozarr_explore.model.kernel import in_kernel
from geozarr_explore.model.text import html_table, printable, strict_json, text_table
from geozarr_explore.packing.calculator import EXAMPLE
from geozarr_explore.plot import libraries
from geozarr_explore.render.static import FindingList, findings_text, preformatted
from geozarr_explore.samples.registry import PREFIX, SAMPLES
from geozarr_explore.widgets.calculator import CalculatorPanel
from geozarr_explore.widgets.channel import Channel, immediate, request
from geozarr_explore.widgets.checks import NODES_UNASKED, ChecksPanel
from geozarr_explore.widgets.map import MapPanel
from geozarr_explore.widgets.overview import OverviewPanel
from geozarr_explore.widgets.panel import Panel
from geozarr_explore.widgets.references import ReferencesPanel
from geozarr_explore.widgets.tree import Tree
from geozarr_explore.widgets.values import ValuesPanel

_STATIC = Path(__file__).parent / "static"
_HISTORY = 200


@cache
def _modules() -> dict[str, str]:
    return {
        file.name: file.read_text("utf-8")
        for file in _STATIC.glob("*.js")
        if file.name != "loader.js"
    }


class Browser(anywidget.AnyWidget):  # type: ignore[misc,unused-ignore]
    """The widget that `browse` returns.

    Attributes
    ----------
    selection
        The selected node, or None on the start page. Observe it, or set it to a node or a path.
    """

    _esm = (_STATIC / "loader.js").read_text("utf-8")
    _css = (_STATIC / "browser.css").read_text("utf-8")
    _sources = traitlets.Dict().tag(sync=True)
    _view = traitlets.Dict().tag(sync=True)
    selection = traitlets.Any(None)

    def __init__(
        self, store: Store | None, is_own: bool, node: str | None = None, only: str | None = None
    ) -> None:
        first = store and (store[node] if node else store.root)
        self._session = _Session(self, only)
        super().__init__(_sources=_modules())
        self._channel = Channel(self.send, self._session.handlers, self._session.traffic)
        self.on_msg(lambda _, message, buffers: self._channel.receive(message))
        if store is not None and is_own:
            self._session.owned.append(store._catalog)
        self.selection = first
        self._session.show(first)

    @traitlets.validate("selection")
    def _as_node(self, proposal: Any) -> Node | None:
        value = proposal["value"]
        if isinstance(value, str):
            return self._session.tree.node(value)
        if value is not None and not isinstance(value, Node):
            raise SelectionError(f"selection is a node or a path, not {type(value).__name__}.")
        return value

    @traitlets.observe("selection")
    def _selected(self, change: Any) -> None:
        self._session.show(change["new"])

    def close(self) -> None:
        """Remove the widget, and close the stores that it opened."""
        if hasattr(self, "_channel"):
            self._channel.close()
            self._session.release()
        super().close()

    def __repr__(self) -> str:
        return self._session.static_forms()[0]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle = super()._repr_mimebundle_(**options)
        if bundle is not None:
            bundle[0]["text/plain"], bundle[0]["text/html"] = self._session.static_forms()
        return bundle


class _Session:
    """What the browser shows, how it got there, and the requests that change it."""

    def __init__(self, widget: Browser, only: str | None) -> None:
        self._widget, self._only = widget, only
        self._tab = only or "overview"
        self._history: list[Node] = []
        self._position = -1
        self.owned: list[Catalog] = []
        self.handlers: dict[str, Any] = {"browser": self}
        self._set_catalog(None)

    def _set_catalog(self, catalog: Catalog | None) -> None:
        self._catalog, self._generation, self.tree = catalog, uuid4().hex, Tree(catalog)
        self._panels: dict[str, Panel] = {
            "overview": OverviewPanel(catalog),
            "references": ReferencesPanel(catalog),
            "values": ValuesPanel(catalog),
            "calculator": CalculatorPanel(catalog),
            "map": MapPanel(catalog),
            "checks": ChecksPanel(catalog, self.tree),
        }
        self.handlers.update(self._panels, tree=self.tree)

    def traffic(self) -> str:
        return "" if self._catalog is None else str(self._catalog.source.io)

    def show(self, node: Any) -> None:
        catalog = node and node._catalog
        if catalog is not self._catalog:
            self._set_catalog(catalog)
        if node is not None and self._history[self._position : self._position + 1] != [node]:
            self._history = [*self._history[: self._position + 1], node][-_HISTORY:]
            self._position = len(self._history) - 1
        above = [*reversed(list(paths.ancestors(node.path))), node.path] if node else []
        view = {
            "generation": self._generation,
            "source": catalog and catalog.label,
            "path": node and node.path,
            "crumbs": [(paths.basename(path) or "/", path) for path in above],
            "tabs": [
                (name, panel.title, _applies(panel, node)) for name, panel in self._panels.items()
            ],
            "tab": self._tab,
            "only": self._only,
            "back": self._position > 0,
            "forward": self._position < len(self._history) - 1,
            "samples": {} if node else {PREFIX + name: text for name, text in SAMPLES.items()},
        }
        self._widget._view = strict_json(view)

    def release(self) -> None:
        for catalog in self.owned:
            catalog.close()
        self.owned, self._history, self._position = [], [], -1
        self._set_catalog(None)

    def static_forms(self) -> tuple[str, str]:
        """For exported notebooks and terminals. Only metadata is read."""
        node = self._widget.selection
        packing = getattr(node, "packing", None) if node else EXAMPLE
        if self._only == "calculator" and packing is not None:
            return repr(packing), packing._repr_html_()
        if node is None:
            rows = [(PREFIX + name, text) for name, text in SAMPLES.items()]
            return text_table(rows), html_table(rows, caption="geozarr_explore: the samples")
        try:
            if self._only == "references":
                found = node.references()
                return text_table(found._rows()) or "No references.", found._repr_html_()
            if self._only == "checks" and node._catalog.listing.is_cheap_to_walk(NODES_UNASKED):
                findings = Store(node._catalog).check()
                return findings_text(findings), FindingList(findings)._repr_html_()
            if self._only in (None, "checks"):
                text = repr(Store(node._catalog))
                return text, preformatted(text)
            return repr(node), node._repr_html_()
        except Error as error:
            return printable(str(error)), preformatted(str(error))

    @immediate
    def select(self, path: str | None = None, tab: str | None = None) -> None:
        self._tab = tab or self._tab
        if path is not None:
            self._widget.selection = path
        self.show(self._widget.selection)

    @immediate
    def step(self, by: int) -> None:
        """Back or forward."""
        if 0 <= self._position + by < len(self._history):
            self._position += by
            self._widget.selection = self._history[self._position]

    @request
    def open(self, source: str) -> None:
        if self._catalog is not None and source == self._catalog.label:
            self.refresh()
        else:
            self._replace(open_store(source)._catalog, ".")

    @request
    def refresh(self) -> None:
        """Open the store afresh, in case it has changed."""
        path = self._widget.selection.path
        catalog = Catalog.open(self.tree.catalog.opening.afresh())
        nearest = next(filter(catalog.hierarchy.find, (path, *paths.ancestors(path))))
        self._replace(catalog, nearest)

    @request
    def follow(self, source: str, index: int) -> None:
        """Go where a reference leads, in another store."""
        reference = self.tree.node(source).references()[index]
        self._widget.selection = Store(self.tree.catalog).follow(reference)

    @request
    def code(self, tab: str, state: dict[str, Any]) -> str:
        node = self._widget.selection
        if node is None and tab != "calculator":
            raise StoreError("No store is open. Enter a path or a URL.")
        lines = self._panels[tab].code(node and node.path, state)
        if tab == "calculator":
            return snippets.script(None, None, lines)
        return snippets.script(self._catalog, None if tab == "checks" else node.path, lines)

    @immediate
    def warm(self) -> None:
        """The page has drawn its first rows, so the plotting libraries may now load."""
        libraries.warm()

    @immediate
    def rest(self) -> None:
        """The output was cleared. The widget may be shown again, but its chunks need not wait."""
        for catalog in self.owned:
            catalog.source.cache.clear()

    @immediate
    def close(self) -> None:
        self._widget.close()

    def _replace(self, catalog: Catalog, path: str) -> None:
        node = handle(catalog, catalog.document(path))
        self.release()
        self.owned.append(catalog)
        self._widget.selection = node


def _applies(panel: Panel, node: Any) -> bool:
    try:
        return panel.applies(node)
    except Exception:
        return True  # The panel will meet the error again, and show it.


def browse(source: Any = None, node: str | None = None, **options: Any) -> Browser:
    """The widget browser.

    Parameters
    ----------
    source
        Whatever `open` takes, an open `Store`, or a node. With none, a start page.
    node
        The path to select at first.
    **options
        Passed to `open`.

    Examples
    --------
    >>> import geozarr_explore as gx
    >>> browser = gx.browse("sample:cmip6", "/gr/fx/areacella")
    >>> browser.selection.units
    'm2'
    >>> browser.close()
    """
    return panel_widget(None, source, node, **options)


def panel_widget(only: str | None, source: Any, node: str | None, **options: Any) -> Browser:
    """The browser, or `only` one of its panels."""
    if only == "map" and in_kernel():
        libraries.warm()
    if isinstance(source, Node):
        source, node = Store(source._catalog), paths.resolve(source.path, node or ".")
    if source is None or isinstance(source, Store):
        return Browser(source, False, node, only)
    store = open_store(source, **options)
    try:
        return Browser(store, True, node, only)
    except BaseException:
        store.close()
        raise
