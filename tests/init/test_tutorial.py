"""Follows docs/tutorial-methodologists.md: runs its commands, makes its edits and expects its output."""

import re

import numpy as np
import pytest

from gazeproof.evidence.study import Case
from manual import code_blocks, follow


@pytest.fixture
def blocks(repository):
    return code_blocks(repository / "docs/tutorial-methodologists.md")


def test_the_tutorial_reaches_a_pass_and_then_a_hold(blocks, tmp_path):
    output, folder = follow(blocks, tmp_path)
    assert re.findall(r"Verdict: (\w+)", output) == ["PASS", "HOLD"]
    assert (folder / "results/report.html").is_file()


def test_the_tutorials_law_draws_curves_with_blinks(blocks):
    (code,) = [text for language, text in blocks if language == "python"]
    exec(code, names := {})
    source = names["generate"](Case({"n": 10}, "n=10", 0, 1, {}), np.random.default_rng(1))
    values, design = source.data
    assert len(values) == len(design) == 20 and source.truth.shape == (1, values.shape[1])
    assert 0 < np.isnan(values).mean() < 0.5
