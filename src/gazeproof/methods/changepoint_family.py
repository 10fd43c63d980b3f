"""Change-point tests of several series, with the chance of any false alarm among them held at the level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gazeproof.errors import Refusal
from gazeproof.methods.changepoint import DEFAULT_DRAWS, ChangeTest, detect_change


@dataclass(frozen=True, slots=True)
class ChangeFamily:
    """Each series' test, or the refusal to test it, and Holm's adjusted p-values, in which a refusal counts as 1."""

    tests: tuple[ChangeTest | Refusal, ...]
    adjusted: np.ndarray
    draws: int


def detect_changes(
    series: Sequence[np.ndarray],
    rng: Generator,
    *,
    reference: np.ndarray | None = None,
    drift: bool = False,
    draws: int | None = None,
) -> ChangeFamily:
    if draws is None:
        # Lets the smallest p-value reach 0.05 / len(series) exactly, with four ranks to do it in.
        draws = max(DEFAULT_DRAWS, 80 * len(series) - 1)
    tests: list[ChangeTest | Refusal] = []
    for curves in series:
        try:
            tests.append(detect_change(curves, rng, reference=reference, drift=drift, draws=draws))
        except Refusal as refusal:
            tests.append(refusal)
    pvalues = np.array([test.pvalue if isinstance(test, ChangeTest) else 1.0 for test in tests])
    return ChangeFamily(tuple(tests), holm(pvalues), draws)


def holm(pvalues: np.ndarray) -> np.ndarray:
    """Holm's adjustment, which holds however the tests depend on each other."""
    order = np.argsort(pvalues)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1))
    # Rounding keeps a product such as 3 × 4/240 from landing a hair above 0.05.
    return np.minimum(adjusted.round(12), 1)
