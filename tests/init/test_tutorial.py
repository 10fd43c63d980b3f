"""Follows docs/tutorial-methodologists.md: runs its commands, makes its edits and expects its output."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from gazeproof.evidence.study import Case


def blocks(repository):
    return re.findall(
        r"^```(\w+)\n(.*?)^```", (repository / "docs/tutorial-methodologists.md").read_text(), re.S | re.M
    )


def test_the_tutorial_reaches_a_pass_and_then_a_hold(repository, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    folder, output, verdicts = tmp_path, "", []
    for language, text in blocks(repository):
        if language == "sh":
            command = ["bash", "-ec", f"{text}pwd"]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            output, folder = done.stdout, Path(done.stdout.splitlines()[-1])
            verdicts += re.findall(r"Verdict: (\w+)", output)
        elif language == "diff":
            name, old, new = text.splitlines()
            path = folder / name.removeprefix("--- ")
            assert old[1:] in path.read_text()
            path.write_text(path.read_text().replace(old[1:], new[1:]))
        elif language == "text":
            assert all(line in output for line in text.splitlines()), output
    assert verdicts == ["PASS", "HOLD"]
    assert (folder / "results/report.html").is_file()


def test_the_tutorials_law_draws_curves_with_blinks(repository):
    (code,) = [text for language, text in blocks(repository) if language == "python"]
    exec(code, names := {})
    source = names["generate"](Case({"n": 10}, "n=10", 0, 1, {}), np.random.default_rng(1))
    values, design = source.data
    assert len(values) == len(design) == 20 and source.truth.shape == (1, values.shape[1])
    assert 0 < np.isnan(values).mean() < 0.5
