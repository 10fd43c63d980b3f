"""The regression sources of R78 and R85 as experiments: with late variance, with loss, and their true covariance."""

from dataclasses import replace

import numpy as np

from gazeproof.laws import regression
from gazeproof.laws.participants import Experiment
from gazeproof.laws.regression import TIME, RegressionSample

LATE = np.clip(4 * TIME - 2, 0, 1)[:, None]


def with_late_variance(sample: RegressionSample) -> RegressionSample:
    """Constant noise until t = 0.5, growing into the heteroskedastic scale by t = 0.75."""
    scale = 1 + 0.75 * np.abs(sample.x)[:, None, None, None] * LATE
    return replace(sample, values=sample.mean + scale * (sample.values - sample.mean))


def as_experiment(sample: RegressionSample) -> Experiment:
    units, trials = sample.values.shape[:2]
    unit = np.repeat(np.arange(units), trials)
    design = np.column_stack([np.ones(len(unit)), sample.x[unit]])
    return Experiment(
        sample.values.reshape(len(unit), -1), design, unit, np.eye(2)[1:], regression.SLOPE.reshape(1, -1)
    )


def unit_mean_covariance(errors: str, design: str) -> np.ndarray:
    """The covariance over the 62 points of one unit's unscaled error, averaged over its trials."""
    heavy = {"serial_gaussian": False, "heavy_tailed": True}[errors]

    def tied(amplitude: np.ndarray, correlation: np.ndarray) -> np.ndarray:
        loadings = np.zeros((TIME.size, 2, 2))
        loadings[:, 0, 0] = 1
        loadings[:, 1] = np.column_stack([correlation, np.sqrt(1 - correlation**2)])
        flat = (amplitude[..., None] * loadings).reshape(-1, 2)
        return flat @ flat.T

    serial = np.kron(regression.SERIAL_FACTOR @ regression.SERIAL_FACTOR.T, np.ones((2, 2)))
    trials = regression.UNITS_AND_TRIALS[design][1]
    covariance = serial * tied(regression.TRIAL_AMPLITUDE, heavy * (0.15 + 0.65 * TIME)) / trials
    if design == "participants":
        covariance += tied(regression.PARTICIPANT_AMPLITUDE, np.full(TIME.size, heavy * 0.45))
    if heavy:  # The Student radius has mean square 1, so only the shock adds variance.
        shock = 0.16 * np.outer(0.75 + 0.25 * TIME, [1, -0.65])
        covariance += 0.08 * 0.92 * np.outer(shock, shock)
    return covariance
