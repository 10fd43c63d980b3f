"""R85's curves as an analyst would hold them: some samples lost, some of those measured again."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from gazeproof.laws.loss import SELECTION, loss_offset, outcome_score, recovery_probability
from gazeproof.laws.regression import RegressionSample, draw_regression, heavy_tailed


@dataclass(frozen=True)
class ValidatedSample:
    """`delta` holds each unit's selection coefficient; the masks have the shape of `complete.values`."""

    complete: RegressionSample
    delta: np.ndarray
    lost: np.ndarray
    recovered: np.ndarray


def draw_validated(rng: Generator, *, design: str, anchors: int, loss: str, validation: str) -> ValidatedSample:
    """One heteroskedastic source. Under `opposed` loss δ changes sign at the mean of x, which biases the slope."""
    complete = draw_regression(rng, heavy_tailed, design=design, anchors=anchors, noise="heteroskedastic")
    x = complete.x
    delta = SELECTION["mnar"] * np.sign(x - x.mean()) if loss == "opposed" else np.full(x.size, SELECTION[loss])
    log_odds = loss_offset(complete) + delta[:, None, None, None] * outcome_score(complete)
    lost = rng.random(log_odds.shape) < expit(log_odds)
    if validation == "none":
        return ValidatedSample(complete, delta, lost, np.zeros_like(lost))
    recovered = lost & (rng.random(lost.shape) < recovery_probability(complete, validation))
    return ValidatedSample(complete, delta, lost, recovered)
