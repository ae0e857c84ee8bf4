"""Believable fields: fractal relief, and a planet with continents and seasons."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Field = NDArray[Any]


def fractal(seed: int, shape: tuple[int, int], roughness: float = 1.8, longest: float = 2) -> Field:
    """Noise of mean 0 and deviation 1 that wraps around, with about `longest` waves across."""
    rows, columns = np.fft.fftfreq(shape[0]) * shape[0], np.fft.rfftfreq(shape[1]) * shape[0]
    amplitude = (np.add.outer(rows**2, columns**2) + longest**2).astype("f4") ** (-roughness / 2)
    amplitude[0, 0] = 0
    parts = np.random.default_rng(seed).standard_normal((*amplitude.shape, 2), dtype="f4")
    field = np.fft.irfft2(parts.view("c8")[..., 0] * amplitude, shape)
    return np.asarray(field / field.std(), "f4")


def ramp(values: Field, low: float, high: float) -> Field:
    """0 below `low`, 1 above `high`, and linear between."""
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))


def relief(shape: tuple[int, int]) -> Field:
    """The height of an imaginary planet, negative at sea."""
    return fractal(11, shape, 1.75, 1.6) - 0.45


def air_temperature(latitude: Field, shape: tuple[int, int], day: int) -> Field:
    """Kelvin on a day of the year, over (latitude, longitude). Weather drifts east."""
    land, phi = relief(shape), np.radians(latitude)[:, None]
    inland = ramp(land, -0.05, 0.3)
    season = -np.cos(2 * np.pi * (day + 10) / 365) * np.sin(phi) * (6 + 14 * inland)
    weather = np.roll(fractal(5, shape, 2.4, 4), day * shape[1] // 60, axis=1)
    mean = 256 + 46 * np.cos(phi) ** 1.6 + 3 * inland - 8 * np.maximum(land, 0)
    return np.asarray(mean + season + weather * (0.8 + 3 * np.abs(np.sin(phi))), "f4")
