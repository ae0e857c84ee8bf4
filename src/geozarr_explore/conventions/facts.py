"""What conventions can say about a node."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, final


def _where(path: str, attribute: str) -> str:
    """An attribute in the words of a message, such as "proj:code of /r10m"."""
    return f"{attribute.removeprefix('/attributes/')} of {path}"


@final
@dataclass(frozen=True)
class Link:
    """A reference as written at `attribute` of the node `holder`.

    `style` names the rules that resolve it. `label` is its key in ``"area: cell_area"``.
    `problem` says why it is malformed.
    """

    holder: str
    attribute: str
    text: str
    role: str = "ref"
    style: Literal["ref", "cf", "layout"] = "ref"
    pointer: str | None = None
    uri: str | None = None
    label: str = ""
    problem: str | None = None

    @property
    def where(self) -> str:
        return _where(self.holder, self.attribute)


@dataclass(frozen=True)
class Claim:
    """A value, and the attribute of the node that states it."""

    value: Any
    path: str
    attribute: str

    @property
    def where(self) -> str:
        return _where(self.path, self.attribute)


@dataclass(frozen=True)
class TransformClaim(Claim):
    """Six numbers in affine order, and the (rows, columns) that they were written for."""

    shape: tuple[float, ...] | None = None


@dataclass(frozen=True)
class AxisValues:
    """Exactly one of these is set."""

    regular: tuple[float, float] | None = None
    explicit: tuple[Any, ...] | None = None
    external: Link | None = None


@dataclass(frozen=True)
class AxisClaim:
    """A set of coordinates called `name` along `axis`, which need not be a dimension."""

    name: str
    axis: str
    origin: Claim
    values: AxisValues
    attrs: dict[str, Any] = field(default_factory=dict)
    boundaries: AxisValues | None = None
    terms: dict[str, AxisValues] = field(default_factory=dict)


@dataclass(frozen=True)
class Geolocation:
    """Arrays that hold the x and y of every cell."""

    x: Link
    y: Link
    crs: Claim | None
    geodetic: bool


@dataclass(frozen=True)
class LevelClaim:
    """One entry of a pyramid's layout, in whichever dialect.

    `scale` and `translation` relate it to `derived_from`. `tile_transform` is the placement that
    a tile matrix gives. With `covers_base`, the format says that the level has the extent of the
    base, although its coordinates may be those of the cells that were picked from it.
    """

    asset: Link
    derived_from: Link | None = None
    scale: tuple[float, ...] | None = None
    translation: tuple[float, ...] | None = None
    transform: TransformClaim | None = None
    tile_transform: TransformClaim | None = None
    resampling: str | None = None
    covers_base: bool = False
