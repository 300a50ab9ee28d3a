"""What the tables among a search's hits make of its question, set against what a reader made of the prose."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from leadline.core.answers import Candidate
from leadline.core.records import Hit, Span, Table
from leadline.core.tables import rows
from leadline.retrieval.corpus import Corpus, Sieve
from leadline.retrieval.tables.choosing import LIKELY, Outcome, likeliest
from leadline.retrieval.tables.confidence import chance, doubts, is_explained, is_for_another, is_on_topic
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.figures import figure
from leadline.retrieval.tables.finding import grids, of_the_edition_asked, unfound_grids
from leadline.retrieval.tables.grid import Spot
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.request import CHANGES, Request, read_request
from leadline.retrieval.tables.solution import WRITTEN_OUT, AbsentError, DoubtError, Solution
from leadline.retrieval.tables.solving import solve

_SHOWN = 0.55
"""The signal `answer` of a table that has what is asked about, and does not settle the answer."""
_NEAR_MISS = 0.4
_CLOSE_FIT = 0.75
_HITS = 10
_SAMPLE_ROWS = 5


def with_tables(
    query: str,
    hits: Sequence[Hit],
    read: Sequence[Candidate],
    corpus: Corpus,
    allowed: Sieve = list,
    *,
    only_these: bool = False,
) -> tuple[Sequence[Hit], list[Candidate]]:
    """The hits and the candidates, once tables have had their say. The chunks with an answer's cells come first.

    Unless it must keep to `only_these` hits' tables, it also looks at the others in the first one's document.
    """
    request = read_request(query)
    kept = [each for each in read if each.kind == "span" and not _lacks_arithmetic(each, request, hits)]
    if shows("reason", request.question):
        return [_at_most(hit, _NEAR_MISS) if _is_all_figures(hit) else hit for hit in hits], kept
    if shows("explanation", request.question):
        return hits, kept
    prose = [hit.text for hit in hits[:_HITS] if hit.kind == "prose"]
    asked = of_the_edition_asked(request, hits[:_HITS], corpus)
    found = [Operands(grid, request, context) for grid, context in grids(request, asked, corpus)]
    for_others = list(filter(is_for_another, found))
    outcomes = [each for operands in found if operands not in for_others and (each := _work_out(operands, prose))]
    misses = {chunk.id for each in for_others for chunk in each.grid.chunks}
    if not found:  # Another edition's table is worth showing only beside that of the one asked for.
        misses = {hit.id for hit in hits[:_HITS] if hit.table and hit not in asked}
    hits = [_at_most(hit, _NEAR_MISS) if hit.id in misses else hit for hit in hits]
    rival = max((each.confidence for each in outcomes), default=0.0)
    # With no period to go by, a row of the right name is too little to answer from a table that nothing else chose.
    if asked and not only_these and (request.periods or request.is_latest or rival):
        unfound = unfound_grids(request, asked[0], [each.grid for each in found], corpus)
        outcomes += _fitting_closely((Operands(grid, request, context) for grid, context in unfound), prose, rival)
    best = likeliest([each for each in outcomes if not _is_withheld(each, hits, allowed)], request)
    stated = max((each.confidence for each in kept), default=0.0)
    if not best or stated > (best.confidence if best.solution else LIKELY):
        return hits, kept
    signal = max(best.confidence, _SHOWN)
    known = {hit.id: hit for hit in hits}
    cited = [
        known.get(chunk.id, chunk).replace(
            table=chunk.table,
            spans=chunk.spans,
            signals=known.get(chunk.id, chunk).signals | {"answer": signal},
            score=hits[0].score,
        )
        for each in (best, *best.rivals)
        for chunk in _marked(each)
    ]
    others = [_at_most(hit, signal) for hit in hits if all(hit.id != each.id for each in cited)]
    return [*cited, *others], [_candidate(best, best.solution, cited), *kept] if best.solution else []


def _fitting_closely(tables: Iterable[Operands], prose: Sequence[str], rival: float) -> Iterator[Outcome]:
    """A table that the search did not find must have all of the question, or fit no worse than one that it did."""
    for operands in tables:
        if is_for_another(operands) or not (outcome := _work_out(operands, prose)):
            continue
        least = _CLOSE_FIT if is_explained(operands) else max(rival or 1.0, _CLOSE_FIT)
        if outcome.confidence >= least and not outcome.is_a_movement:
            yield replace(outcome, was_found=False)


def _work_out(operands: Operands, prose: Sequence[str]) -> Outcome | None:
    """None if the table is not about the question."""
    try:
        solution = solve(operands)
    except AbsentError:
        return None
    except DoubtError:
        return Outcome(operands.grid, operands.whole.spots) if is_on_topic(operands) else None
    found = doubts(operands, solution, prose)
    if found and (confidence := chance(found)) >= LIKELY:
        return Outcome(operands.grid, solution.spots, solution, confidence)
    return None


def _is_withheld(outcome: Outcome, hits: Sequence[Hit], allowed: Sieve) -> bool:
    """Whether it rests on rows that the flow keeps back. A sum without them would be wrong, so there is none."""
    found = {hit.id for hit in hits}
    others = {spot.row.chunk.id: spot.row.chunk for spot in outcome.spots if spot.row.chunk.id not in found}
    return len(allowed(list(others.values()))) < len(others)


def _marked(outcome: Outcome) -> list[Hit]:
    """The chunks to cite, with the cells as their spans. Of many rows, the first few stand for all."""
    used = list(dict.fromkeys(spot.row for spot in outcome.spots))
    shown = set(used if len(used) <= WRITTEN_OUT else used[:_SAMPLE_ROWS])
    spots = defaultdict[str, list[Spot]](list)
    for spot in outcome.spots:
        if spot.row in shown:
            spots[spot.row.chunk.id].append(spot)
    return [_with_cells(own, outcome) for own in spots.values()]


def _with_cells(spots: Sequence[Spot], outcome: Outcome) -> Hit:
    """The chunk that holds some cells, with its columns named as the whole grid names them."""
    chunk, score = spots[0].row.chunk, outcome.confidence or _SHOWN
    runs = {(spot.cell,) if outcome.solution else spot.row.cells for spot in spots}
    spans = sorted((Span(cells[0].start, cells[-1].end, score) for cells in runs), key=lambda span: span.start)
    table, headers = chunk.table or Table(), {row.cells for row in outcome.grid.headers}
    named = Table(
        columns=tuple(column.name for column in spots[0].row.columns),
        header=(*table.header, *(row for row in table.rows if row in headers)),
        rows=tuple(row for row in table.rows if row not in headers),
    )
    return chunk.replace(table=named if chunk.kind == "table" else None, spans=tuple(spans))


def _candidate(outcome: Outcome, solution: Solution, cited: Sequence[Hit]) -> Candidate:
    return Candidate(
        text=solution.text,
        kind="computed" if solution.working else "cell",
        confidence=round(outcome.confidence, 3),
        hit=cited[0].id,
        start=cited[0].spans[0].start,
        end=cited[0].spans[-1].end,
        working=solution.working,
        others=tuple(hit.id for hit in cited[1:]),
        rows=len({spot.row for spot in solution.spots}),
    )


def _at_most(hit: Hit, signal: float) -> Hit:
    return hit.replace(signals=hit.signals | {"answer": signal}) if hit.signals.get("answer", 0) > signal else hit


def _is_all_figures(hit: Hit) -> bool:
    """Whether it is a table with no words beside the names of its rows."""
    texts = [value.text for row in rows(hit) for value in row.values[1:]] if hit.table else []
    return bool(texts) and all(figure(text) or len(text) <= len("n/a") for text in texts)


def _lacks_arithmetic(span: Candidate, request: Request, hits: Sequence[Hit]) -> bool:
    """Whether it is a mere figure, where the question wants one worked out and the text does not say that it was."""
    kinds = request.kinds & {*CHANGES, "average", "median", "ratio", "sum"}
    if not kinds or not re.search(r"\d", span.text):
        return False
    hit = next(hit for hit in hits if hit.id == span.hit)
    start, end = (at - (hit.start or 0) for at in (span.start, span.end))
    before = re.split(r"[.;] |[。；]", hit.text[:start])[-1]
    after = re.split(r"[.;] |[。；]", hit.text[end:])[0]
    if kinds & CHANGES:
        stated = cue("by_how_much").search(f"{before}\0{after}") or shows("change", span.text)
        return not stated or ("growth" in kinds and not re.search("%|per ?cent|百分", span.text + after[:9]))
    return not shows("stated_result", f"{before} {span.text} {after}")
