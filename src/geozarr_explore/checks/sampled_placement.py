"""Deep rules that compare the coordinates of x and y with the rest of the placement."""

from __future__ import annotations

from collections.abc import Iterator

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.geometries import Geometries
from geozarr_explore.catalog.variables import Variable
from geozarr_explore.geometry.transforms import AGREEMENT, cells_apart, coefficients
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.text import quote


def of_variable(catalog: Catalog, variable: Variable) -> Iterator[Finding]:
    """This reads the variable's horizontal coordinates."""
    yield from _coordinates_off_transform(variable, catalog.variables.geometries)


def _coordinates_off_transform(variable: Variable, geometries: Geometries) -> Iterator[Finding]:
    placement, axes = variable.placement, variable.declared_axes
    if placement is None or axes is None or not placement.is_from_transform:
        return
    geometry, stated = placement.geometry, variable.stated_crs
    # Axes say nothing of a rotated grid, nor of how thick a single row is.
    if geometry.transform is None or geometry.upright_axes is None or 1 in geometry.shape:
        return
    written = geometries.of_axes(axes, None if stated is None else stated.crs, with_bounds=False)
    if written is None:
        return

    severity: Severity = "warning"
    how = "unevenly spaced, unlike"
    if written.transform is not None:
        apart = cells_apart(written.transform, geometry.transform, geometry.shape)
        if apart <= AGREEMENT:
            return
        distance = f"{apart:.2g} of a cell" if apart < 1 else f"{apart:,.0f} cells"
        severity, how = "warning" if apart >= 0.1 else "info", f"up to {distance} away from"
    path = variable.array.path
    message = (
        f"The coordinates of {path} ({axes.source}) are {how} its transform "
        f"{quote(coefficients(geometry.transform), 150)}. The transform is used here; xarray uses "
        "the coordinates."
    )
    fix = (
        "Coordinates are cell centres, and a transform starts from the corner: correct the one "
        "that is off."
    )
    yield Finding("transform-coords-mismatch", severity, path, message, fix)
