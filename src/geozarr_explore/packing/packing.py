"""A packing: how numbers are stored as integers, in any convention and unit."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.numbers import as_number
from geozarr_explore.model.text import html_table
from geozarr_explore.packing import design, writer_metadata
from geozarr_explore.packing.casting import OUT_OF_RANGE, ROUNDING, cast, holds, type_range
from geozarr_explore.packing.digits import decimal_places, plain, with_places
from geozarr_explore.packing.formulas import FORMULAS, Number, decimal, formula
from geozarr_explore.packing.units import conversion

_CODEC_SETTINGS = {"rounding": ROUNDING, "out_of_range": OUT_OF_RANGE}


class FieldError(PackingError):
    """A packing error that one argument, `field`, is to blame for."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Packing:
    """A linear map between stored and decoded numbers.

    Parameters
    ----------
    convention
        ``"cf"``, ``"zarr"``, ``"gdal"``, ``"hdf-eos"``, ``"grib"``, ``"fixedscaleoffset"``,
        ``"quantized"`` or ``"sentinel-2"``.
    dtype
        The stored type.
    units
        The unit of the decoded values.
    nodata
        The stored value that means "missing".
    decoded_dtype
        The float type that values decode to.
    **parameters
        The convention's own, by its names. One left out changes nothing.

    Raises
    ------
    PackingError
        For a scale of 0, a parameter that is not finite, or a `nodata` that does not fit.

    Examples
    --------
    >>> import geozarr_explore as gx
    >>> p = gx.Packing("cf", dtype="int16", units="K", scale_factor=0.01, add_offset=273.15)
    >>> p.parameters("zarr")
    {'scale': 100.0, 'offset': 273.15}
    >>> float(p.to_units("degC").decode(2150))
    21.5
    """

    def __init__(
        self,
        convention: str = "cf",
        dtype: DTypeLike = "int16",
        units: str | None = None,
        nodata: Number | None = None,
        *,
        decoded_dtype: DTypeLike = "float64",
        **parameters: Any,
    ) -> None:
        self._formula = formula(convention)
        self._convention, self._units = convention, units
        self._dtype = _data_type(dtype, "iuf", "dtype")
        self._decoded_dtype = _data_type(decoded_dtype, "f", "decoded_dtype")
        self._settings = _codec_settings(parameters) if convention == "zarr" else {}
        self._parameters = self._checked(parameters)
        self._nodata = None if nodata is None else self._checked_nodata(nodata)
        self._step, self._origin = self._formula.line(self._parameters)
        if not 1e-300 < abs(self._step) < 1e300 or abs(self._origin) > 1e300:
            message = "These parameters give a step or an offset that float64 cannot hold."
            raise FieldError(message, next(iter(self._parameters)))

    @classmethod
    def design(
        cls,
        low: float,
        high: float,
        dtype: DTypeLike | None = None,
        precision: float | None = None,
        units: str | None = None,
    ) -> Packing:
        """A CF packing that holds `low` to `high` and keeps one stored value for nodata.

        With `precision`, that is the step, and the type is the smallest that fits. With only
        `dtype` (or neither: int16), the step is as fine as the type allows.

        Examples
        --------
        >>> import geozarr_explore as gx
        >>> p = gx.Packing.design(270, 310, precision=0.01, units="K")
        >>> p.dtype, p.step
        (dtype('int16'), 0.01)
        """
        low, high = _finite(low, "low"), _finite(high, "high")
        if not low < high:
            raise FieldError(f"high must be above low, but they are {high} and {low}.", "high")
        if precision is not None and _finite(precision, "precision") <= 0:
            raise FieldError(f"precision must be above 0, not {precision}.", "precision")
        kind = None if dtype is None else _data_type(dtype, "iu", "dtype")
        kind, nodata, step, origin = design.propose(low, high, kind, precision)
        return cls("cf", kind, units, nodata, scale_factor=float(step), add_offset=float(origin))

    @property
    def convention(self) -> str:
        """The convention that the packing was given in."""
        return self._convention

    @property
    def dtype(self) -> np.dtype[Any]:
        """The stored type."""
        return self._dtype

    @property
    def decoded_dtype(self) -> np.dtype[Any]:
        """The float type that values decode to."""
        return self._decoded_dtype

    @property
    def units(self) -> str | None:
        """The unit of the decoded values."""
        return self._units

    @property
    def nodata(self) -> Number | None:
        """The stored value that means "missing"."""
        return self._nodata

    @property
    def step(self) -> float:
        """The difference between the decoded values of neighbouring integers."""
        return float(abs(self._step))

    @property
    def range(self) -> tuple[float, float]:
        """The lowest and highest decoded value, nodata aside."""
        low, high = type_range(self.dtype)
        if self.dtype.kind != "f":
            low, high = low + (self.nodata == low), high - (self.nodata == high)
        ends = [decimal(end) * self._step + self._origin for end in (low, high)]
        largest = decimal(type_range(np.dtype(float))[1])
        return float(max(min(ends), -largest)), float(min(max(ends), largest))

    def decode(self, raw: ArrayLike) -> Any:
        """Decoded values of stored ones, NaN for nodata. Raises for one outside the type."""
        if np.ma.is_masked(raw):
            decoded = self.decode(np.ma.filled(raw, 0))
            return np.where(np.ma.getmaskarray(raw), np.nan, decoded)[()]
        stored = _numbers(raw, "raw")
        if not np.can_cast(stored.dtype, self.dtype) and self.dtype.kind != "f":
            try:
                if stored.dtype.kind == "f" and (stored != np.trunc(stored)).any():
                    raise ValueError(raw)
                stored = cast(stored, self.dtype)
            except ValueError:
                low, high = type_range(self.dtype)
                message = f"A stored {self.dtype} is a whole number from {low} to {high}."
                raise FieldError(message, "raw") from None
        with np.errstate(all="ignore"):
            values = self._formula.decode(stored.astype(self._working), *self._parameters.values())
            if self.nodata is not None:
                values = np.where(stored.astype(self.dtype) == self.nodata, np.nan, values)
            return np.asarray(values).astype(self.decoded_dtype)[()]

    def encode(self, values: ArrayLike) -> Any:
        """Stored values for decoded ones. NaN and masked values become nodata.

        Raises
        ------
        PackingError
            For a value that does not fit or that would be stored as nodata. Only a ``"zarr"``
            packing with `out_of_range` set clamps or wraps.
        """
        numbers = _numbers(values, "decoded")
        if np.ma.is_masked(values):
            numbers = np.where(np.ma.getmaskarray(values), np.nan, numbers)
        missing = np.isnan(numbers)
        if missing.any() and self.nodata is None and self.dtype.kind != "f":
            raise FieldError(f"NaN cannot be stored as {self.dtype}. Set nodata.", "decoded")
        with np.errstate(all="ignore"):
            scaled = self._formula.encode(numbers.astype(self._working), *self._parameters.values())
            if self.convention == "quantized":
                scaled = np.rint(scaled) + self._parameters["zero_point"]
        if self.nodata is not None:
            scaled = np.where(missing, 0, scaled)
        try:
            raw = cast(np.asarray(scaled), self.dtype, **self._settings)
        except ValueError:
            raise FieldError(self._overflow(numbers[~missing]), "decoded") from None
        if self.nodata is None:
            return raw[()]
        if (collides := (raw == self.nodata) & ~missing).any():
            raise FieldError(
                f"{plain(numbers[collides][0])} would be stored as {self.nodata}, the nodata "
                "value, and read back as missing. Choose another nodata value or offset.",
                "decoded",
            )
        return np.where(missing, self.dtype.type(self.nodata), raw)[()]

    def parameters(self, convention: str | None = None) -> dict[str, Any]:
        """The parameters in another convention; by default, in its own.

        Raises
        ------
        PackingError
            Where that convention has no exact equivalent.
        """
        if convention in (None, self.convention):
            return {**self._parameters, **self._settings}
        return formula(str(convention)).parameters(self._step, self._origin)

    def metadata(self, convention: str) -> Any:
        """What to paste to write data in this packing.

        ``"zarr"`` gives the list of array-to-array codecs, ``"cf"`` attributes, ``"xarray"`` an
        ``encoding``, ``"fixedscaleoffset"`` a v2 filter, and the others their parameters.
        """
        if convention == "xarray":
            return writer_metadata.xarray_encoding(
                self.parameters("cf"), dtype=self.dtype, nodata=self.nodata
            )
        parameters = self.parameters(convention)
        if convention == "zarr":
            return writer_metadata.zarr_codecs(parameters, dtype=self.dtype, nodata=self.nodata)
        if convention == "fixedscaleoffset":
            return writer_metadata.numcodecs_filter(
                parameters, dtype=self.dtype, decoded_dtype=self.decoded_dtype
            )
        return writer_metadata.attributes(
            parameters, convention=convention, nodata=self.nodata, units=self.units
        )

    def to_units(self, units: str) -> Packing:
        """The same stored integers, decoding to other units.

        The convention is kept, or becomes CF where it cannot express the result.
        """
        change = conversion(self.units, units)
        step = self._step * decimal(change.factor)
        origin = self._origin * decimal(change.factor) + decimal(change.offset)
        try:
            convention, parameters = self.convention, self._formula.parameters(step, origin)
        except PackingError:
            convention, parameters = "cf", FORMULAS["cf"].parameters(step, origin)
        settings = {"decoded_dtype": self.decoded_dtype, **parameters, **self._settings}
        return Packing(convention, self.dtype, units, self.nodata, **settings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Packing) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        named = {"dtype": self.dtype.name, "units": self.units, "nodata": self.nodata}
        if self.decoded_dtype != np.float64:
            named["decoded_dtype"] = self.decoded_dtype.name
        listed = (f"{k}={v!r}" for k, v in {**named, **self.parameters()}.items() if v is not None)
        return f"Packing({self.convention!r}, {', '.join(listed)})"

    def _repr_html_(self) -> str:
        low, high = (self._text(end) for end in self.range)
        rows = [("Formula", self._formula.text), *self.parameters().items()]
        rows += [("Range", f"{low} to {high} {self.units or ''}"), ("Step", f"{self.step:.7g}")]
        rows += [("Nodata", "none" if self.nodata is None else self.nodata)]
        return html_table(rows, caption=f"{self._formula.title} packing in {self.dtype}")

    @property
    def _working(self) -> np.dtype[Any]:
        """The scale_offset codec computes in the array's own type; the others in float64."""
        return self.decoded_dtype if self.convention == "zarr" else np.dtype(np.float64)

    @property
    def _places(self) -> int | None:
        return None if self.dtype.kind == "f" else decimal_places(self.step, float(self._origin))

    def _text(self, value: float) -> str:
        return with_places(value, self._places)

    def _overflow(self, numbers: Any) -> str:
        low, high = self.range
        worst = numbers[np.argmax(np.maximum(low - numbers, numbers - high))]
        wraps = " FixedScaleOffset would wrap it silently." * (
            self.convention == "fixedscaleoffset"
        )
        return (
            f"{plain(worst)} does not fit: this packing holds {self._text(low)} to "
            f"{self._text(high)} in {self.dtype}.{wraps} Use a wider type or a larger step."
        )

    def _checked(self, given: dict[str, Any]) -> dict[str, Number]:
        defaults = self._formula.defaults
        if unknown := [name for name in given if name not in defaults]:
            message = f"{self._formula.title} takes {' and '.join(defaults)}, not {unknown[0]}."
            raise FieldError(message, unknown[0])
        checked: dict[str, Number] = {}
        for name, default in defaults.items():
            value = _finite(given.get(name, default), name)
            if default == 1 and value == 0:
                raise FieldError(f"{name} cannot be 0: no value could be told from another.", name)
            if name in self._formula.whole and value % 1:
                raise FieldError(f"{name} must be a whole number, not {value}.", name)
            if name.endswith("_scale") and abs(value) > 300:
                raise FieldError(f"{name} is an exponent, and must lie within ±300.", name)
            checked[name] = int(value) if name in self._formula.whole else float(value)
        return checked

    def _checked_nodata(self, nodata: Any) -> Number:
        if not isinstance(nodata, Real) or not holds(self.dtype, np.asarray(nodata).item()):
            raise FieldError(f"nodata {nodata!r} is not a value of {self.dtype}.", "nodata")
        return float(nodata) if self.dtype.kind == "f" else int(np.asarray(nodata).item())


