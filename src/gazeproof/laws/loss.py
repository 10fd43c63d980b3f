"""R85's two observation processes: which samples are lost, and which lost ones are measured again."""

import numpy as np
from scipy.special import expit, logit

from gazeproof.laws.regression import ANCHOR, TIME, RegressionSample

RESIDUAL_SCALE = 0.08
RECOVERY_RATE = 0.25
SELECTION = {"mar": 0.0, "mnar": 1.1}


def outcome_score(sample: RegressionSample) -> np.ndarray:
    """H: the bounded residual on which selection acts."""
    return np.tanh((sample.values - sample.mean) / RESIDUAL_SCALE)


def _recorded_pull(sample: RegressionSample, per_anchor: float) -> np.ndarray:
    return per_anchor * np.abs(sample.x)[:, None, None, None] / ANCHOR + 0.7 * TIME[:, None]


def loss_offset(sample: RegressionSample) -> np.ndarray:
    """η: the log odds of loss that recorded inputs explain, as (units, trials, time, 1)."""
    trial = np.arange(sample.values.shape[1])[:, None, None]
    return -2.2 + _recorded_pull(sample, 1.0) + 0.2 * trial


def loss_probability(sample: RegressionSample, delta: float) -> np.ndarray:
    return expit(loss_offset(sample) + delta * outcome_score(sample))


def recovery_probability(sample: RegressionSample, validation: str) -> np.ndarray:
    """ρ for each sample, under `independent`, `recorded` or `hidden` validation."""
    if validation == "independent":
        return np.full(sample.values.shape, RECOVERY_RATE)
    pull = {"recorded": lambda: _recorded_pull(sample, 0.7), "hidden": lambda: outcome_score(sample)}[validation]()
    return np.broadcast_to(expit(logit(RECOVERY_RATE) + pull), sample.values.shape)
