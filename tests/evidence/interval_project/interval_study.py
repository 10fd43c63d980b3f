import time

import numpy as np
from scipy.special import ndtri, stdtrit

from gazeproof.errors import Refusal
from gazeproof.evidence.study import Source, Study


def generate(case, rng):
    if case.settings["pause"]:
        time.sleep(case.settings["pause"])
    return Source(rng.standard_normal(case.cell["n"]), 0.0)


def interval(sample, quantile):
    if len(sample) < 2:
        raise Refusal("one observation has no spread")
    return sample.mean(), quantile * sample.std(ddof=1) / np.sqrt(len(sample))


study = Study(
    generate=generate,
    methods={
        "student": lambda sample, rng: interval(sample, stdtrit(len(sample) - 1, 0.95)),
        "normal": lambda sample, rng: interval(sample, ndtri(0.95)),
    },
    measure=lambda fit, truth: {"covered": abs(fit[0] - truth) <= fit[1], "error": fit[0] - truth, "width": 2 * fit[1]},
)
