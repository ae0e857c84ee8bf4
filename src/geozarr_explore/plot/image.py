"""A scene's picture as a HoloViews element."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import BasicTickFormatter, FixedTicker
from bokeh.palettes import Category10_10, Category20_20
from holoviews.plotting.util import process_cmap
from numpy.typing import NDArray

from geozarr_explore.catalog.coordinates import crs_axis_attributes
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.text import printable, redact, shorten
from geozarr_explore.raster.scene import Picture, Scene

COLOUR_MAPS = ("viridis", "cividis", "magma", "turbo", "gray", "Blues", "RdBu_r", "BrBG")
OPEN_STREET_MAP = "https://tile.openstreetmap.org/{Z}/{X}/{Y}.png"
WEB_MERCATOR = "EPSG:3857"
_CLEAR = (0, 0, 0, 0)
_GAMMA = 0.7


def plot_text(text: object, width: int = 70) -> str:
    """Text for Bokeh, which would typeset what stands between TeX marks or braces."""
    shown = shorten(printable(redact(str(text))), width)
    return (
        shown.replace("$$", "$\u200b$")
        .replace("\\", "\\\u200b")
        .replace("{", "(")
        .replace("}", ")")
    )


def titled(name: object, units: object) -> str:
    return plot_text(f"{name} ({units})" if units and units != "1" else name)


def title_of(variable: Variable) -> str:
    return plot_text(variable.attrs.get("long_name") or variable.path)


@dataclass(frozen=True)
class Colouring:
    """`limits` has a (low, high) for each band."""

    limits: Sequence[tuple[float, float]]
    cmap: Any = COLOUR_MAPS[0]
    log: bool = False


def colouring(scene: Scene, clim: Any = None, cmap: Any = None, log: bool = False) -> Colouring:
    """An end of `clim` that is None takes the robust limit."""
    try:
        low, high = (
            None if end is None else float(end)
            for end in (clim if clim is not None else (None, None))
        )
        if not all(end is None or math.isfinite(end) for end in (low, high)):
            raise ValueError(clim)
    except (TypeError, ValueError):
        raise SelectionError(
            f"The colour limits are two numbers, (low, high); not {clim!r}."
        ) from None
    robust = [(0.0, 1.0)] * len(scene.bands) if None not in (low, high) else scene.limits(log)
    if scene.is_rgb and _share_units(scene):
        # One stretch for all three keeps the colours true.
        robust = [(min(ends[0] for ends in robust), max(ends[1] for ends in robust))] * 3
    limits = [(a if low is None else low, b if high is None else high) for a, b in robust]
    if log and min(limits[0]) <= 0:
        raise SelectionError(
            f"A log scale needs colour limits above 0, not {limits[0][0]:g} to {limits[0][1]:g}."
        )
    if isinstance(cmap, str):
        try:
            process_cmap(cmap, 2)
        except ValueError:
            raise SelectionError(
                f"There is no colour map {cmap!r}. Try {', '.join(COLOUR_MAPS)}."
            ) from None
    return Colouring(limits, COLOUR_MAPS[0] if cmap is None else cmap, log)


def _share_units(scene: Scene) -> bool:
    return (
        len({(band.variable.decoder.units, band.variable.layout.dtype) for band in scene.bands})
        == 1
    )


def pixels(scene: Scene, picture: Picture, colours: Colouring) -> NDArray[Any]:
    """What is colour-mapped, or RGBA bytes; the first row has the highest y."""
    values = picture.values if scene.placement.is_placed else picture.values[::-1]
    if scene.is_rgb:
        low, high = np.array(colours.limits, np.float32).T
        with np.errstate(all="ignore"):
            shares = np.nan_to_num((values - low) / (high - low)).clip(0, 1)
        alpha = np.isfinite(values).all(axis=-1, keepdims=True)
        gamma = 1 if scene.variable.layout.dtype == np.uint8 else _GAMMA
        return np.rint(np.concatenate([shares**gamma, alpha], axis=-1) * 255).astype(np.uint8)
    values = values[..., 0]
    if scene.classes:
        codes = np.array(list(scene.classes), float)
        at = np.searchsorted(codes, values).clip(0, len(codes) - 1)
        return np.where(np.isnan(values), np.nan, np.where(codes[at] == values, at, -1)).astype(
            np.float32
        )
    return values


def _axis_labels(scene: Scene) -> tuple[str, str]:
    placement, crs = scene.placement, scene.shown_crs
    labels = []
    for role, dim in zip("XY", placement.grid.dims[::-1], strict=True):
        attrs = crs_axis_attributes(crs, role)
        written = scene.variable.declared_axis(dim) if placement.is_upright else None
        if not placement.is_placed:
            labels.append(titled(dim, "pixels"))
        elif attrs.get("standard_name") in ("longitude", "latitude"):
            labels.append(titled(attrs["standard_name"], "°E" if role == "X" else "°N"))
        else:
            units = attrs.get("units") or (written.units if written else None)
            labels.append(
                titled(dim if placement.is_upright and not scene.crs else role.lower(), units)
            )
    return labels[0], labels[1]


def value_label(scene: Scene) -> str:
    name, decoder = scene.variable.name or "value", scene.variable.decoder
    return titled(
        name, f"stored {decoder.recipe.code_dtype}" if scene.raw else scene.units or decoder.units
    )


def element(scene: Scene, picture: Picture, colours: Colouring) -> Any:
    """Its dimensions are always x and y, so that it overlays with other elements."""
    data = pixels(scene, picture, colours)
    if scene.is_rgb:
        return hv.RGB(data, bounds=picture.bounds, vdims=list("RGBA"))
    return hv.Image(
        data, bounds=picture.bounds, vdims=[hv.Dimension("value", label=value_label(scene))]
    )


def image_options(scene: Scene, colours: Colouring) -> dict[str, Any]:
    xlabel, ylabel = _axis_labels(scene)
    options: dict[str, Any] = {
        "xlabel": xlabel,
        "ylabel": ylabel,
        "invert_yaxis": not scene.placement.is_placed,
    }
    options |= {f"{axis}formatter": BasicTickFormatter(use_scientific=False) for axis in "xy"}
    if scene.is_rgb:
        return options
    options |= {"colorbar": True, "clabel": value_label(scene), "clipping_colors": {"NaN": _CLEAR}}
    if not scene.classes:
        return options | {"cmap": colours.cmap, "clim": colours.limits[0], "logz": colours.log}
    count = len(scene.classes)
    palette = (Category10_10 if count <= 10 else Category20_20 * 2)[:count]
    names = {
        at: plot_text(f"{code} {name}", 30) for at, (code, name) in enumerate(scene.classes.items())
    }
    legend = {"ticker": FixedTicker(ticks=list(names)), "major_label_overrides": names}
    options |= {
        "cmap": list(palette),
        "clim": (-0.5, count - 0.5),
        "colorbar_opts": legend,
        "clabel": "",
    }
    # Values that are no class show black, not as their neighbour.
    return options | {"clipping_colors": {"NaN": _CLEAR, "min": "black"}}


def basemap(tiles: bool | str) -> Any:
    url = OPEN_STREET_MAP if tiles is True or tiles == "OSM" else str(tiles)
    for name in "xyz":
        url = url.replace(f"{{{name}}}", f"{{{name.upper()}}}")
    if not url.startswith(("http://", "https://")) or not all(
        f"{{{name}}}" in url for name in "XYZ"
    ):
        raise SelectionError(
            f"A basemap is a URL with {{X}}, {{Y}} and {{Z}} in it; not {tiles!r}."
        )
    return hv.Tiles(url)
