"""Groups and arrays."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.readable import sizes_of
from geozarr_explore.checks.runner import node_findings
from geozarr_explore.fields.opening import field_at
from geozarr_explore.fields.protocol import Field
from geozarr_explore.fields.selection import select_cell, select_cells
from geozarr_explore.fields.statistics import Statistics, statistics
from geozarr_explore.fields.values import Values
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import NotAnArrayError
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.grid import Grid, Pyramid
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.reference import Reference
from geozarr_explore.model.text import count, printable
from geozarr_explore.packing.packing import Packing
from geozarr_explore.packing.trace import Trace
from geozarr_explore.raster.scene import make_scene
from geozarr_explore.raster.viewport import make_viewport
from geozarr_explore.render.progress import progress_shown
from geozarr_explore.render.static import FindingList, ReferenceList, node_html

if TYPE_CHECKING:
    import xarray as xr


class Node:
    """What groups and arrays share."""

    def __init__(self, catalog: Catalog, document: Document) -> None:
        self._catalog, self._document = catalog, document

    @property
    def path(self) -> str:
        """The absolute path, such as ``"/measurements/b04"``."""
        return self._document.path

    @property
    def name(self) -> str:
        """The last part of the path; empty for the root."""
        return self._document.name

    @property
    def attrs(self) -> dict[str, Any]:
        """The attributes as written. Changing this copy changes nothing else."""
        attrs = self.metadata.get("attributes")
        return attrs if isinstance(attrs, dict) else {}

    @lazy
    def metadata(self) -> dict[str, Any]:
        """The whole metadata document. In Zarr v2, ``.zattrs`` stands under ``"attributes"``."""
        return deepcopy(self._document.metadata)

    @property
    def pyramid(self) -> Pyramid | None:
        """The pyramid that this node declares or belongs to."""
        pyramid = self._catalog.pyramids.containing(self._document)
        return None if pyramid is None else self._catalog.public_pyramid(pyramid)

    def references(self) -> list[Reference]:
        """The references that this node holds.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> tasmax = gx.open("sample:cmip6")["/gr/day/ssp245/r1i1p1f1/tasmax"]
        >>> [reference.target for reference in tasmax.references()]
        ['/gr/coords/lat', '/gr/coords/lat_bounds', '/gr/fx/areacella']
        """
        return ReferenceList(
            found.reference for found in self._catalog.references.of(self._document)
        )

    def referenced_by(self) -> list[Reference]:
        """The references that reach this node. This reads the metadata of the whole store."""
        with progress_shown():
            return ReferenceList(self._catalog.references.to(self.path))

    def findings(self) -> list[Finding]:
        """What is wrong with this node, going by metadata, the gravest first."""
        return FindingList(node_findings(self._catalog, self._document))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other._document is self._document

    def __hash__(self) -> int:
        return hash(self._document)

    def _repr_html_(self) -> str:
        return node_html(self._catalog, self._document)


class Group(Node):
    """A group. A node whose metadata is damaged is a group too; its findings say so."""

    def children(self) -> list[Group | Array]:
        """The nodes directly inside, in natural order."""
        return [handle(self._catalog, child) for child in self._catalog.listing.children(self.path)]

    def to_xarray(self, chunks: Any = None) -> xr.Dataset:
        """The group's arrays, lazy and decoded, with coordinates, bounds and CRS attached.

        Parameters
        ----------
        chunks
            As in `xarray.open_dataset`: ``{}`` gives Dask arrays with the store's chunks.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> day = gx.open("sample:cmip6")["/gr/day/ssp245/r1i1p1f1"].to_xarray()
        >>> round(day.nbytes / 1e9), float(day.height)
        (65, 2.0)
        """
        from geozarr_explore.export.to_xarray import group_to_xarray

        return group_to_xarray(self._catalog, self.path, chunks)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Where an array was expected, say why this is none."""
            if name.startswith("_") or name not in vars(Array):
                raise AttributeError(f"'Group' object has no attribute {name!r}")
            if self._document.kind == "damaged":
                damage = self._document.findings[0]
                raise NotAnArrayError(f"{self.path} is damaged: {damage.message} {damage.fix}")
            raise NotAnArrayError(
                f"{self.path} is a group, so it has no {name}. children() lists what it holds."
            )

    def __repr__(self) -> str:
        if self._document.kind == "damaged":
            return printable(f"<Group {self.path}: {self._document.findings[0].message}>")
        hierarchy = self._catalog.hierarchy
        if not hierarchy.is_listed(self.path):
            return printable(f"<Group {self.path}>")
        children = hierarchy.children(self.path)
        return printable(f"<Group {self.path}: {count(len(children), 'node')}>")


