"""Writes session.csv: 60 simulated trials of one participant, whose pupil response weakens from trial 38 on."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

rng = np.random.default_rng(1)
trials, times = np.arange(1, 61), np.arange(0, 2001, 100)
response = (times / 900) ** 3 * np.exp(3 - times / 300)
arousal = lfilter([0.03], [1, -0.7], rng.standard_normal(trials.size))
wander = 0.012 * rng.standard_normal((trials.size, times.size)).cumsum(axis=1)
pupil = 3.5 + arousal[:, None] + np.outer(np.where(trials < 38, 0.45, 0.15), response) + wander
for trial in rng.choice(trials.size, 12, replace=False):
    blink = rng.integers(times.size)
    pupil[trial, blink : blink + 3] = 0

table = pd.MultiIndex.from_product([trials, times], names=["trial", "time"]).to_frame(index=False)
table.assign(pupil=pupil.ravel().round(3)).to_csv(Path(__file__).with_name("session.csv"), index=False)
