"""Ordered series of curves under F5's dependence processes."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

TIME = np.linspace(0, 1, 17)
BURN_IN = 300
INNOVATION_SD = 0.07
BREAK = np.column_stack([0.12 * np.sin(np.pi * TIME), np.zeros(TIME.size)])


@dataclass(frozen=True)
class Process:
    """z[i] = Σ ar[k]·z[i−1−k] + gain·ε[i], with Gaussian or Student t(5) innovations ε."""

    ar: tuple[float, ...]
    gain: float = 1.0
    heavy_tailed: bool = False


def stationary_ar1(phi: float, *, heavy_tailed: bool = False) -> Process:
    return Process((phi,), float(np.sqrt(1 - phi**2)), heavy_tailed)


PROCESSES = {
    "iid": stationary_ar1(0.0),
    "ar1_weak": stationary_ar1(0.35),
    "ar1_strong": stationary_ar1(0.8),
    "heavy_tail_ar1": stationary_ar1(0.65, heavy_tailed=True),
    "ar2_misspecified": Process((0.64, 0.24)),
}


def draw_series(rng: Generator, process: Process, length: int) -> np.ndarray:
    """A series with no change, as (curves, time, coordinate)."""
    shape = (length + BURN_IN, TIME.size, 2)
    draws = rng.standard_t(5, shape) / np.sqrt(5 / 3) if process.heavy_tailed else rng.standard_normal(shape)
    # The published recursion starts from two zero curves.
    series = lfilter([process.gain * INNOVATION_SD], [1, *np.negative(process.ar)], draws[2:], axis=0)
    return series[-length:]