def _codec_settings(parameters: dict[str, Any]) -> dict[str, Any]:
    """Take from `parameters` the settings of ``cast_value`` that differ from its defaults."""
    settings = {}
    for name, allowed in _CODEC_SETTINGS.items():
        value = parameters.pop(name, allowed[0])
        if value not in allowed:
            raise FieldError(
                f"{name} is one of {', '.join(map(str, allowed))}; not {value!r}.", name
            )
        if value != allowed[0]:
            settings[name] = value
    return settings


def _data_type(dtype: Any, kinds: str, field: str) -> np.dtype[Any]:
    try:
        parsed: np.dtype[Any] = np.dtype(dtype).newbyteorder("=")
        if parsed.kind in kinds and parsed.itemsize <= 8 and dtype is not None:
            return parsed
    except (TypeError, ValueError, SyntaxError):
        pass
    example = "float32" if kinds == "f" else "int16"
    raise FieldError(f'{field} must be a type such as "{example}", not {dtype!r}.', field)


def _finite(value: Any, field: str) -> float:
    number = as_number(value.item() if isinstance(value, np.generic) else value)
    if number is not None and not isinstance(value, str) and math.isfinite(number):
        return float(number)
    raise FieldError(f"{field} must be a finite number, not {value!r}.", field)


def _numbers(values: ArrayLike, field: str) -> Any:
    try:
        numbers = np.asarray(values)
        if numbers.dtype.kind in "bO":
            numbers = numbers.astype(float)
        if numbers.dtype.kind in "iuf":
            return numbers.astype(numbers.dtype.newbyteorder("="), copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise FieldError(f"The {field} values must be real numbers.", field)
