"""Write pupil.csv, a simulated experiment: the pupil dilates more on hard trials, most at 1,100 ms.

python examples/simulate_pupil.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

TIMES = np.arange(-200, 2501, 50)


def response(peak_time: float) -> np.ndarray:
    """A smooth rise and fall that starts at time 0 and reaches 1 at `peak_time`."""
    scaled = np.maximum(TIMES, 0) / peak_time
    return (scaled * np.exp(1 - scaled)) ** 5


def simulate(participants: int = 20, seed: int = 1) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    smoother = np.exp(-0.5 * ((TIMES[:, None] - TIMES) / 200) ** 2)
    smoother /= np.linalg.norm(smoother, axis=1, keepdims=True)
    trials = []
    for participant in range(1, participants + 1):
        resting, noise, effect = rng.normal(4, 0.5), rng.uniform(0.04, 0.1), rng.normal(0.15, 0.06)
        conditions = rng.permutation(["easy"] * rng.integers(3, 6) + ["hard"] * rng.integers(3, 6))
        for trial, condition in enumerate(conditions, start=1):
            pupil = resting + rng.normal(0, 0.15) + 0.2 * response(900) + noise * smoother @ rng.normal(size=TIMES.size)
            pupil += effect * response(1100) * (condition == "hard")
            if rng.random() < 0.4:  # a blink, which the tracker records as 0
                pupil[np.abs(TIMES - rng.uniform(0, 2500)) < rng.uniform(50, 150)] = 0
            columns = {"participant": f"P{participant:02}", "trial": trial, "condition": condition}
            trials.append(pd.DataFrame({**columns, "time": TIMES, "pupil": pupil.round(3)}))
    return pd.concat(trials, ignore_index=True)


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("pupil.csv"), index=False, lineterminator="\n")