class Array(Node):
    """An array. `select` always maps dimension names to an index, or for `read` a slice."""

    @property
    def _field(self) -> Field:
        return field_at(self._catalog, self.path)

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each dimension."""
        return self._document.shape

    @property
    def dims(self) -> tuple[str, ...]:
        """The dimension names; ``dim_0``, ``dim_1``, ... where the store gives none."""
        return self._field.dims

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the decoded values."""
        return self._field.decoder.dtype

    @property
    def stored_dtype(self) -> np.dtype[Any]:
        """The type on disk, behind any packing codecs."""
        return self._field.decoder.recipe.stored_dtype

    @property
    def units(self) -> str | None:
        """The unit of the decoded values, as written."""
        return self._field.decoder.units

    @property
    def packing(self) -> Packing | None:
        """How the values are packed, if they are. A chain of packings is multiplied out."""
        return self._field.decoder.packing

    @property
    def readings(self) -> dict[str, str]:
        """Where the packing looks wrong: the likelier readings, by the name that `read` takes."""
        return dict(self._field.readings)

    @property
    def grid(self) -> Grid | None:
        """Where the cells lie, or None if nothing places them. This may read coordinates."""
        placement = self._field.placement
        return placement.grid if placement and placement.is_placed else None

    def read(
        self,
        select: Mapping[str, Any] | None = None,
        at: Mapping[str, Any] | None = None,
        units: str | None = None,
        *,
        reading: str | None = None,
    ) -> Values:
        """Stored and decoded values. Dimensions that are not named are read whole.

        Parameters
        ----------
        select
            An index, a slice or a list of indices for each dimension named.
        at
            A coordinate value, date or label for each dimension named: the nearest is taken.
            A slice of values includes both ends.
        units
            Convert the decoded values to this unit.
        reading
            Decode by one of `readings` instead of as declared.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> tasmax = gx.open("sample:cmip6")["/gr/day/ssp245/r1i1p1f1/tasmax"]
        >>> rome = tasmax.read({"time": slice(0, 3)}, at={"lon": 12.5, "lat": 42}, units="degC")
        >>> rome.decoded.shape
        (3,)
        """
        field = self._field.with_reading(reading)
        # A wrong unit is refused before anything is read.
        field.decoder.conversion(units)
        selection = select_cells(field, select, at)
        cells = field.read(selection.key)
        return Values(cells.rearranged(lambda values: values.reshape(selection.shape)), units)

    def explain(
        self,
        select: Mapping[str, Any] | None = None,
        *,
        units: str | None = None,
        reading: str | None = None,
    ) -> Trace:
        """The steps that decode one cell. Dimensions that are not named take index 0.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> b04 = gx.open("sample:sentinel2")["/measurements/reflectance/r10m/b04"]
        >>> [step.name for step in b04.explain({"y": 900, "x": 900})]
        ['stored', 'cast_value', 'scale_offset', 'unit']
        """
        field = self._field.with_reading(reading)
        return field.explain(list(select_cell(field, select).values()), units)

    def view(
        self,
        bbox: tuple[float, float, float, float] | None = None,
        size: tuple[int, int] = (800, 600),
        select: Mapping[str, Any] | None = None,
        crs: Any = None,
    ) -> xr.DataArray:
        """What a screen shows of the array, from the coarsest level that is sharp enough.

        Parameters
        ----------
        bbox
            (xmin, ymin, xmax, ymax) in `crs`. By default, the whole array.
        size
            (width, height) in pixels. The result is at most twice that per side.
        select
            An index along the other dimensions; 0 for those not named.
        crs
            Reproject to this CRS, by nearest neighbour.

        Returns
        -------
        xarray.DataArray
            Decoded values over (y, x), north up, at cell centres. ``attrs["level"]`` is the path
            of the array that was read.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> b04 = gx.open("sample:sentinel2")["/measurements/reflectance/r10m/b04"]
        >>> b04.view(size=(300, 300)).attrs["level"]
        '/measurements/reflectance/r60m/b04'
        """
        from geozarr_explore.export.picture import picture_to_xarray

        field = self._field
        scene = make_scene(field, select, crs=crs, is_exact=True)
        return picture_to_xarray(scene, scene.picture(make_viewport(field, bbox, size, scene.crs)))

    def plot(
        self,
        *,
        select: Mapping[str, Any] | None = None,
        crs: Any = None,
        units: str | None = None,
        raw: bool = False,
        level: str | None = None,
        rgb: Any = None,
        tiles: bool | str = False,
        reading: str | None = None,
        **options: Any,
    ) -> Any:
        """A live map that reads only what is on screen; for a 1-D array, a line.

        Parameters
        ----------
        select, crs
            As in `view`.
        units, reading
            As in `read`.
        raw
            Show the stored values.
        level
            Pin a pyramid level, by name or path, instead of following the zoom.
        rgb
            Three variable names, or ``{"band": [2, 1, 0]}``, for a colour composite.
        tiles
            A basemap: True for OpenStreetMap, or a URL with ``{X}``, ``{Y}`` and ``{Z}``.
            The map is then in Web Mercator.
        **options
            hvPlot's `cmap`, `clim`, `logz`, `title`, `width`, `height`, `xlim`, `ylim`, `alpha`,
            `colorbar` and `clabel`, or any option of a HoloViews image.

        Returns
        -------
        holoviews.DynamicMap

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> b04 = gx.open("sample:sentinel2")["/measurements/reflectance/r10m/b04"]
        >>> type(b04.plot(cmap="gray", clim=(0, 0.3))).__name__
        'DynamicMap'
        """
        from geozarr_explore.plot.libraries import load_for_cell

        load_for_cell()
        from geozarr_explore.plot.live import live_plot

        return live_plot(
            self._field,
            options,
            select=select,
            crs=crs,
            units=units,
            raw=raw,
            level=level,
            rgb=rgb,
            tiles=tiles,
            reading=reading,
        )

    def statistics(self) -> Statistics:
        """Count, missing, min, max, mean, standard deviation and histogram of the whole array.

        It is read a block at a time, on the workers of an active ``distributed`` client if there
        is one.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> gx.open("sample:cmip6")["/gr/fx/areacella"].statistics().count
        131072
        """
        with progress_shown():
            return statistics(self._field)

    def to_xarray(self, chunks: Any = None) -> xr.DataArray:
        """The array, lazy and decoded, with coordinates and CRS attached.

        Bounds need a dimension of their own, so only the group's `to_xarray` has them.
        """
        from geozarr_explore.export.to_xarray import array_to_xarray

        return array_to_xarray(self._catalog, self.path, chunks)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{dim}: {size}" for dim, size in sizes_of(self._field).items())
        types = " → ".join(dict.fromkeys(map(str, (self.stored_dtype, self.dtype))))
        units = f" [{self.units}]" if self.units else ""
        return printable(f"<Array {self.path} ({sizes}) {types}{units}>")


def handle(catalog: Catalog, document: Document) -> Group | Array:
    return (Array if document.kind == "array" else Group)(catalog, document)
