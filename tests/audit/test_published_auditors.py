"""The auditors against numbers printed in Balaskas's articles."""

import numpy as np

from gazeproof_audit import published_bands, published_changepoint, published_selection
from gazeproof_audit.case import Case

ADVERSE = {"design": "curves", "anchors": 2, "noise": "heteroskedastic"}


def results(auditor, cell, method, *, seed, blocks, **settings):
    return [auditor.replay(Case(cell, "", block, seed, settings, (method,)))[method] for block in range(blocks)]


def test_r78_coverage_count():
    settings = {"errors": "serial_gaussian", "draws": 999, "level": 0.9}
    bands = results(published_bands, ADVERSE, "shrink_25", seed=202610207880, blocks=32, **settings)
    assert sum(band["covered"].value for band in bands) == 15


def test_r85_mean_estimate():
    fits = results(published_selection, ADVERSE | {"loss": "mnar"}, "hidden_naive", seed=202610218580, blocks=32)
    assert round(np.mean([fit["estimate"] for fit in fits]), 3) == 1.671


def test_f5_rejection_count():
    cell, settings = {"process": "ar1_strong", "truth": "one_break"}, {"null_draws": 149, "coefficient_draws": 119}
    tests = results(published_changepoint, cell, "baseline_ar1", seed=20261204, blocks=60, **settings)
    assert sum(test["rejected_at_05"].value for test in tests) == 45
