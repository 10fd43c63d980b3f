"""Figures for the studies that qualify gazeproof's own methods."""

from collections.abc import Iterator

from gazeproof.report.chart import Chart
from gazeproof.report.markup import Table
from gazeproof.report.study_view import StudyView, quantity


def bands(study: StudyView) -> Iterator[Chart | Table]:
    own, published = study.methods("candidate"), study.methods("comparator")
    widths = {claim.measure: claim for claim in study.claims("ratio").values()}
    yield study.chart(
        "coverage",
        "Whole-band coverage and width in every cell",
        "Each coverage interval must lie wholly in the shaded tolerance. Width is relative to least squares with the "
        "true covariance, where that oracle is defined.",
        [
            *(study.panel(f"Coverage at {p}%", f"covered_{p}", methods=own, reference=p / 100) for p in (90, 95)),
            *(study.relative_panel(f"{name} over the oracle's", claim, methods=own) for name, claim in widths.items()),
        ],
    )
    shared = [cell for cell in study.cells() if cell.blocks.keys() & published]
    yield study.chart(
        "comparators",
        "Beside the published methods, on the same sources",
        "All at a nominal 90%. A narrow band is no merit where it does not cover.",
        [
            study.panel("Coverage at 90%", "covered_90", cells=shared, reference=0.9, whole_scale=True),
        ],
    )


def selection(study: StudyView) -> Iterator[Chart | Table]:
    own = study.methods("candidate")
    spreads = {quantity(claim): claim for claim in study.claims("spread").values()}
    yield study.chart(
        "coverage",
        "Coverage of δ and of the adjusted slope",
        "Each coverage interval must lie wholly in the shaded tolerance. R85's methods give no interval to judge.",
        [
            study.panel("Coverage of δ", "delta_covered", methods=own),
            study.panel("Coverage of the slope band", "band_covered", methods=own),
            *(study.relative_panel("Width over what the spread implies", c, methods=own) for c in spreads.values()),
        ],
    )
    yield study.chart(
        "bias",
        "Bias of δ, beside R85's methods on the same sources",
        "The estimate must lie in the shaded tolerance.",
        [study.panel("Fitted minus true δ", "delta_error", reference=0)],
    )
