"""Putting each question to each system, and scoring what comes back. No system sees a label.

A question on which a system fails scores 0, and the exit code is 1. Times leave out the first question, which loads the
models. The runs that `eval --ask` makes are not saved.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from leadline.core.errors import LeadlineError, ModelRefusedError, UsageError
from leadline.core.records import Document
from leadline.evaluation.answers import agrees, exact_match, f1, holds_answer, is_yes_or_no, opening
from leadline.evaluation.dataset import Dataset, Question, some
from leadline.evaluation.metrics import NDCG, Grades, measure
from leadline.evaluation.names import Names
from leadline.evaluation.results import (
    ANSWERED,
    EXACT,
    F1,
    NO_EVIDENCE,
    RIGHTLY_REFUSED,
    WRONG,
    Case,
    Evaluation,
    Outcome,
    UnknownLabel,
    compare,
    summarise,
)
from leadline.evaluation.systems import Response, System

CUTOFFS = (2, 5, 10)
HITS = 30
_FAILURES_AT_THE_START = 3
"""A system that fails this many questions before it has answered one is broken, and the evaluation ends."""
_MOST_WARNINGS = 3


def evaluate(
    dataset: Dataset,
    systems: Mapping[str, System],
    documents: Iterable[Document],
    *,
    cutoffs: Iterable[int] = CUTOFFS,
    hits: int = HITS,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Evaluation:
    """Score the systems on the documents behind their first `hits` hits. Labels are looked up in `documents`.

    The systems take turns, so that a busy spell slows them alike, and Ctrl-C leaves a fair comparison of the
    questions that all have finished.
    """
    cutoffs = sorted(set(cutoffs))
    if not systems or not all(1 <= k <= hits for k in cutoffs):
        raise UsageError(f"An evaluation needs a system, and each k must be from 1 to the number of hits ({hits}).")
    names = Names(documents, dataset.folder)
    grades, unknown, warnings = judgements(dataset.questions, names)
    writes = any(system.writes for system in systems.values())
    asked = {id_ for id_, graded in grades.items() if writes or any(grade > 0 for grade in graded.values())}
    questions = [each for each in dataset.questions if each.id in asked]
    if not questions:
        raise UsageError(
            "These questions have no relevant documents. Give them a `document` column, or score their answers and "
            "refusals with --ask."
        )
    if unscored := [each.id for each in dataset.questions if each.id not in asked]:
        warnings.append(f"Questions with no relevant document need --ask: {some(unscored)}.")

    cases: list[Case] = []
    try:
        for each in questions:
            progress(len(cases), len(questions))
            outcomes = {
                name: _attempt(system, each, grades[each.id], names, hits, cutoffs) for name, system in systems.items()
            }
            cases.append(
                Case(
                    id=each.id,
                    question=each.text,
                    grades=grades[each.id],
                    answers=each.answers,
                    answerable=each.answerable,
                    outcomes=outcomes,
                )
            )
            if len(cases) == min(_FAILURES_AT_THE_START, len(questions)):
                _check_start(cases)
    except KeyboardInterrupt:
        if not cases:
            raise
        warnings.append(f"Stopped after {len(cases):,} of {len(questions):,} questions. The figures are for those.")

    order = [*(f"recall@{k}" for k in cutoffs), NDCG, "mrr", ANSWERED, EXACT, F1, WRONG, NO_EVIDENCE, RIGHTLY_REFUSED]
    summaries = [summarise(name, cases, order) for name in systems]
    return Evaluation(
        dataset=dataset.name,
        documents=len(names),
        hits=hits,
        interrupted=len(cases) < len(questions),
        systems=summaries,
        comparisons=compare(summaries, cases),
        worst=[case.id for case in sorted(cases, key=Case.merit) if case.merit() < 1],
        unknown_labels=unknown,
        warnings=[*dataset.warnings, *warnings, *(line for name in systems for line in _troubles(name, cases))],
        titles={name: names.title(name) for case in cases for name in case.grades if names.title(name)},
        questions=cases,
    )


def judgements(
    questions: Sequence[Question], names: Names
) -> tuple[dict[str, dict[str, int]], list[UnknownLabel], list[str]]:
    """Each question's grades by document name, the labels that name none, and warnings."""
    if not names:
        raise UsageError("There are no documents to search. Add some, or put a corpus.jsonl beside the questions.")
    grades: dict[str, dict[str, int]] = {question.id: {} for question in questions}
    unknown, disputed, found = [], [], False
    for question in questions:
        graded = grades[question.id]
        for label in question.labels:
            for name, known in names.resolve(label).items():
                found |= known
                if not known and name not in graded:
                    unknown.append(UnknownLabel(question.id, name, label.place))
                if graded.setdefault(name, label.grade) != label.grade:
                    disputed.append(f"{name!r} ({label.place})")
                    graded[name] = max(graded[name], label.grade)
    warnings = [f"A document with two grades keeps the higher: {some(disputed)}."] if disputed else []
    if unknown:
        listed = some([f"{each.document!r} ({each.place})" for each in unknown])
        listed += f".{names.suggest(unknown[0].document)}"
        if not found:
            raise UsageError(
                f"No label names a known document: {listed} The documents searched are {names.examples()}. "
                "Is this the right collection?"
            )
        warnings.append(f"Labels that name no known document count as missed: {listed}")
    return grades, unknown, warnings


