"""The factors that R77, R78 and R85 share, and their part in the published seeds."""

import numpy as np
from numpy.random import Generator

from gazeproof.evidence.study import Case
from gazeproof.laws.regression import Noise, RegressionSample, draw_regression

LEVELS: dict[str, list[str | int]] = {
    "design": ["curves", "participants"],
    "anchors": [2, 16],
    "noise": ["constant", "heteroskedastic"],
}


def _index(case: Case, factor: str) -> int:
    return LEVELS[factor].index(case.cell[factor])


def source_stream(case: Case) -> Generator:
    """The four cells of one design share their draws."""
    return np.random.default_rng(case.seed + 100003 * case.block + 10007 * _index(case, "design"))


def cell_stream(case: Case, number: int, *, noise_step: int) -> Generator:
    offset = 10007 * _index(case, "design") + 739 * _index(case, "anchors") + noise_step * _index(case, "noise")
    return np.random.default_rng(case.seed + number + 1000003 * case.block + offset)


def draw_sample(case: Case, rng: Generator, errors: Noise) -> RegressionSample:
    return draw_regression(rng, errors, **{factor: case.cell[factor] for factor in LEVELS})
