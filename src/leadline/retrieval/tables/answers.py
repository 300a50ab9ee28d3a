"""What the tables among a search's hits make of its question, set against what a reader made of the prose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from leadline.core.answers import Candidate
from leadline.core.records import Hit, Span, Table
from leadline.core.sources import path_words
from leadline.core.tables import rows
from leadline.core.text.editions import Edition, years
from leadline.core.text.periods import undated
from leadline.retrieval.corpus import Corpus, Sieve
from leadline.retrieval.selecting.labels import Labelled
from leadline.retrieval.tables.confidence import chance, doubts, is_on_topic
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.figures import figure
from leadline.retrieval.tables.grid import Grid, Spot, tables_in
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.prose import grids_in
from leadline.retrieval.tables.request import CHANGES, Request, read_request
from leadline.retrieval.tables.solution import WRITTEN_OUT, AbsentError, DoubtError, Solution
from leadline.retrieval.tables.solving import solve

LIKELY = 0.5
_SHOWN = 0.55
"""The signal `answer` of a table that has what is asked about, and does not settle the answer."""
_NEAR_MISS = 0.4
_HITS = 10
_SAMPLE_ROWS = 5
_RIVAL = 0.1
"""Another table's different answer casts doubt if its chance is within this of the best."""


@dataclass(frozen=True)
class Outcome:
    """With no `solution`, the `spots` are those that the question is about."""

    grid: Grid
    spots: Sequence[Spot]
    solution: Solution | None = None
    confidence: float = 0.0


def with_tables(
    query: str, hits: Sequence[Hit], read: Sequence[Candidate], corpus: Corpus, allowed: Sieve = list
) -> tuple[Sequence[Hit], list[Candidate]]:
    """The hits and the candidates, once tables have had their say. The chunks with an answer's cells come first."""
    request = read_request(query)
    kept = [each for each in read if each.kind == "span" and not _lacks_arithmetic(each, request, hits)]
    if shows("reason", request.question):
        return [_at_most(hit, _NEAR_MISS) if _is_all_figures(hit) else hit for hit in hits], kept
    if shows("explanation", request.question):
        return hits, kept
    prose = [hit.text for hit in hits[:_HITS] if hit.kind == "prose"]
    outcomes = [
        found
        for grid, context in grids(request, _of_the_version_asked(query, hits[:_HITS], corpus), corpus)
        if grid.rows and (found := _work_out(Operands(grid, request, context), prose))
        if not _is_withheld(found, hits, allowed)
    ]
    best = _likeliest(outcomes)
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
        for chunk in _marked(best)
    ]
    others = [_at_most(hit, signal) for hit in hits if all(hit.id != each.id for each in cited)]
    return [*cited, *others], [_candidate(best, best.solution, cited), *kept] if best.solution else []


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


def grids(request: Request, hits: Sequence[Hit], corpus: Corpus) -> Iterator[tuple[Grid, str]]:
    """The whole of each table that a hit is part of or introduces, in the order of the hits, with its context."""
    tables: dict[tuple[str, str, str], list[tuple[list[Hit], str]]] = {}
    seen = set[str]()
    for hit in hits:
        if hit.kind == "prose" and request.kinds and len(request.periods) > 1:
            yield from ((grid, _context(hit, "", corpus)) for grid in grids_in(hit))
        if not (hit.table or hit.text.endswith((":", "："))) or hit.start is None:
            continue
        if (document := (hit.collection, hit.source, hit.document_id)) not in tables:
            tables[document] = list(tables_in(corpus.chunks(*document) or [hit]))
        for chunks, caption in tables[document]:
            start, end = chunks[0].start or 0, chunks[-1].end or 0
            if start - len("\n\n") <= hit.start + len(hit.text) and hit.start < end and chunks[0].id not in seen:
                seen.add(chunks[0].id)
                yield Grid(chunks, caption), _context(chunks[0], caption, corpus)


def _context(hit: Hit, caption: str, corpus: Corpus) -> str:
    """The opening of one year's report may speak of the year before, which does not date its tables."""
    own, opening = " ".join((path_words(hit.source)[0], hit.title, *hit.headings, caption)), corpus.opening(hit)
    return f"{undated(opening) if years(own) else opening} {own}"


def _of_the_version_asked(question: str, hits: Sequence[Hit], corpus: Corpus) -> Sequence[Hit]:
    """Without the hits from other editions of a document whose version the question names."""
    versions = Edition.named_in(question).versions
    files = [Labelled(hit, corpus) for hit in hits]
    asked = [each for each in files if versions and each.edition.is_of(versions)]
    return [each.hit for each in files if each in asked or not any(map(each.is_edition_of, asked))]


def _likeliest(outcomes: Sequence[Outcome]) -> Outcome | None:
    """Of tables that fit about as well, those of the document that the search put first vote. Dissent is a doubt."""
    top = max((each.confidence for each in outcomes), default=0.0)
    near = [each for each in outcomes if each.confidence >= top - _RIVAL]
    if not top:
        return next(iter(near), None)
    own = [each for each in near if each.grid.chunks[0].source == near[0].grid.chunks[0].source]
    # The rows of a list may go on in another file, such as next month's, or that may be a copy. Neither sum is sure.
    differ = len({each.solution.text for each in near if each.solution}) > 1
    if own[0].grid.is_list and len(own[0].spots) > 1 and len(own) < len(near) and differ:
        return Outcome(own[0].grid, own[0].spots)
    said = [re.sub(r"\D", "", each.solution.text) or each.solution.text for each in own if each.solution]
    [(commonest, votes)] = Counter(said).most_common(1)
    best = own[said.index(commonest)]
    return replace(best, confidence=max(best.confidence * (1 + 2 * votes / len(said)) / 3, LIKELY))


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
