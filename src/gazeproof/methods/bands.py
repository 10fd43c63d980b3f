"""Simultaneous confidence bands for a regression of curves, with units as clusters. See docs/methods/bands.md."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gazeproof.errors import InputError, Refusal
from gazeproof.methods.bands_bootstrap import draw_signs, largest_squared_t
from gazeproof.methods.bands_design import Layout, arrange, leverage_weights
from gazeproof.methods.bands_jackknife import jackknife, measure_geometry

MIN_UNITS = 6
MIN_EFFECTIVE_UNITS = 4.0
# Points are fitted in chunks of about this many numbers, so memory does not grow with the grid.
CHUNK = 2**16


@dataclass(frozen=True, kw_only=True)
class Bands:
    """Bands that hold jointly over all contrasts and testable points.

    estimate, se, testable: (k, points); NaN where not testable.
    units:    (points,) units that have a value.
    maxima:   (draws,) the bootstrap's maxima of abs(t).
    weights:  one for each of `unit_codes` (the sorted codes that have data); below 1 for a unit of high leverage.
    """

    estimate: np.ndarray
    se: np.ndarray
    testable: np.ndarray
    units: np.ndarray
    maxima: np.ndarray
    unit_codes: np.ndarray
    weights: np.ndarray
    level: float

    def critical_at(self, level: float) -> float:
        rank = _rank(level, len(self.maxima))
        return float(np.partition(self.maxima, rank)[rank])

    def half_width(self, level: float) -> np.ndarray:
        return self.critical_at(level) * self.se

    @property
    def critical(self) -> float:
        return self.critical_at(self.level)

    @property
    def lower(self) -> np.ndarray:
        return self.estimate - self.half_width(self.level)

    @property
    def upper(self) -> np.ndarray:
        return self.estimate + self.half_width(self.level)


def _rank(level: float, draws: int) -> int:
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.95; got {level}.")
    rank = math.ceil(level * (draws + 1) - 1e-9)
    if not 1 <= rank <= draws:
        raise InputError(f"A level of {level} needs at least {math.ceil(level / (1 - level) - 1e-9)} draws.")
    return rank - 1


def _rows_at(layout: Layout, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    trials = np.ascontiguousarray(values[layout.order].T)
    missing = np.isnan(trials)
    if missing.any():
        trials[missing] = 0
        means, present = layout.rows.mean(trials, 1.0 - missing)
        return means, present
    return layout.rows.mean(trials, np.ones((1, trials.shape[1])))


def estimate_bands(
    values: np.ndarray,
    design: np.ndarray,
    units: np.ndarray,
    contrasts: np.ndarray,
    *,
    level: float = 0.95,
    draws: int = 999,
    rng: Generator,
) -> Bands:
    """Bands for `contrasts` (k, p) of the regression of `values` (trials, points; NaN if missing) on `design`."""
    values, design, contrasts = (np.asarray(array, dtype=float) for array in (values, design, contrasts))
    units = np.asarray(units)
    _rank(level, draws)
    usable = ~np.isnan(values).all(axis=1)
    found = len(np.unique(units[usable]))
    if found < MIN_UNITS:
        raise Refusal(f"Found {found} independent units with data; a band needs at least {MIN_UNITS}.")
    layout = arrange(design, units, contrasts, usable)
    weights = leverage_weights(layout)
    signs = draw_signs(rng, draws, found)
    largest = np.zeros(draws)
    points = values.shape[1]
    estimate, se = np.empty((2, len(contrasts), points))
    counts = np.empty(points, dtype=int)
    step = max(1, CHUNK // (len(layout.order) * design.shape[1]))
    for start in range(0, points, step):
        chunk = slice(start, start + step)
        means, present = _rows_at(layout, values[:, chunk])
        geometry = measure_geometry(layout, weights, present)
        fit = jackknife(layout, geometry, means)
        testable = fit.varies & (geometry.units >= MIN_UNITS) & (geometry.effective_units >= MIN_EFFECTIVE_UNITS)
        estimate[:, chunk], se[:, chunk] = np.where(testable, [fit.estimate, fit.se], np.nan)
        counts[chunk] = geometry.units
        for contrast, pull, scale in zip(layout.contrasts, geometry.pull, testable, strict=True):
            largest = np.maximum(largest, largest_squared_t(signs, fit.shifts, contrast, pull, scale * 1.0))
    if np.isnan(se).all():
        raise Refusal("No point can be tested: the values do not vary, or too few units carry the effect.")
    return Bands(
        estimate=estimate,
        se=se,
        testable=~np.isnan(se),
        units=counts,
        maxima=np.sqrt(largest),
        unit_codes=layout.codes,
        weights=weights,
        level=level,
    )
