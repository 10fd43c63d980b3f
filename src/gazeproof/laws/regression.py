"""Curves that depend linearly on one predictor, under the noise of R77, R78 and R85."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

TIME = np.linspace(0, 1, 31)
INTERCEPT = np.column_stack([0.35 + 0.08 * TIME, 0.25 - 0.04 * TIME])
SLOPE = np.column_stack([0.40 + 0.11 * np.cos(np.pi * TIME), -0.28 + 0.13 * np.sin(np.pi * TIME)])
PARTICIPANT_AMPLITUDE = 0.065 * (1 + 0.35 * TIME)[:, None]
TRIAL_AMPLITUDE = 0.04 * (0.7 + 0.6 * TIME)[:, None]
WHITE_AMPLITUDE = 0.04
SERIAL_CORRELATION = 0.72
ANCHOR = 4.0
UNITS_AND_TRIALS = {"curves": (72, 1), "participants": (36, 3)}

_lag = np.subtract.outer(np.arange(TIME.size), np.arange(TIME.size))
# The Cholesky factor of the AR(1) correlation: the whole recursion as one product.
SERIAL_FACTOR = np.linalg.cholesky(SERIAL_CORRELATION ** np.abs(_lag))

Noise = Callable[[np.ndarray, np.ndarray, Generator], np.ndarray]
"""From unit draws (units, 1, 1, 2) and trial draws (units, trials, time, 2) to unscaled errors."""


@dataclass(frozen=True)
class RegressionSample:
    """`values` is (units, trials, time, coordinate); `mean` is (units, 1, time, coordinate)."""

    x: np.ndarray
    values: np.ndarray
    mean: np.ndarray
    unit_scale: np.ndarray


def white_gaussian(unit: np.ndarray, trial: np.ndarray, rng: Generator) -> np.ndarray:
    return PARTICIPANT_AMPLITUDE * unit + WHITE_AMPLITUDE * trial


def serial_gaussian(unit: np.ndarray, trial: np.ndarray, rng: Generator) -> np.ndarray:
    return PARTICIPANT_AMPLITUDE * unit + TRIAL_AMPLITUDE * (SERIAL_FACTOR @ trial)


def _tie_coordinates(draws: np.ndarray, correlation: np.ndarray | float) -> np.ndarray:
    first, second = draws[..., 0], draws[..., 1]
    return np.stack([first, correlation * first + np.sqrt(1 - correlation**2) * second], axis=-1)


def heavy_tailed(unit: np.ndarray, trial: np.ndarray, rng: Generator) -> np.ndarray:
    """Correlated coordinates, a Student t(5) scale per unit, and a rare one-sided shock."""
    per_unit = (len(trial), 1, 1, 1)
    radius = np.sqrt(3 / rng.chisquare(5, per_unit))
    shocked = rng.random(per_unit) < 0.08
    gaussian = PARTICIPANT_AMPLITUDE * _tie_coordinates(unit, 0.45) + TRIAL_AMPLITUDE * _tie_coordinates(
        SERIAL_FACTOR @ trial, 0.15 + 0.65 * TIME
    )
    return radius * gaussian + 0.16 * (shocked - 0.08) * np.outer(0.75 + 0.25 * TIME, [1, -0.65])


def draw_regression(rng: Generator, errors: Noise, *, design: str, anchors: int, noise: str) -> RegressionSample:
    """One source. `anchors` units sit at x = ±4; `noise` is `constant` or `heteroskedastic`."""
    units, trials = UNITS_AND_TRIALS[design]
    x = rng.uniform(-0.95, 0.95, units)
    x[: anchors // 2] = -ANCHOR
    x[units - anchors // 2 :] = ANCHOR
    unit_shape = (units, 1, 1, 2)
    unit_draws = rng.standard_normal(unit_shape) if design == "participants" else np.zeros(unit_shape)
    trial_draws = rng.standard_normal((units, trials, TIME.size, 2))
    scale = 1 + {"constant": 0.0, "heteroskedastic": 0.75}[noise] * np.abs(x)
    mean = INTERCEPT + x[:, None, None, None] * SLOPE
    values = mean + scale[:, None, None, None] * errors(unit_draws, trial_draws, rng)
    return RegressionSample(x, values, mean, scale)
