"""An evaluation as one SVG: recall by depth, quality against time, and each measure with its interval."""

import math
from collections.abc import Mapping
from itertools import cycle
from statistics import fmean
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from leather import Chart, Series, theme

from leadline.evaluation.metrics import NDCG, recall
from leadline.evaluation.results import LOWER_IS_BETTER, Evaluation, duration, heading
from leadline.flow.faults import printable

CHART_WIDTH, CHART_HEIGHT, HEADER, ROW = 480, 320, 70, 26
NAME_CHARS = 24
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7c67b8", "#52606d")
"""The first six are Okabe and Ito's, which colour-blind readers can tell apart."""
DASHES = ("none", "9 4", "none", "4 4")
"""A line that runs along the one before it leaves that one visible."""
FONT = "system-ui, sans-serif"

theme.background_color, theme.label_color, theme.legend_font_size = "white", "#52606d", 12
theme.title_font_family = theme.legend_font_family = theme.axis_title_font_family = theme.tick_font_family = FONT


class _Line(leather.Line):  # type: ignore[misc]
    def legend_to_svg(self, *_: Any) -> list[Any]:
        return []


class _Dots(leather.Dots):  # type: ignore[misc]
    legend_to_svg = _Line.legend_to_svg


def plot(evaluation: Evaluation) -> str:
    colours = dict(zip((system.name for system in evaluation.systems), cycle(COLOURS)))
    charts = [(_scores(evaluation, metric, colours), 110 + ROW * len(colours)) for metric in evaluation.metrics()]
    if NDCG in evaluation.metrics():
        charts[:0] = [(draw(evaluation, colours), CHART_HEIGHT) for draw in (_recall_by_depth, _quality_by_time)]
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img", "font-family": FONT})
    SubElement(root, "title").text = f"Evaluation on {printable(evaluation.dataset)}"
    SubElement(root, "rect", width="100%", height="100%", fill="white")
    SubElement(root, "text", {"x": "24", "y": "34", "font-size": "20"}).text = printable(evaluation.dataset)
    SubElement(root, "text", {"x": "24", "y": "56", "font-size": "13"}, fill=theme.label_color).text = (
        f"Questions: {len(evaluation.questions):,} · Documents: {evaluation.documents:,} · "
        "Scores in %, with 95% confidence intervals"
    )
    bottoms = [HEADER, HEADER]
    for chart, height in charts:
        column = bottoms.index(min(bottoms))
        place = f"translate({column * CHART_WIDTH} {bottoms[column]})"
        SubElement(root, "g", transform=place).append(chart.to_svg_group(CHART_WIDTH, height))
        bottoms[column] += height
    width, height = 2 * CHART_WIDTH, max(bottoms)
    root.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    return tostring(root, encoding="unicode") + "\n"


def _recall_by_depth(evaluation: Evaluation, colours: Mapping[str, str]) -> Chart:
    cutoffs = [int(name.partition("@")[2]) for name in evaluation.metrics() if name.startswith("recall@")]
    depths = range(1, max([10, *cutoffs]) + 1)
    cases = [case for case in evaluation.questions if NDCG in case.outcomes[evaluation.systems[0].name].scores]
    chart = Chart("Recall by depth")
    chart.add_x_axis(depths[:: math.ceil(len(depths) / 10)], name="documents read")
    for (name, colour), dashes in zip(colours.items(), cycle(DASHES)):
        curve = [(k, 100 * fmean(recall(c.outcomes[name].ranking, c.grades, k) for c in cases)) for k in depths]
        chart.add_line(curve, name=_short(name), stroke_color=colour, stroke_dasharray=dashes)
    chart.add_y_scale(0, 100)
    return chart


def _quality_by_time(evaluation: Evaluation, colours: Mapping[str, str]) -> Chart:
    times = [math.log10(max(system.latency_ms.median, 0.1)) for system in evaluation.systems]
    powers = range(math.floor(min(times) - 0.05), math.ceil(max(times) + 0.05) + 1)
    chart = Chart(f"{heading(NDCG)} against time")
    chart.add_x_scale(powers[0], powers[-1])
    chart.add_x_axis(powers, lambda power, *_: duration(10.0**power), "median time for a question")
    for system, time in zip(evaluation.systems, times, strict=True):
        score, colour = system.metrics[NDCG], colours[system.name]
        chart.add_series(Series([(time, 100 * score.low), (time, 100 * score.high)]), _Line(colour))
        name = f"{_short(system.name)}, {duration(system.latency_ms.median)}"
        name += f", model calls: {round(system.llm_calls, 2):g}" if system.llm_calls else ""
        chart.add_dots([(time, 100 * score.mean)], name=name, fill_color=colour, radius=5)
    return chart


def _scores(evaluation: Evaluation, metric: str, colours: Mapping[str, str]) -> Chart:
    """A row for each system that has the measure, with the first at the top."""
    systems = [system for system in reversed(evaluation.systems) if metric in system.metrics]
    labels = [f"{_short(system.name)} {100 * system.metrics[metric].mean:.1f}" for system in systems]
    chart = Chart(heading(metric) + " (lower is better)" * (metric in LOWER_IS_BETTER))
    chart.add_x_scale(0, 100)
    chart.add_y_scale(0, len(systems) + 1)
    chart.add_y_axis(range(1, len(systems) + 1), lambda row, *_: labels[row - 1])
    for row, system in enumerate(systems, 1):
        score, colour = system.metrics[metric], colours[system.name]
        chart.add_series(Series([(100 * score.low, row), (100 * score.high, row)]), _Line(colour))
        chart.add_series(Series([(100 * score.mean, row)]), _Dots(colour, 5))
    return chart


def _short(name: str) -> str:
    """Shortened in the middle, since the names of variants tend to differ at their ends."""
    half = NAME_CHARS // 2
    return printable(name if len(name) <= NAME_CHARS else f"{name[:half]}…{name[-half:]}")
