"""What the Save menu asks for. Each answer is a function of the state and of its form."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Literal, TypedDict

from geozarr_explore.catalog.readable import sizes_of
from geozarr_explore.export.saving.cutout import Cutout, cutout_of, plain_name
from geozarr_explore.export.saving.destination import checked_destination, typed_path
from geozarr_explore.export.saving.formats import FORMATS, Format, FormatName, named_for
from geozarr_explore.export.saving.layer import Layer
from geozarr_explore.export.saving.publishing import check_free
from geozarr_explore.export.saving.script import script_of
from geozarr_explore.fields.lines import is_line
from geozarr_explore.fields.protocol import placement_of
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.widgets.channel import request
from geozarr_explore.widgets.panel import Handler, array_of
from geozarr_explore.widgets.saving import charts, maps
from geozarr_explore.widgets.state.shape import State

Part = Literal["view", "screen", "region", "whole", "cell", "series", "transect", "figures"]
#: The width and the height of the map within its axes, in pixels.
Size = tuple[int, int]


class SavePart(TypedDict):
    """`format` is the likeliest for it. One that `has_steps` may be saved at every step."""

    part: Part
    label: str
    format: FormatName
    has_steps: bool


class SaveChoices(TypedDict):
    """`parts` has the likeliest first. `dims` are those with steps, and `stem` is for a name."""

    parts: list[SavePart]
    dims: dict[str, int]
    stem: str
    suffixes: dict[str, list[str]]


class SaveForm(TypedDict):
    """Every step is saved `along` those dimensions. The suffix of `name` overrules `format`."""

    part: Part
    along: list[str]
    format: FormatName
    name: str


class SavePlan(TypedDict):
    """What would be saved, and where."""

    path: str
    summary: str
    remarks: list[str]


class SavingRequests(Handler):
    """Files are written by the kernel, on its machine."""

    @request
    def choices(self, state: State) -> SaveChoices:
        """What the menu offers."""
        field, chosen = self.field(array_of(state)), state["map"]
        drawn = field.dims if is_line(field) else chosen["plane"] or placement_of(field).plane.dims
        channels = chosen["rgb"] if isinstance(chosen["rgb"], dict) else ()
        sizes = sizes_of(field).items()
        return SaveChoices(
            parts=self._parts(state),
            dims={dim: size for dim, size in sizes if size > 1 and dim not in (*drawn, *channels)},
            stem=_free_stem(plain_name(field.name)),
            suffixes={name: list(found.suffixes) for name, found in FORMATS.items()},
        )

    @request
    def plan(self, state: State, size: Size, form: SaveForm) -> SavePlan:
        """It fails as saving would, as far as that is known without reading values."""
        cutout, path = self._prepared(state, size, form)
        check_free(path)
        remarks = cutout.remarks
        if state["raw"]:
            remarks.append("It holds the decoded values, and not the stored ones on the map.")
        return SavePlan(path=str(path), summary=cutout.summary, remarks=remarks)

    @request
    def save(self, state: State, size: Size, form: SaveForm) -> str:
        """Gives a sentence that says where the file is."""
        cutout, path = self._prepared(state, size, form)
        cutout.save(path)
        files = [file for file in (path, *path.rglob("*")) if file.is_file()]
        return f"Saved {path} ({format_bytes(sum(file.stat().st_size for file in files))})."

    @request
    def code(self, state: State, size: Size, form: SaveForm) -> str:
        """Python that writes the same file."""
        cutout, path = self._prepared(state, size, form)
        return script_of(cutout, self.catalog, path)

    def _prepared(self, state: State, size: Size, form: SaveForm) -> tuple[Cutout, Path]:
        path, format = named_for(typed_path(form["name"]), form["format"])
        path = checked_destination(path, self.catalog)
        layers = self._layers(state, size, form, format)
        return cutout_of(layers, format, state["units"] or None), path

    def _layers(self, state: State, size: Size, form: SaveForm, format: Format) -> list[Layer]:
        catalog, part = self.catalog, form["part"]
        if part not in (offered["part"] for offered in self._parts(state)):
            raise SelectionError("What you chose to save is no longer on the map. Choose again.")
        match part:
            case "view":
                return maps.view_layers(catalog, state, size, format.name == "GeoTIFF")
            case "screen":
                area = maps.area_on_screen(catalog, state, size)
                return maps.region_layers(catalog, state, area, form["along"])
            case "region":
                area = maps.drawn_area(catalog, state)
                return maps.region_layers(catalog, state, area, form["along"])
            case "whole":
                return maps.region_layers(catalog, state, None, form["along"])
            case "cell":
                return [charts.cell_layer(catalog, state)]
            case "series":
                return [charts.series_layer(catalog, state)]
            case "figures":
                return [charts.region_series_layer(catalog, state)]
            case "transect":
                return [charts.transect_layer(catalog, state)]

    def _parts(self, state: State) -> list[SavePart]:
        field, chart = self.field(array_of(state)), state["chart"]
        if is_line(field):
            return [_chart("series", "The series")]
        placement, is_section = placement_of(field), state["map"]["plane"] is not None
        geometry, is_map = placement.geometry, placement.is_placed and not is_section
        of_cells: FormatName = "GeoTIFF" if is_map and geometry.transform else "NetCDF"
        if is_map and not geometry.has_extent:
            of_cells = "CSV"
        parts = []
        if chart["transect"] is not None and not is_section:
            if len(chart["transect"]["vertices"]) > 1:
                parts.append(_chart("transect", "The transect"))
        elif maps.drawn_ring(state) is not None:
            if chart["region"] is not None and (along := chart["region"]["along"]) is not None:
                parts.append(_chart("figures", f"The region's series along {along}"))
            parts.append(_cells("region", "The drawn region, at full resolution", of_cells))
        elif state["is_picked"] and chart["series"] is not None:
            parts.append(_chart("series", f"The series along {chart['series']}"))
        of_view: FormatName = "GeoTIFF" if is_map else "NetCDF"
        parts += [
            _cells("screen", "What is on screen, at full resolution", of_cells),
            SavePart(
                part="view", label="The view, as it is drawn", format=of_view, has_steps=False
            ),
            _cells("whole", "The whole array", of_cells),
        ]
        if state["is_picked"]:
            parts.append(_chart("cell", "The chosen cell"))
        return parts


def _free_stem(name: str) -> str:
    """Numbered, if the working folder has a cut-out of that name."""
    suffixes = [found.suffixes[0] for found in FORMATS.values()]
    stems = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(stem for stem in stems if not any(os.path.lexists(stem + s) for s in suffixes))


def _chart(part: Part, label: str) -> SavePart:
    return SavePart(part=part, label=label, format="CSV", has_steps=False)


def _cells(part: Part, label: str, format: FormatName) -> SavePart:
    return SavePart(part=part, label=label, format=format, has_steps=True)
