"""A chart as SVG. The layout is worked out in inches, since a layout engine would take most of the report's time."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from gazeproof.report.chart import Chart, Mark, Panel
from gazeproof.report.markup import svg_bytes
from gazeproof.report.style import BLUE, COLOURS, GREY, INK, PALE, styled_figure, wrapped

WIDTH, GAP, CHARACTER, LINE, DODGE = 10.0, 0.3, 0.073, 0.2, 0.075
LONGEST_LABEL = 46
TALL = 5.0
TOLERANCE, MISSED, HEADING, STRESS = "#D5EBDF", "#B00020", "#EFEFED", "#FBE9C8"
PUBLISHED_STYLE: dict[str, Any] = {"marker": "|", "markersize": 11, "markeredgewidth": 1.1, "color": INK, "ls": ""}
MISSED_STYLE: dict[str, Any] = {"marker": "o", "markersize": 11, "markerfacecolor": "none", "color": MISSED, "ls": ""}
REFERENCE_STYLE: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": (0, (3, 2))}

Span = tuple[float, float]


@dataclass(frozen=True)
class _Layout:
    """Distances down from the top of the panels."""

    rows: dict[str, Span]
    headings: list[tuple[float, str, bool]]
    height: float


def _lay_out(chart: Chart) -> _Layout:
    crowd: dict[str, int] = defaultdict(int)
    for panel in chart.panels:
        for row, marks in _by_row(panel).items():
            crowd[row] = max(crowd[row], len(marks))
    roomy = 0.07 * (len(chart.rows) <= 20)
    rows, headings, depth = {}, [], 0.0
    for (heading, stress), group in itertools.groupby(chart.rows, lambda row: (row.heading, row.stress)):
        if heading:
            headings.append((depth, heading, stress))
            depth += LINE
        for row in group:
            rows[row.key] = (depth, depth := depth + LINE + roomy + DODGE * (crowd[row.key] - 1))
    return _Layout(rows, headings, depth)


def _by_row(panel: Panel) -> dict[str, list[Mark]]:
    marks = defaultdict(list)
    for mark in panel.marks:
        marks[mark.row].append(mark)
    return marks


def _series_styles(roles: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Shape repeats colour, for print. The first candidate is always a blue dot, and an oracle is hollow."""
    others = itertools.cycle(zip(COLOURS[1:], "s^vPX", strict=True))
    oracles = itertools.cycle("Dso")
    first = next((name for name, role in roles.items() if role == "candidate"), None)
    styles = {}
    for name, role in roles.items():
        colour, marker = (INK, next(oracles)) if role == "oracle" else (BLUE, "o") if name == first else next(others)
        face, size = ("white", 4) if role == "oracle" else (colour, 4.8)
        styles[name] = {"color": colour, "marker": marker, "markerfacecolor": face, "markersize": size, "ls": ""}
    return styles


def _limits(panel: Panel, rows: dict[str, Span]) -> Span:
    numbers = [n for m in panel.marks for n in (m.estimate, m.lower, m.upper, m.published, *m.sources) if n is not None]
    numbers += [limit for row in rows for limit in panel.tolerances.get(row, ())]
    numbers += [*panel.references.values(), *([0, 1] if panel.whole_scale else [])]
    if panel.logarithmic:
        numbers = [math.log(number) for number in numbers if number > 0]
    numbers = [number for number in numbers if math.isfinite(number)] or [0]
    low, high = min(numbers), max(numbers)
    margin = 0.05 * (high - low) or 0.05 * abs(high) or 0.05
    return (math.exp(low - margin), math.exp(high + margin)) if panel.logarithmic else (low - margin, high + margin)


def _boxes(boxes: list[tuple[Span, Span]], colours: str | list[str]) -> PolyCollection:
    corners = [[(left, top), (right, top), (right, bottom), (left, bottom)] for (left, right), (top, bottom) in boxes]
    return PolyCollection(corners, facecolors=colours, linewidths=0, zorder=0)


