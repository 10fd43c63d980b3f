"""One case, timed."""

import os
import resource
import statistics
import tempfile
import time

from benchmarks.cases import CASES

SECONDS_PER_CASE = 2.0


def time_case(index: int) -> tuple[float, float]:
    """The median seconds and the peak megabytes."""
    case = CASES[index]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        job = case.prepare()
        times: list[float] = []
        while not times or (case.repeatable and sum(times) < SECONDS_PER_CASE):
            start = time.perf_counter()
            outcome = job()
            times.append(time.perf_counter() - start)
    peak = outcome if case.in_child else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return statistics.median(times), float(peak) / 1000
