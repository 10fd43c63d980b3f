"""Figures for the studies that qualify gazeproof's own methods."""

from collections.abc import Iterator
from dataclasses import replace

from gazeproof.report.chart import Exhibit
from gazeproof.report.generic_figures import UNRESOLVED, describe_quantity
from gazeproof.report.study_view import StudyView, quantity


def bands(study: StudyView) -> Iterator[Exhibit]:
    own, published = study.methods("candidate"), study.methods("comparator")
    width = study.panel("Mean width at 90%, in the law's own units", "width_90", methods=own)
    yield study.chart(
        "coverage",
        "Whole-band coverage and width in every cell",
        "Each coverage interval must lie wholly in the shaded tolerance, and the dashed lines are the nominal levels. "
        + UNRESOLVED,
        [
            *(study.panel(f"Coverage at {p}%", f"covered_{p}", methods=own, reference=p / 100) for p in (90, 95)),
            replace(width, scale="log"),
        ],
    )
    shared = [cell for cell in study.cells() if cell.blocks.keys() & published]
    yield study.chart(
        "comparators",
        "Coverage and width beside the published methods, on the same sources",
        "These are the cells to which the published methods apply. A narrow band is no merit where it does not cover.",
        [
            study.panel("Coverage at 90%", "covered_90", cells=shared, reference=0.9, whole_scale=True),
            *(study.ratio_panel(f"Mean width over {name}'s", "width_90", over=name, cells=shared) for name in own[:1]),
        ],
    )
    widths = {quantity(claim): claim for claim in study.claims("ratio").values()}.values()
    yield study.chart(
        "width",
        "Width against the oracle",
        "The estimate must lie in the shaded tolerance. The oracle is least squares with the true covariance, so a "
        "method that weights its units can be narrower.",
        [study.relative_panel(describe_quantity(claim), claim, methods=own) for claim in widths],
    )


def changepoint(study: StudyView) -> Iterator[Exhibit]:
    yield from ()


def selection(study: StudyView) -> Iterator[Exhibit]:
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
