"""The table of cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks import engine, estimators, features

# The usual size, ten times that, and the largest that is promised.
SIZES: dict[str, list[tuple[int, ...]]] = {
    "bands": [(27, 44, 90), (270, 44, 90), (125, 160, 500)],
    "changepoint": [(85, 90), (850, 90), (2000, 1000)],
    "selection": [(27, 44, 90), (270, 44, 90)],
    "pupil": [(120, 12), (1200, 12), (500, 60), (5000, 60)],
}


@dataclass(frozen=True)
class Case:
    """A job run in a child process reports that process's memory, and is timed from a cold start."""

    work: str
    size: str
    through: str
    prepare: Callable[[], estimators.Job]
    in_child: bool = False
    repeatable: bool = True


def _shape(*size: int) -> str:
    return " × ".join(f"{extent:,}" for extent in size)


def _estimators() -> Iterator[Case]:
    for size in [(72, 62), (200, 4000)]:
        slope, mean = (partial(Case, f"band for a {term}", _shape(*size)) for term in ("slope", "mean"))
        yield slope("estimator", partial(estimators.bands, *size, slope=True))
        yield slope("eyetrajectoriespy", partial(estimators.eyetrajectoriespy_bands, *size))
        yield slope("spm1d, permutations", partial(estimators.spm1d_slope, *size, permute=True))
        yield slope("spm1d, no resampling", partial(estimators.spm1d_slope, *size, permute=False))
        yield mean("estimator", partial(estimators.bands, *size, slope=False))
        yield mean("MNE", partial(estimators.mne_mean, *size))
    for size in [(36, 34), (360, 34), (2000, 1000)]:
        yield Case("change-point test", _shape(*size), "estimator", partial(estimators.changepoint, *size))
    yield Case("δ, interval and band", _shape(36, 3, 62), "estimator", estimators.selection)


def _features() -> Iterator[Case]:
    for feature, sizes in SIZES.items():
        for size in sizes:
            case = partial(Case, f"`{feature}`", _shape(*size))
            yield case("function", partial(features.function, feature, *size))
            yield case("command", partial(features.command, feature, *size), in_child=True)
    for size in SIZES["bands"][:2]:
        yield Case("`check`", _shape(*size), "command", partial(features.command, "check", *size), in_child=True)


def _engine() -> Iterator[Case]:
    command = partial(Case, through="command", in_child=True)
    yield command("`--help`", "", prepare=partial(features.shell, "gazeproof", "--help"))
    for records in (100_000, 1_000_000):
        yield command("`run`, an idle study", f"{records:,} records", prepare=partial(engine.overhead, records))
    for entries in (1000, 10_000):
        yield command("`ledger verify`", f"{entries:,} entries", prepare=partial(engine.ledger, entries))
    yield command("`dvc repro`", "first call", prepare=partial(engine.pipeline, again=False), repeatable=False)
    yield command("`dvc repro`", "second call", prepare=partial(engine.pipeline, again=True), repeatable=False)


CASES = [*_estimators(), *_features(), *_engine()]
