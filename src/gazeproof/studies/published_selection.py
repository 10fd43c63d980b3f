"""R85: five ways to weight remeasured samples, when the remeasuring may itself be selective."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from gazeproof.evidence.study import Case, Oracle, Source, Study
from gazeproof.laws import loss
from gazeproof.laws.regression import RegressionSample, heavy_tailed
from gazeproof.research.selection import ValidatedCurves, weighted_score_delta
from gazeproof.studies.published_factors import cell_stream, draw_sample, source_stream


@dataclass(frozen=True)
class Validations:
    """What is observed under each validation law, and the one propensity that follows from recorded inputs."""

    observed: dict[str, ValidatedCurves]
    recorded_propensity: np.ndarray


@dataclass(frozen=True)
class Truth:
    sample: RegressionSample
    lost: np.ndarray
    delta: float


Fit = tuple[float, np.ndarray]


def generate(case: Case, rng: Generator) -> Source:
    sample = draw_sample(case, rng, heavy_tailed)
    delta = loss.SELECTION[case.cell["loss"]]
    for_loss, for_recovery = (cell_stream(case, n, noise_step=97).random(sample.values.shape) for n in (1, 2))
    lost = for_loss < loss.loss_probability(sample, delta)
    observed = {}
    for validation in ("independent", "recorded", "hidden"):
        seen = ~lost | (for_recovery < loss.recovery_probability(sample, validation))
        values = np.where(seen, sample.values, np.nan)
        observed[validation] = ValidatedCurves(sample.x, values, lost, loss.loss_offset(sample), loss.RESIDUAL_SCALE)
    return Source(Validations(observed, loss.recovery_probability(sample, "recorded")), Truth(sample, lost, delta))


def _fit(observed: ValidatedCurves, assumed_recovery: np.ndarray | float) -> Fit:
    return weighted_score_delta(observed, assumed_recovery), observed.recovered


def assume_random(validation: str, data: Validations, rng: Generator) -> Fit:
    return _fit(data.observed[validation], loss.RECOVERY_RATE)


def recorded_known(data: Validations, rng: Generator) -> Fit:
    return _fit(data.observed["recorded"], data.recorded_propensity)


def hidden_oracle(data: Validations, truth: Truth, rng: Generator) -> Fit:
    return _fit(data.observed["hidden"], loss.recovery_probability(truth.sample, "hidden"))


def measure(fit: Fit, truth: Truth) -> dict[str, Any]:
    estimate, recovered = fit
    return {
        "estimate": estimate,
        "absolute_error": abs(estimate - truth.delta),
        "recovered_samples": recovered.sum(),
        "recovered": recovered,
    }


study = Study(
    generate=generate,
    methods={
        "independent": partial(assume_random, "independent"),
        "recorded_naive": partial(assume_random, "recorded"),
        "recorded_known": recorded_known,
        "hidden_naive": partial(assume_random, "hidden"),
        "hidden_oracle": Oracle(hidden_oracle),
    },
    measure=measure,
    keep=lambda source: {"x": source.truth.sample.x, "values": source.truth.sample.values, "lost": source.truth.lost},
    # The methods draw nothing.
    stream=lambda case, name: source_stream(case),
)
