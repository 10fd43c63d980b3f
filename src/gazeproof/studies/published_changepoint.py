"""F5: change-point tests on a series of curves whose dependence is unknown."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from gazeproof.evidence.study import SOURCE_STREAM, Case, Oracle, Source, Study
from gazeproof.laws.series import BREAK, PROCESSES, Process, draw_series
from gazeproof.research import changepoint

BASELINE_CURVES = 80
TEST_CURVES = 36


@dataclass(frozen=True)
class SeriesPair:
    baseline: np.ndarray
    series: np.ndarray
    declared_independent: bool
    null_draws: int
    coefficient_draws: int


def block_seed(case: Case) -> int:
    truth = {"no_change": "null", "one_break": "one_break"}[case.cell["truth"]]
    identity = ["F5_NEW_UNKNOWN_PHI_BASELINE", case.seed, 0, f"{case.cell['process']}_{truth}", case.block]
    text = json.dumps(identity, separators=(",", ":"))
    digest = hashlib.blake2b(text.encode("ascii"), digest_size=8, person=b"eye-calibr-2026").digest()
    return int.from_bytes(digest, "big") % 2**63


def stream(case: Case, name: str) -> Generator:
    return np.random.default_rng(block_seed(case) + {SOURCE_STREAM: 0, "series": 811}.get(name, 991))


def generate(case: Case, rng: Generator) -> Source:
    process = PROCESSES[case.cell["process"]]
    baseline = draw_series(rng, process, BASELINE_CURVES)
    series = draw_series(stream(case, "series"), process, TEST_CURVES)
    if case.cell["truth"] == "one_break":
        series[TEST_CURVES // 2 :] += BREAK
    return Source(SeriesPair(baseline, series, case.cell["process"] == "iid", **case.settings), process)


def legacy(data: SeriesPair, rng: Generator) -> changepoint.ScanTest:
    return changepoint.legacy(data.series, rng, independent=data.declared_independent, draws=data.null_draws)


def baseline_ar1(data: SeriesPair, rng: Generator) -> changepoint.ScanTest:
    return changepoint.baseline_ar1(
        data.series, data.baseline, rng, draws=data.null_draws, coefficient_draws=data.coefficient_draws
    )


def oracle_ar1(data: SeriesPair, process: Process, rng: Generator) -> changepoint.ScanTest:
    (phi,) = process.ar
    return changepoint.oracle_ar1(data.series, rng, phi=phi, draws=data.null_draws)


def measure(test: changepoint.ScanTest, process: Process) -> dict[str, Any]:
    measures = {
        "statistic": test.statistic,
        "pvalue": test.pvalue,
        "location": test.location,
        "null_statistics": test.null_statistics,
        **{f"rejected_at_{percent:02}": test.pvalue <= percent / 100 for percent in (1, 5, 10)},
    }
    if test.phi_interval:
        measures |= {"phi": test.phi, "phi_lower": test.phi_interval[0], "phi_upper": test.phi_interval[1]}
    return measures


study = Study(
    generate=generate,
    methods={"legacy": legacy, "baseline_ar1": baseline_ar1, "oracle_ar1": Oracle(oracle_ar1)},
    measure=measure,
    keep=lambda source: {"baseline": source.data.baseline, "series": source.data.series},
    stream=stream,
)
