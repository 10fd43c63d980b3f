"""Whether one δ serves both sides of a term. Opposite ones would cancel in a pooled fit, and can fake an effect."""

import numpy as np
from scipy.special import stdtr

from gazeproof.errors import Refusal
from gazeproof.methods.selection import SelectionEstimate, estimate_selection
from gazeproof.methods.selection_sample import LossSample, arrange_sample
from gazeproof.methods.selection_tipping import opposed_direction


def _side(sample: LossSample, curves: np.ndarray, time: np.ndarray, order: np.ndarray) -> LossSample:
    design = sample.design[curves]
    scaled = design / np.maximum(np.linalg.norm(design, axis=0), np.finfo(float).tiny)
    ranks = [np.linalg.matrix_rank(scaled[:, : count + 1]) for count in range(design.shape[1])]
    return arrange_sample(
        np.where(sample.seen, sample.values, np.nan)[curves],
        design[:, np.diff(ranks, prepend=0) > 0],
        sample.units[curves],
        time=time[sample.usable],
        order=order[curves],
        recovered=sample.recovered[curves],
    )


def estimate_by_side(
    sample: LossSample,
    contrast: np.ndarray,
    *,
    time: np.ndarray,
    order: np.ndarray,
    scale: float,
    recovery_by_covariates: bool,
    gamma: float,
) -> tuple[SelectionEstimate, SelectionEstimate] | None:
    """δ from the curves that lower a contrast, and from those that raise it. None if a side has too little data."""
    direction = opposed_direction(sample.design, contrast)
    if not (direction < 0).any():
        return None
    try:
        low, high = (
            estimate_selection(
                _side(sample, direction == sign, time, order),
                scale=scale,
                recovery_by_covariates=recovery_by_covariates,
                gamma=gamma,
            )
            for sign in (-1, 1)
        )
    except Refusal:
        return None
    return low, high


def difference_pvalue(low: SelectionEstimate, high: SelectionEstimate) -> float:
    """Two-sided, treating the sides as independent, which is approximate where they share units."""
    statistic = abs(high.delta - low.delta) / np.hypot(low.standard_error, high.standard_error)
    return float(2 * stdtr(min(low.degrees_of_freedom, high.degrees_of_freedom), -statistic))
