"""A change-point test as tables, in words, as a figure and as files."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gazeproof.api.changepoint_finding import Finding, outside_qualified_range
from gazeproof.api.changepoint_series import ChangeArrays
from gazeproof.api.output import csv_bytes, provenance, save_result, terminal_text
from gazeproof.errors import InputError
from gazeproof.methods.changepoint import ChangeTest
from gazeproof.methods.changepoint_family import ChangeFamily
from gazeproof.tables.account import RowAccount

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL = 0.05


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChangeResult:
    """With `by`, the scalar attributes describe the series with the smallest p-value, and `tests` has them all."""

    arrays: ChangeArrays
    family: ChangeFamily
    reference: ChangeArrays | None
    reference_test: ChangeTest | None
    settings: Mapping[str, Any]

    @cached_property
    def findings(self) -> list[Finding]:
        """One for each series that could be tested."""
        return [
            Finding.of(series, test, float(adjusted), drift=self.settings["drift"])
            for series, test, adjusted in zip(self.arrays.series, self.family.tests, self.family.adjusted, strict=True)
            if isinstance(test, ChangeTest)
        ]

    @cached_property
    def strongest(self) -> Finding:
        return min(self.findings, key=lambda finding: (finding.test.pvalue, -finding.test.statistic))

    @property
    def pvalue(self) -> float:
        """For any change at all; with `by`, corrected for the number of series."""
        return self.strongest.adjusted

    @property
    def location(self) -> Any:
        """The value of `order` at the first curve after the likeliest change."""
        return self.strongest.location

    @property
    def dependence(self) -> float:
        """The correlation between neighbouring curves, with the step removed."""
        return self.strongest.test.lag_one

    @property
    def statistic(self) -> float:
        return self.strongest.test.statistic

    @property
    def null_statistics(self) -> np.ndarray:
        return self.strongest.test.null_statistics

    @property
    def account(self) -> RowAccount:
        return self.arrays.curves.account

    @property
    def sha256(self) -> str:
        return self.arrays.curves.origin.sha256

    @cached_property
    def table(self) -> pd.DataFrame:
        """The mean curves before and after each series' likeliest change; with `drift`, as they stand at the change."""
        curves = self.arrays.curves
        names = [finding.series.name for finding in self.findings]
        table = pd.MultiIndex.from_product([names, curves.channels, curves.times], names=["series", "channel", "time"])
        before = np.concatenate([finding.before.T.ravel() for finding in self.findings])
        after = np.concatenate([finding.after.T.ravel() for finding in self.findings])
        return table.to_frame(index=False).assign(before=before, after=after, change=after - before)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """One row per series. One that could not be tested has the reason under `refused`."""
        found = {
            finding.series.name: {
                "pvalue": finding.test.pvalue,
                "adjusted_pvalue": finding.adjusted,
                "location": _text(finding.location) if isinstance(finding.location, tuple) else finding.location,
                "curves_before": finding.test.location,
                "dependence": finding.test.lag_one,
                "draws": len(finding.test.null_statistics),
                "refused": None,
            }
            for finding in self.findings
        }
        rows = [
            {"series": series.name, "curves": len(series.values), **found.get(series.name, {"refused": str(test)})}
            for series, test in zip(self.arrays.series, self.family.tests, strict=True)
        ]
        return pd.DataFrame(rows, columns=["series", "curves", *found[self.strongest.series.name]]).convert_dtypes()

    @property
    def outside_qualified_range(self) -> list[str]:
        """How this design differs from those in the calibration study; empty if it lies among them."""
        return outside_qualified_range(
            self.findings,
            series=len(self.arrays.series),
            reference=len(self.reference.series[0].values) if self.reference else 0,
            drift=self.settings["drift"],
        )

    def summary(self) -> str:
        arrays, outside = self.arrays, self.outside_qualified_range
        used = sum(len(finding.series.values) for finding in self.findings)
        averaged = ", each the mean of its trials" if self.settings["trial"] else ""
        lines = [
            *(self._one_series() if self.settings["by"] is None else self._several_series()),
            "",
            f"The test allows for dependence between curves{' and a linear drift' if self.settings['drift'] else ''}, "
            f"and looks for one step ({len(self.null_statistics):,} draws, seed {self.settings['seed']}).",
            f"Used: {used:,} curves{averaged}, {arrays.curves.grid}.",
            *([f"Left out of the order: {arrays.empty:,} trial(s) with no sample."] if arrays.empty else []),
            *self._reference_lines(),
            f"Outside the range of designs in the calibration study: {'; '.join(outside)}."
            if outside
            else "This design lies inside the range of the calibration study.",
            provenance(arrays.curves.origin, arrays.curves.account),
        ]
        return terminal_text("\n".join(lines))

    def __repr__(self) -> str:
        return self.summary()

    def plot(self, series: str | None = None) -> "Figure":
        """One series, by default the one with the smallest p-value: its curves, means, scan and null statistics."""
        from gazeproof.report.changepoint_figure import changepoint_figure

        named = [finding for finding in self.findings if finding.series.name == str(series)]
        if series is not None and not named:
            raise InputError(f"No series called {series!r} was tested.")
        finding, by = named[0] if named else self.strongest, self.settings["by"]
        channel = finding.peak[1]
        return changepoint_figure(
            finding.test,
            curves=finding.series.values[..., channel],
            means=(finding.before[:, channel], finding.after[:, channel]),
            times=self.arrays.curves.times,
            positions=[_text(position) for position in finding.series.positions],
            title=self._verdict(finding) if by is None else f"{by} {finding.series.name}: {self._verdict(finding)}",
            labels=(", ".join(self.arrays.order), str(self.settings["time"]), self.arrays.curves.channels[channel]),
        )

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write table.csv, tests.csv, figure.png and result.json."""
        reference = self.reference and self.reference.curves
        outputs = [Path(folder).expanduser().resolve() / name for name in ("table.csv", "tests.csv")]
        if reference and reference.origin.path and reference.origin.path.resolve() in outputs:
            raise InputError(f"Writing to {folder} would overwrite the reference. Choose another --out.")
        findings = {
            "summary": self.summary().splitlines(),
            "pvalue": self.pvalue,
            "location": self.location,
            "dependence": self.dependence,
            "statistic": self.statistic,
            "tests": self.tests,
            "reference": reference
            and {"name": reference.origin.name, "sha256": reference.origin.sha256, "rows": reference.account},
            "outside_qualified_range": self.outside_qualified_range,
            "null_statistics": self.null_statistics,
        }
        return save_result(
            folder,
            method="changepoint",
            table=self.table,
            figure=self.plot(),
            settings=self.settings,
            findings=findings,
            origin=self.arrays.curves.origin,
            account=self.account,
            extra_files={"tests.csv": csv_bytes(self.tests)},
        )

    def _verdict(self, finding: Finding) -> str:
        pvalue = f"{'p' if self.settings['by'] is None else 'corrected p'} = {finding.adjusted:.3g}"
        if finding.adjusted > LEVEL:
            return f"No change in the mean curve is found ({pvalue})."
        return f"The mean curve changes {self._between(finding)} ({pvalue})."

    def _between(self, finding: Finding) -> str:
        def named(position: Any) -> str:
            parts = position if isinstance(position, tuple) else (position,)
            return " ".join(f"{name} {part}" for name, part in zip(self.arrays.order, parts, strict=True))

        return f"between {named(finding.last_before)} and {named(finding.location)}"

    def _one_series(self) -> Iterator[str]:
        finding = self.strongest
        yield self._verdict(finding)
        if finding.adjusted <= LEVEL:
            yield from self._details(finding)
        else:
            yield f"  That does not rule one out. The likeliest place is {self._between(finding)}."
        yield f"  Neighbouring curves correlate {self.dependence:.2f}, apart from that step."

    def _several_series(self) -> Iterator[str]:
        changed = [finding for finding in self.findings if finding.adjusted <= LEVEL]
        by = self.settings["by"]
        yield (
            f"The mean curve is found to change in {len(changed)} of {len(self.findings)} tested series ({by}), "
            f"with Holm's correction at {LEVEL:.0%}. The smallest corrected p is {self.pvalue:.3g}."
        )
        for finding in changed:
            yield f"{by} {finding.series.name}: {self._verdict(finding)}"
            yield from self._details(finding)
        for row in self.tests.dropna(subset="refused").itertuples():
            yield f"{by} {row.series} was not tested. {row.refused}"

    def _details(self, finding: Finding) -> Iterator[str]:
        time, channel = finding.peak
        curves = self.arrays.curves
        yield (
            f"  {finding.test.location:,} of the {len(finding.series.values):,} curves come before it. "
            f"{curves.channels[channel]} changes most at {curves.times[time]:.10g}, "
            f"from {finding.before[time, channel]:.4g} to {finding.after[time, channel]:.4g}."
        )
        if finding.at_edge:
            yield "  The test looks no nearer the end of the series than this, so the change may lie further out."

    def _reference_lines(self) -> Iterator[str]:
        if self.reference is None or self.reference_test is None:
            return
        curves = self.reference.curves
        yield (
            f"Reference: {curves.origin.name}, {len(self.reference.series[0].values):,} curves, whose neighbours "
            f"correlate {self.reference_test.lag_one:.2f}. {curves.account}"
        )
        if self.reference_test.pvalue <= LEVEL:
            yield f"The reference may itself change (p = {self.reference_test.pvalue:.3g}), which would cost power."


def _text(position: Any) -> str:
    return ", ".join(map(str, position)) if isinstance(position, tuple) else str(position)
