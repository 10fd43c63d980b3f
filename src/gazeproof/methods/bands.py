"""Simultaneous confidence bands for a regression of curves, with units as clusters. See docs/methods/bands.md."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gazeproof.errors import InputError, Refusal
from gazeproof.methods.bands_bootstrap import draw_signs, largest_squared_t
from gazeproof.methods.bands_design import Layout, arrange, leverage_weights
from gazeproof.methods.bands_jackknife import Geometry, jackknife, measure_geometry

MIN_UNITS = 6
MIN_EFFECTIVE_UNITS = 4.5
MAX_DRAWS = 100_000
MAX_TERMS = 50
# ν / (ν − 2.5) is close to the ratio of Student's 99.75th percentile on ν − 1 degrees of freedom to the normal one.
TAIL_OFFSET = 2.5
# The bootstrap's critical value is slightly too small where few units carry a contrast. Chosen by simulation.
SMALL_SAMPLE_MARGIN = 3.0
# A standard error this small beside the largest value is rounding error.
ROUNDING = 1e-12
# Points are fitted in chunks of about this many numbers, so memory does not grow with the grid.
CHUNK = 2**15


@dataclass(frozen=True, kw_only=True)
class Bands:
    """Bands that hold jointly over all contrasts and testable points: estimate ± critical · stretch · se.

    estimate, se, stretch: (k, points), NaN where not `testable`. `stretch` is above 1 where few units carry the effect.
    effective_units:       (k, points), how many equally informative units the contrast rests on.
    units:                 (points,), how many units have a value.
    maxima:                (draws,), the bootstrap's maxima of abs(t).
    weights:               one for each of `unit_codes`, the sorted codes with data; below 1 for high leverage.
    """

    estimate: np.ndarray
    se: np.ndarray
    stretch: np.ndarray
    testable: np.ndarray
    effective_units: np.ndarray
    units: np.ndarray
    maxima: np.ndarray
    unit_codes: np.ndarray
    weights: np.ndarray
    level: float

    def critical_at(self, level: float) -> float:
        rank = _rank(level, len(self.maxima))
        return float(np.partition(self.maxima, rank)[rank])

    def half_width(self, level: float) -> np.ndarray:
        return self.critical_at(level) * self.stretch * self.se

    @property
    def critical(self) -> float:
        return self.critical_at(self.level)

    @property
    def lower(self) -> np.ndarray:
        return self.estimate - self.half_width(self.level)

    @property
    def upper(self) -> np.ndarray:
        return self.estimate + self.half_width(self.level)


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
    """Bands for `contrasts` (k, p) of the regression of `values` (trials, points; NaN if missing) on `design`.

    `design` is (trials, p), and `units` (trials,) gives the independent unit of each trial.
    """
    values, design, contrasts = (np.asarray(array, dtype=float) for array in (values, design, contrasts))
    units = np.asarray(units)
    _rank(level, draws)
    _check_arrays(values, design, units, contrasts)
    sizes = np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1))
    if np.isinf(sizes).any():
        raise InputError("Some values are infinite. Mark them as missing, or correct them.")
    usable = ~np.isnan(sizes)
    found = len(np.unique(units[usable]))
    if found < MIN_UNITS:
        raise Refusal(f"Too few independent units: found {found} with data, and a band needs at least {MIN_UNITS}.")
    layout = arrange(design, units, contrasts, usable)
    weights = leverage_weights(layout)
    signs = draw_signs(rng, draws, found)
    rounding = ROUNDING * sizes[usable].max()

    estimate, se, tail, effective = np.empty((4, len(contrasts), values.shape[1]))
    counts = np.empty(values.shape[1], dtype=int)
    largest = np.zeros(draws)
    for chunk, means, geometry in _chunks(layout, weights, values):
        fit = jackknife(layout, geometry, means)
        counts[chunk], effective[:, chunk] = geometry.units, geometry.effective_units
        supported = (counts[chunk] >= MIN_UNITS) & (effective[:, chunk] >= MIN_EFFECTIVE_UNITS)
        testable = supported & (fit.se > rounding * geometry.working_se)
        estimate[:, chunk], se[:, chunk] = np.where(testable, [fit.estimate, fit.se], np.nan)
        # Without this, the heavy tails of a few thinly observed points would widen the band everywhere.
        tail[:, chunk] = testable * (1 - TAIL_OFFSET / np.maximum(effective[:, chunk], MIN_EFFECTIVE_UNITS))
        for contrast, pull, scale in zip(layout.contrasts, geometry.pull, tail[:, chunk], strict=True):
            largest = np.maximum(largest, largest_squared_t(signs, fit.shifts, contrast, pull, scale))

    testable = tail > 0
    if not testable.any():
        raise _nothing_testable(counts, effective)
    stretch = np.full(se.shape, np.nan)
    stretch[testable] = tail.max() / tail[testable] * (1 + SMALL_SAMPLE_MARGIN / effective[testable] ** 2)
    return Bands(
        estimate=estimate,
        se=se,
        stretch=stretch,
        testable=testable,
        effective_units=effective,
        units=counts,
        maxima=np.sqrt(largest) / tail.max(),
        unit_codes=layout.codes,
        weights=weights,
        level=level,
    )


def _chunks(layout: Layout, weights: np.ndarray, values: np.ndarray) -> Iterator[tuple[slice, np.ndarray, Geometry]]:
    """Runs of points, each with its row means (points, rows) and its geometry, which complete runs share."""
    complete = None
    step = max(8, CHUNK // max(len(layout.order), layout.basis.size))
    for start in range(0, values.shape[1], step):
        chunk = slice(start, start + step)
        trials = np.ascontiguousarray(values[layout.order, chunk].T)
        missing = np.isnan(trials)
        if missing.any():
            means, present = layout.rows.mean(np.where(missing, 0, trials), 1.0 - missing)
        else:
            means, present = layout.rows.mean(trials, np.ones((1, len(layout.order))))
        if present.all():
            complete = complete or measure_geometry(layout, weights, present[:1])
            yield chunk, means, complete
        else:
            yield chunk, means, measure_geometry(layout, weights, present)


def _rank(level: float, draws: int) -> int:
    """Where the critical value stands among the sorted maxima, counting the data as one more draw."""
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.95; got {level}.")
    if draws > MAX_DRAWS:
        raise InputError(f"At most {MAX_DRAWS:,} draws can be made; got {draws:,}.")
    rank = max(1, math.ceil(level * (draws + 1) - 1e-9))
    if rank > draws:
        needed = max(1, math.ceil(level / (1 - level) - 1e-9))
        raise InputError(f"A level of {level} needs at least {needed} draws; got {draws}.")
    return rank - 1


def _check_arrays(values: np.ndarray, design: np.ndarray, units: np.ndarray, contrasts: np.ndarray) -> None:
    if not (
        values.ndim == design.ndim == contrasts.ndim == 2
        and units.shape == values.shape[:1] == design.shape[:1]
        and contrasts.shape[1] == design.shape[1]
        and values.shape[1] * contrasts.size > 0
    ):
        raise InputError(
            "Expected values (trials, points), design (trials, p), units (trials,) and contrasts (k, p); "
            f"got {values.shape}, {design.shape}, {units.shape} and {contrasts.shape}."
        )
    if design.shape[1] > MAX_TERMS:
        raise InputError(f"The model has {design.shape[1]} columns, and at most {MAX_TERMS} can be fitted.")
    if not (np.isfinite(design).all() and np.isfinite(contrasts).all()):
        raise InputError("The model has missing or infinite predictors. Leave those trials out, or correct them.")
    if not contrasts.any(axis=1).all():
        raise InputError("A contrast is all zeros.")


def _nothing_testable(counts: np.ndarray, effective: np.ndarray) -> Refusal:
    if counts.max() < MIN_UNITS:
        return Refusal(
            f"Too few independent units: found at most {counts.max()} at any one time, "
            f"and a band needs at least {MIN_UNITS}."
        )
    best = effective[:, counts >= MIN_UNITS].max()
    if best == 0:
        return Refusal(
            "Too few independent units: a term of the model rests on 1 unit, and every group or level needs at least "
            "2. Merge or leave out the rare level, and do not put the unit itself in the model."
        )
    if best < MIN_EFFECTIVE_UNITS:
        return Refusal(
            f"Too few independent units carry the effect: found the equivalent of {best:.1f}, and a band needs at "
            f"least {MIN_EFFECTIVE_UNITS}. That takes about 4 units in the smallest group."
        )
    return Refusal("The values do not vary between units, beyond what the model explains, so nothing can be tested.")