def _attempt(
    system: System, question: Question, grades: Grades, names: Names, hits: int, cutoffs: Sequence[int]
) -> Outcome:
    started, error = time.perf_counter(), None
    try:
        response = system.respond(question.text)
    except (ModelRefusedError, UsageError):
        raise
    except LeadlineError as fault:
        response, error = Response(), str(fault)
    ms = (time.perf_counter() - started) * 1000
    ranking = names.ranking(response.hits[:hits], grades)
    scores = measure(ranking, grades, cutoffs)
    return Outcome(
        ranking=ranking,
        scores=scores | _report_scores(response, question) if system.writes else scores,
        ms=round(ms, 2),
        llm_calls=response.llm_calls,
        tokens=response.tokens,
        status=response.status,
        opening=opening(response.markdown) if system.writes else None,
        answer=response.answer,
        warnings=response.warnings,
        error=error,
    )


def _report_scores(response: Response, question: Question) -> dict[str, float]:
    refused = response.status == NO_EVIDENCE
    scores = {NO_EVIDENCE if question.answerable else RIGHTLY_REFUSED: float(refused)}
    if (gold := question.answers) and not is_yes_or_no(gold):
        # A refusal may repeat words of the question, and the answer may be among those.
        text, short = ("", None) if refused else (opening(response.markdown), response.answer)
        scores[ANSWERED] = float(holds_answer(text, gold))
        scores[EXACT], scores[F1] = (float(exact_match(short, gold)), f1(short, gold)) if short else (0.0, 0.0)
        scores[WRONG] = float(not agrees(short, gold) if short else bool(text) and not scores[ANSWERED])
    return scores


def _check_start(cases: Sequence[Case]) -> None:
    for name, outcome in cases[-1].outcomes.items():
        if all(case.outcomes[name].error for case in cases):
            raise LeadlineError(f"{name} has failed on every question so far. {outcome.error}")


def _troubles(name: str, cases: Sequence[Case]) -> list[str]:
    """A system's commonest errors and warnings, since a degraded run's figures are not the flow's own."""
    outcomes = [case.outcomes[name] for case in cases]
    kinds = {
        "failed, and scored 0,": Counter(each.error for each in outcomes if each.error),
        "warned": Counter(warning for each in outcomes for warning in dict.fromkeys(each.warnings)),
    }
    return [
        f"{name} {verb} on {count:,} of {len(cases):,} questions: {message}"
        for verb, messages in kinds.items()
        for message, count in messages.most_common(_MOST_WARNINGS)
    ]
