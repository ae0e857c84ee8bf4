"""A scene's picture as a HoloViews element."""

from __future__ import annotations

from typing import Any

import holoviews as hv
from bokeh.models import BasicTickFormatter, CustomJSTickFormatter, FixedTicker

from geozarr_explore.catalog.coordinates import crs_axis_attributes
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.text import printable, redact, shorten
from geozarr_explore.plot.colours import Colouring, class_colours, pixels
from geozarr_explore.raster.scene import Picture, Scene

OPEN_STREET_MAP = "https://tile.openstreetmap.org/{Z}/{X}/{Y}.png"
WEB_MERCATOR = "EPSG:3857"
_CLEAR = (0, 0, 0, 0)
_TICK = "return String(Number(tick.toPrecision(10)))"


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
        options["cformatter"] = CustomJSTickFormatter(code=_TICK)
        return options | {"cmap": colours.cmap, "clim": colours.limits[0], "logz": colours.log}
    count = len(scene.classes)
    names = {
        at: plot_text(f"{code} {name}", 30) for at, (code, name) in enumerate(scene.classes.items())
    }
    legend = {"ticker": FixedTicker(ticks=list(names)), "major_label_overrides": names}
    options |= {
        "cmap": class_colours(scene.classes.values()),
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
