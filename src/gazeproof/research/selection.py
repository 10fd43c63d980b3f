"""R85's estimate of the selection coefficient δ, with every other coefficient taken as known."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from gazeproof.errors import Refusal

MINIMUM_UNITS = 8
BRACKET = (-4.0, 4.0)


@dataclass(frozen=True)
class ValidatedCurves:
    """`values` is (units, trials, time, coordinate), NaN where lost and not recovered.

    `offset` is the known part of the log odds of loss, and `scale` that of tanh(residual / scale).
    """

    x: np.ndarray
    values: np.ndarray
    lost: np.ndarray
    offset: np.ndarray
    scale: float

    @property
    def recovered(self) -> np.ndarray:
        return self.lost & ~np.isnan(self.values)


def _pilot_mean(data: ValidatedCurves) -> np.ndarray:
    """Least squares on the never-lost samples at each point; NaN where they cannot support it."""
    visible = ~data.lost
    counts = visible.sum(axis=1)
    totals = np.where(visible, data.values, 0).sum(axis=1)
    x = data.x[:, None, None]
    present = counts > 0
    has_spread = np.where(present, x, -np.inf).max(axis=0) > np.where(present, x, np.inf).min(axis=0)
    supported = (present.sum(axis=0) >= MINIMUM_UNITS) & has_spread
    size = np.where(supported, counts.sum(axis=0), np.nan)
    centred = x - (counts * x).sum(axis=0) / size
    slope = (centred * totals).sum(axis=0) / (counts * centred**2).sum(axis=0)
    return (totals.sum(axis=0) / size + centred * slope)[:, None]


def weighted_score_delta(data: ValidatedCurves, assumed_recovery: np.ndarray | float) -> float:
    """The root of the logistic score for δ, weighting each recovered sample by 1 / `assumed_recovery`."""
    score = np.tanh((data.values - _pilot_mean(data)) / data.scale)
    used = ~np.isnan(score)
    lost = data.lost[used]
    if not lost.any():
        raise Refusal("no lost sample was recovered")
    score = score[used]
    offset = np.broadcast_to(data.offset, used.shape)[used]
    weighted = score * np.where(lost, 1 / np.broadcast_to(assumed_recovery, used.shape)[used], 1.0)

    def equation(delta: float) -> float:
        return float(weighted @ (lost - expit(offset + delta * score)))

    if equation(BRACKET[0]) * equation(BRACKET[1]) > 0:
        raise Refusal("the score has no root between -4 and 4")
    delta = brentq(equation, *BRACKET, xtol=1e-10)
    probability = expit(offset + delta * score)
    if abs((weighted * score) @ (probability * (1 - probability))) < 1e-12:
        raise Refusal("the data hold no information about δ")
    return float(delta)
