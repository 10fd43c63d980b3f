"""Seeded inputs, from laws and sizes on which no method was tuned."""

import numpy as np
import pandas as pd

SEED = 86


def curves(count: int, points: int) -> np.ndarray:
    """Random walks in time plus white noise."""
    rng = np.random.default_rng(SEED)
    walks = rng.standard_normal((count, points)).cumsum(axis=1) / np.sqrt(points)
    return walks + 0.3 * rng.standard_normal((count, points))


def predictor(count: int) -> np.ndarray:
    return np.random.default_rng(SEED + 1).standard_normal(count)


def samples(participants: int, trials: int, times: int) -> pd.DataFrame:
    """A long table with a within-participant condition and 6% of its samples lost."""
    participant, trial, step = np.indices((participants, trials, times)).reshape(3, -1)
    effect = 0.2 * (trial % 2) * np.sin(np.pi * step / times)
    pupil = (4 + 0.3 * curves(participants * trials, times).ravel() + effect).round(4)
    pupil[np.random.default_rng(SEED + 2).random(pupil.size) < 0.06] = np.nan
    return pd.DataFrame(
        {
            "participant": pd.Categorical.from_codes(participant, [f"P{code:03}" for code in range(participants)]),
            "trial": trial,
            "condition": pd.Categorical.from_codes(trial % 2, ["easy", "hard"]),
            "time": 20 * step,
            "pupil": pupil,
        }
    )
