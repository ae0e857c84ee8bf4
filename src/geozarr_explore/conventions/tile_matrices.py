"""Where the matrices of an OGC tile matrix set lie, in versions 1.0 and 2.0 of the standard."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from geozarr_explore.conventions.convention import NodeFacts
from geozarr_explore.conventions.facts import TransformClaim
from geozarr_explore.geometry.crs import is_northing_first, parse_crs
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.numbers import finite_numbers
from geozarr_explore.model.text import quote

if TYPE_CHECKING:
    from pyproj import CRS

#: The pixel that a scale denominator refers to, in metres.
_STANDARD_PIXEL = 0.00028


class TileMatrixSet:
    """The set that stands at the pointer `at` of a node."""

    def __init__(self, node: NodeFacts, tiles: dict[str, Any], at: str) -> None:
        self._node, self._tiles, self._at = node, tiles, at

    @property
    def written_crs(self) -> Any:
        """The code, WKT or PROJJSON of its CRS, if it has one."""
        crs = self._tiles.get("crs") or self._tiles.get("supportedCRS")
        return (crs.get("uri") or crs.get("wkt")) if isinstance(crs, dict) else crs

    def transform(self, matrix: dict[str, Any], at: str) -> TransformClaim | None:
        """The placement that one matrix gives."""
        origin = finite_numbers(matrix.get("pointOfOrigin", matrix.get("topLeftCorner")), 2)
        cell = self._cell_size(matrix)
        if origin is None or cell is None or cell <= 0:
            return None
        x, y = self._as_x_and_y(*origin)
        step = cell if matrix.get("cornerOfOrigin") == "bottomLeft" else -cell
        return TransformClaim((cell, 0, x, 0, step, y), self._node.path, at)

    @lazy
    def _crs(self) -> CRS | None:
        return parse_crs(self.written_crs) if self.written_crs else None

    def _cell_size(self, matrix: dict[str, Any]) -> float | None:
        """Version 1.0 gives only a scale, at which a degree is one along the equator."""
        if "cellSize" in matrix:
            cell = finite_numbers([matrix["cellSize"]])
            return None if cell is None else cell[0]
        scale, crs = finite_numbers([matrix.get("scaleDenominator")]), self._crs
        if scale is None or crs is None or crs.ellipsoid is None:
            return None
        metres_per_unit = float(crs.axis_info[0].unit_conversion_factor)
        if crs.is_geographic:
            metres_per_unit *= crs.ellipsoid.semi_major_metre
        return scale[0] * _STANDARD_PIXEL / metres_per_unit

    def _as_x_and_y(self, first: float, second: float) -> tuple[float, float]:
        """An origin is in the axis order of the CRS, which ``orderedAxes`` only repeats."""
        crs, labels = self._crs, self._tiles.get("orderedAxes")
        if crs is None:
            return (second, first) if _lists_y_first(labels, crs) else (first, second)

        is_y_first = is_northing_first(crs)
        if is_y_first and crs.is_geographic and abs(second) <= 90 < abs(first):
            self._report(
                "has an origin that starts with a longitude, although its CRS puts latitude "
                "first. It is read as longitude and latitude here"
            )
            return first, second
        if _lists_y_first(labels, crs) == (not is_y_first):
            self._report(
                f"has orderedAxes {quote(labels)}, but its CRS has the other order, in which its "
                "origins are read here"
            )
        return (second, first) if is_y_first else (first, second)

    def _report(self, what: str) -> None:
        path = self._node.path
        message = f"The tile matrix set of {path} {what}."
        fix = "Write each origin, and orderedAxes, in the axis order of the CRS."
        finding = Finding("crs-conflict", "warning", path, message, fix, self._at)
        if finding not in self._node.findings:
            self._node.findings.append(finding)


def _lists_y_first(labels: Any, crs: CRS | None) -> bool | None:
    """What ``orderedAxes`` says, if it says anything."""
    if not isinstance(labels, list) or not labels:
        return None
    first = str(labels[0]).lower()
    # Some CRSs, such as Gauss-Krüger's, call their northing X.
    if crs is not None and crs.axis_info and first == crs.axis_info[0].abbrev.lower():
        return is_northing_first(crs)
    if first.startswith(("lat", "y", "n")):
        return True
    return False if first.startswith(("lon", "x", "e")) else None
