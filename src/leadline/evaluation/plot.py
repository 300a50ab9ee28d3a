"""An evaluation as one SVG: recall by depth, quality against time, and each measure with its interval."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from statistics import fmean
from unicodedata import east_asian_width

from leadline.evaluation.answers import OPENING_WORDS
from leadline.evaluation.metrics import NDCG, recall
from leadline.evaluation.results import ANSWERED, NO_EVIDENCE, Evaluation, duration, heading

WIDTH, MARGIN, GAP = 960, 32, 36
CHART_HEIGHT, BAR_PITCH, COLUMNS = 230, 24, 3
INK, MUTED, GRID = "#1f2933", "#616e7c", "#e4e7eb"
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7c67b8", "#52606d")
"""The first six are Okabe and Ito's, which colour-blind readers can tell apart."""
DASHES = ("none", "9 4", "none", "4 4")
"""A line that runs along the one before it leaves that one visible."""
FONT = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
_NOT_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_NOTES = {ANSWERED: f"in the first {OPENING_WORDS} words", NO_EVIDENCE: "lower is better"}

Scale = Callable[[float], float]


def plot(evaluation: Evaluation) -> str:
    colours = {system.name: COLOURS[at % len(COLOURS)] for at, system in enumerate(evaluation.systems)}
    facts = f"Questions: {len(evaluation.questions):,} · Documents: {evaluation.documents:,}"
    parts = [
        _text(MARGIN, 44, _cut(evaluation.dataset, 70), size=20, weight=600),
        _text(MARGIN, 66, f"{facts} · Scores in %, with 95% confidence intervals", fill=MUTED),
    ]
    x, y = float(MARGIN), 98.0
    for system in evaluation.systems:
        name, cost = _cut(system.name, 40), duration(system.latency_ms.median)
        cost += f", model calls: {round(system.llm_calls, 2):g}" if system.llm_calls else ""
        width = 7.5 * _columns(name) + 7 * len(cost) + 52
        if x + width > WIDTH:
            x, y = MARGIN, y + 22
        label = _safe(name) + _tag("tspan", cost, dx=7, font_size=12, fill=MUTED)
        parts += [_dot(x + 6, y - 4, colours[system.name]), _tag("text", label, x=x + 18, y=y, font_size=13, fill=INK)]
        x += width
    y += 42

    if NDCG in evaluation.metrics():
        half = (WIDTH - 2 * MARGIN - GAP) / 2
        parts += _recall_by_depth(evaluation, colours, MARGIN, y, half)
        parts += _quality_by_time(evaluation, colours, MARGIN + half + GAP, y, half)
        y += CHART_HEIGHT + 104

    third, bottoms = (WIDTH - 2 * MARGIN - (COLUMNS - 1) * GAP) / COLUMNS, [y] * COLUMNS
    for metric in evaluation.metrics():
        column = bottoms.index(min(bottoms))
        parts += _bars(evaluation, metric, colours, MARGIN + column * (third + GAP), bottoms[column], third)
        bottoms[column] += 52 + BAR_PITCH * sum(metric in system.metrics for system in evaluation.systems)

    height = round(max(bottoms) - 16)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="{FONT}">',
            f"<title>Evaluation on {_safe(evaluation.dataset)}</title>",
            _tag("rect", width=WIDTH, height=height, fill="white"),
            *parts,
            "</svg>\n",
        ]
    )


def _recall_by_depth(
    evaluation: Evaluation, colours: dict[str, str], x: float, y: float, width: float
) -> Iterator[str]:
    cutoffs = [int(name.partition("@")[2]) for name in evaluation.metrics() if name.startswith("recall@")]
    deepest = max([10, *cutoffs])
    cases = [case for case in evaluation.questions if NDCG in case.outcomes[evaluation.systems[0].name].scores]
    curves = {
        name: [fmean(recall(c.outcomes[name].ranking, c.grades, k) for c in cases) for k in range(1, deepest + 1)]
        for name in colours
    }
    across = _scale(1, deepest, x + 44, x + width - 12)
    ticks = [(across(k), str(k)) for k in range(1, deepest + 1) if k == 1 or k % math.ceil(deepest / 10) == 0]
    up, frame = _frame(x, y, width, [value for curve in curves.values() for value in curve], ticks)
    yield from (_title(x, y, "Recall by depth"), *frame, _caption(x, y, width, "documents read"))
    for at, (name, curve) in enumerate(curves.items()):
        points = [(across(k), up(value)) for k, value in enumerate(curve, 1)]
        path = " ".join(f"{left:.1f},{top:.1f}" for left, top in points)
        dashes = DASHES[at % len(DASHES)]
        yield _tag("polyline", points=path, fill="none", stroke=colours[name], stroke_width=2, stroke_dasharray=dashes)
        yield from (_dot(*points[k - 1], colours[name], 4) for k in cutoffs)


