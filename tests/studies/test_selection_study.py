"""The selection study's cells, on a few sources from a seed that the protocol does not use."""

import pandas as pd
import pytest

from gazeproof.evidence.study import Case, independent_stream
from gazeproof.studies.selection import study


def records(method, blocks, **cell):
    rows = []
    for block in range(blocks):
        case = Case({"design": "curves", "anchors": 2, **cell}, "test", block, 1, {})
        source = study.generate(case, independent_stream(case, "source"))
        rows.append(study.measure(study.methods[method](source.data, independent_stream(case, method)), source.truth))
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    "cell",
    [
        {"validation": "independent", "anchors": 16},
        {"validation": "recorded", "propensity": "estimated"},
        {"validation": "hidden", "assumed_gamma": 1},
    ],
)
def test_delta_and_band_are_near_the_truth(cell):
    means = records("loss_adjusted", 60, loss="mnar", **cell).mean()
    assert means["delta"] == pytest.approx(1.1, abs=0.07)
    assert min(means["delta_covered_90"], means["band_covered_90"]) >= 0.78


def test_assuming_random_validation_invents_a_delta_as_published_for_r85():
    for method in ("loss_adjusted", "r85_constant"):
        assert records(method, 32, loss="mar", validation="hidden")["delta"].mean() == pytest.approx(0.664, abs=0.1)


def test_without_validation_there_is_an_unbiased_band_and_no_delta():
    found = records("loss_adjusted", 60, loss="opposed", validation="none")
    assert "delta" not in found
    assert abs(found["slope_error"].mean()) < 0.003
