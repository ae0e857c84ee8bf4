"""What the browser's panels share."""

from __future__ import annotations

from typing import Any

from geozarr_explore.api.nodes import Array, Group
from geozarr_explore.api.store import Store
from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.errors import LimitError, PackingError, StoreError
from geozarr_explore.model.selection import Cost, Indices
from geozarr_explore.model.text import shorten


class Panel:
    """The kernel's side of a panel. One is made for each store that the browser shows."""

    title = ""

    def __init__(self, catalog: Catalog | None) -> None:
        self._catalog = catalog

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            raise StoreError("No store is open. Enter a path or a URL.")
        return self._catalog

    def node(self, path: str) -> Group | Array:
        return Store(self.catalog)[path]

    def array(self, path: str) -> Array:
        self.catalog.variable(path)
        return Array(self.catalog, self.catalog.document(path))

    def applies(self, node: Group | Array | None) -> bool:
        """Whether the panel has anything to show for a node. This must not read chunks."""
        return node is not None

    def code(self, path: str, state: dict[str, Any]) -> list[str]:
        """Lines that reproduce the panel, given ``gx``, ``store`` and ``node``."""
        return ["node"]

    def unasked(self, cost: Cost) -> bool:
        """Whether this much may be read without the user's say."""
        return cost.fits(self.catalog.limits.preview_bytes)


def coordinate_labels(variable: Variable, dim: str, indices: Indices) -> list[str]:
    """Empty where the dimension has no coordinates, or none that was written."""
    try:
        axis = variable.axis(dim)
        if axis is not None and axis.array is not None and axis.array.shape > (1,):
            stored = axis.array.reader.read([indices], variable.catalog.limits.preview_bytes)
            if stored.absent is not None and stored.absent.all():
                axis = None
        return (
            [shorten(label, 40) for label in axis.labels(indices)] if axis else [""] * len(indices)
        )
    except (StoreError, LimitError, PackingError):
        # The overview says why; the values themselves can still be shown.
        return [""] * len(indices)