def _draw_scale(axes: Axes, panel: Panel, layout: _Layout, width: float) -> None:
    left, right = _limits(panel, layout.rows)
    if panel.logarithmic and right > 4 * left:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if right < 40 * left else (1,)))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(max(3, round(width / 0.55)), steps=[1, 2, 2.5, 5, 10]))
    scale, unit = (100, "%") if panel.percent else (1, "")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{scale * x:z.6g}{unit}".replace("-", "−")))
    axes.set(xlim=(left, right), ylim=(layout.height, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.tick_params(labelsize=8.5, labeltop=layout.height > TALL, length=2, pad=2, color=GREY)
    axes.grid(axis="x", color=PALE, linewidth=0.5)
    axes.set_axisbelow(True)
    spans = layout.rows.items()
    allowed = [(np.clip(panel.tolerances[row], left, right), span) for row, span in spans if row in panel.tolerances]
    axes.add_collection(_boxes([((low, high), span) for (low, high), span in allowed], TOLERANCE), autolim=False)
    lines = [[(panel.references[row], y) for y in span] for row, span in spans if row in panel.references]
    axes.add_collection(LineCollection(lines, **REFERENCE_STYLE), autolim=False)


def _draw_marks(axes: Axes, panel: Panel, layout: _Layout, styles: dict[str, dict[str, Any]]) -> None:
    placed = [
        (mark, sum(layout.rows[row]) / 2 + DODGE * (index - (len(marks) - 1) / 2))
        for row, marks in _by_row(panel).items()
        for index, mark in enumerate(marks)
    ]

    def plot(points: list[tuple[float, float]], style: dict[str, Any]) -> None:
        if points:
            axes.plot(*zip(*points, strict=True), **style)

    for series, style in styles.items():
        own = [(mark, y) for mark, y in placed if mark.series == series]
        sources = [(x, y + 0.16 * (i / len(m.sources) - 0.5)) for m, y in own for i, x in enumerate(m.sources)]
        plot(sources, {"color": style["color"], "marker": "o", "ms": 2.5, "mew": 0, "alpha": 0.35, "ls": ""})
        ends = [(x, y) for mark, y in own for x in (mark.lower, mark.upper, math.nan)]
        plot(ends, {"color": style["color"], "linewidth": 1.2, "solid_capstyle": "butt"})
        plot([(mark.estimate, y) for mark, y in own], style | {"zorder": 3})
    plot([(mark.published, y) for mark, y in placed if mark.published is not None], PUBLISHED_STYLE)
    plot([(mark.estimate, y) for mark, y in placed if mark.missed], MISSED_STYLE)


def _one_line(text: str, width: int) -> str:
    text = wrapped(text, 10 * width).replace("\n", " ")
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-(width // 2 - 1) :]}"


def _draw_rows(axes: Axes, chart: Chart, layout: _Layout, margin: float) -> None:
    axes.set(xlim=(0, WIDTH), ylim=(layout.height, 0))
    axes.set_axis_off()
    rules = [[(0, bottom), (WIDTH, bottom)] for _, bottom in list(layout.rows.values())[:-1]]
    axes.add_collection(LineCollection(rules, colors=PALE, linewidths=0.5), autolim=False)
    bars = [((0.0, WIDTH), (top, top + LINE)) for top, _, _ in layout.headings]
    axes.add_collection(_boxes(bars, [STRESS if stress else HEADING for *_, stress in layout.headings]), autolim=False)
    for top, heading, _ in layout.headings:
        axes.text(0.05, top + LINE / 2, _one_line(heading, 130), va="center_baseline", size=8.5, weight="bold")
    for row in chart.rows:
        label = _one_line(row.label, LONGEST_LABEL)
        axes.text(margin - 0.12, sum(layout.rows[row.key]) / 2, label, ha="right", va="center_baseline", size=9)


def _legend(chart: Chart, styles: dict[str, dict[str, Any]]) -> dict[str, Artist]:
    marks = chart.marks
    drawn = set() if chart.series_in_rows else {mark.series for mark in marks}
    entries: dict[str, Artist] = {
        _one_line(name, 40): Line2D([], [], **style) for name, style in styles.items() if name in drawn
    }
    if any(panel.tolerances for panel in chart.panels):
        entries["tolerance of the claim"] = Patch(color=TOLERANCE)
    if any(mark.missed for mark in marks):
        entries["claim missed"] = Line2D([], [], **MISSED_STYLE)
    if any(mark.published is not None for mark in marks):
        entries["in the article"] = Line2D([], [], **PUBLISHED_STYLE)
    return entries


def _add_axes(figure: Figure, left: float, width: float, height: float) -> Axes:
    figure_height = figure.get_figheight()
    return figure.add_axes((left / WIDTH, 0.3 / figure_height, width / WIDTH, height / figure_height))


def draw_chart(chart: Chart) -> bytes:
    layout, styles = _lay_out(chart), _series_styles(chart.roles)
    margin = 0.3 + CHARACTER * min(max(len(row.label) for row in chart.rows), LONGEST_LABEL)
    width = (WIDTH - margin) / len(chart.panels) - GAP
    titles = [wrapped(panel.title, int(width / CHARACTER)) for panel in chart.panels]
    legend = _legend(chart, styles)
    sizes = [0.5 + CHARACTER * len(label) for label in legend]
    columns = max(1, len(legend) if sum(sizes) < WIDTH else int(WIDTH / max(sizes)))
    title_base = 0.3 + layout.height + (0.26 if layout.height > TALL else 0.07)
    height = (
        title_base + 0.17 * max(title.count("\n") + 1 for title in titles) + 0.22 * -(-len(legend) // columns) + 0.15
    )
    with styled_figure(WIDTH, height) as figure:
        figure.set_layout_engine(None)
        for index, (panel, title) in enumerate(zip(chart.panels, titles, strict=True)):
            left = margin + index * (width + GAP)
            axes = _add_axes(figure, left, width, layout.height)
            _draw_scale(axes, panel, layout, width)
            _draw_marks(axes, panel, layout, styles)
            figure.text(left / WIDTH, title_base / height, title, size=9.5, va="bottom")
        _draw_rows(_add_axes(figure, 0, WIDTH, layout.height), chart, layout, margin)
        if legend:
            spacing = {"columnspacing": 1.2, "handlelength": 1.4, "handletextpad": 0.4, "borderaxespad": 0.1}
            figure.legend(list(legend.values()), list(legend), loc="upper left", ncols=columns, **spacing)
        return svg_bytes(figure)