def _quality_by_time(
    evaluation: Evaluation, colours: dict[str, str], x: float, y: float, width: float
) -> Iterator[str]:
    systems = evaluation.systems
    times = [math.log10(max(system.latency_ms.median, 0.1)) for system in systems]
    first, last = math.floor(min(times) - 0.05), math.ceil(max(times) + 0.05)
    across = _scale(first, last, x + 44, x + width - 16)
    ticks = [(across(n), f"{10.0**n:g} ms" if n < 3 else f"{10 ** (n - 3):,} s") for n in range(first, last + 1)]
    ends = [end for system in systems for end in (system.metrics[NDCG].low, system.metrics[NDCG].high)]
    up, frame = _frame(x, y, width, ends, ticks)
    yield from (_title(x, y, f"{heading(NDCG)} against time"), *frame)
    yield _caption(x, y, width, "median time for a question")
    for system, time in zip(systems, times, strict=True):
        score, left, colour = system.metrics[NDCG], across(time), colours[system.name]
        yield _line(left, up(score.low), left, up(score.high), colour, 2)
        yield _dot(left, up(score.mean), colour)


def _bars(
    evaluation: Evaluation, metric: str, colours: dict[str, str], x: float, y: float, width: float
) -> Iterator[str]:
    yield _title(x, y, heading(metric))
    if metric in _NOTES:
        yield _text(x + width, y, _NOTES[metric], size=11, fill=MUTED, text_anchor="end")
    longest = min(max(map(_columns, colours)), 16)
    across = _scale(0, 1, x + 7.2 * longest + 10, x + width - 48)
    for at, system in enumerate(each for each in evaluation.systems if metric in each.metrics):
        score, middle = system.metrics[metric], y + 22 + at * BAR_PITCH
        yield _text(x, middle + 4, _cut(system.name, longest), fill=MUTED)
        yield _line(across(0), middle, across(1), middle, "#f0f2f4", 14)
        yield _line(across(0), middle, across(score.mean), middle, colours[system.name], 14)
        yield _line(across(score.low), middle, across(score.high), middle, INK, 1.2)
        yield from (
            _line(across(end), middle - 4, across(end), middle + 4, INK, 1.2) for end in (score.low, score.high)
        )
        yield _text(x + width, middle + 4, f"{100 * score.mean:.1f}", weight=600, text_anchor="end")


def _frame(
    x: float, y: float, width: float, values: Sequence[float], ticks: Sequence[tuple[float, str]]
) -> tuple[Scale, list[str]]:
    """The vertical scale that holds these values, and the grid with both axes' labels."""
    step = 20 if max(values) - min(values) > 0.5 else 10 if max(values) - min(values) > 0.2 else 5
    least = min(math.floor(100 * min(values) / step) * step, 100 - step)
    most = max(math.ceil(round(100 * max(values), 6) / step) * step, least + step)
    bottom = y + 20 + CHART_HEIGHT
    up = _scale(least / 100, most / 100, bottom, y + 20)
    parts = []
    for percent in range(least, most + 1, step):
        parts.append(_line(x + 32, up(percent / 100), x + width, up(percent / 100), GRID, 1))
        parts.append(_text(x + 24, up(percent / 100) + 4, str(percent), size=11, fill=MUTED, text_anchor="end"))
    for left, label in ticks:
        parts.append(_line(left, bottom, left, bottom + 4, MUTED, 1))
        parts.append(_text(left, bottom + 18, label, size=11, fill=MUTED, text_anchor="middle"))
    return up, parts


def _scale(least: float, most: float, start: float, end: float) -> Scale:
    return lambda value: start + (value - least) / (most - least) * (end - start)


def _title(x: float, y: float, text: str) -> str:
    return _text(x, y, text, size=14, weight=600)


def _caption(x: float, y: float, width: float, text: str) -> str:
    return _text(x + 16 + width / 2, y + CHART_HEIGHT + 56, text, fill=MUTED, text_anchor="middle")


def _text(x: float, y: float, text: str, size: int = 12, weight: int = 400, fill: str = INK, **more: object) -> str:
    return _tag("text", _safe(text), x=x, y=y, font_size=size, font_weight=weight, fill=fill, **more)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float) -> str:
    return _tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)


def _dot(x: float, y: float, colour: str, radius: int = 6) -> str:
    return _tag("circle", cx=x, cy=y, r=radius, fill=colour, stroke="white", stroke_width=1.5)


def _tag(name: str, content: str = "", /, **attributes: object) -> str:
    values = {key.replace("_", "-"): round(v, 1) if isinstance(v, float) else v for key, v in attributes.items()}
    written = " ".join(f'{key}="{value}"' for key, value in values.items())
    return f"<{name} {written}>{content}</{name}>"


def _safe(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _cut(text: str, columns: int) -> str:
    """Shortened in the middle, since the names of variants tend to differ at their ends."""
    kept, shown = columns, text
    while _columns(shown) > columns:
        kept -= 1
        shown = f"{text[: kept // 2]}…{text[-(kept - kept // 2) :]}"
    return shown
