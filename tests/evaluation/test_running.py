import time

import pytest

from leadline.core.errors import LeadlineError, ModelRefusedError, SearchError, UsageError
from leadline.evaluation import System, evaluate
from leadline.evaluation.dataset import Question
from leadline.evaluation.systems import Response
from tests.evaluation.toys import dataset, documents, hits, ranker, scored

THREE = {"one": {"a": 1}, "two": {"a": 1}, "three": {"a": 1}}


def raising(error, on):
    def respond(question):
        if question in on:
            raise error
        return Response(hits=hits("a"), warnings=["rank timed out"])

    return System(respond)


def test_documents_are_ranked_by_first_appearance_among_thirty_hits():
    [case] = scored({"q": {"a": 1, "c": 1}}, {"s": ranker({"q": "b" * 28 + "ab" + "c"})}).questions
    assert case.outcomes["s"].ranking == ["b", "a"]
    assert case.outcomes["s"].scores["recall@2"] == 0.5


def test_systems_are_compared_with_the_first_and_the_worst_question_comes_first():
    old, new = ranker({"one": "a", "two": "ba", "three": "b"}), ranker({"one": "a", "two": "a", "three": "ba"})
    evaluation = scored(THREE, {"old": old, "new": new})
    [mrr] = [each for each in evaluation.comparisons if each.metric == "mrr"]
    assert (mrr.system, mrr.baseline, mrr.difference.mean) == ("new", "old", pytest.approx(1 / 3))
    assert evaluation.worst == ["three", "two"]


def test_an_unknown_label_is_a_miss_and_is_reported():
    evaluation = scored({"q": {"ferry": 1, "tied": 1}}, {"s": ranker({"q": ["ferry", "tide"]})}, ["ferry", "tide"])
    assert evaluation.systems[0].metrics["recall@5"].mean == 0.5
    assert [label.document for label in evaluation.unknown_labels] == ["tied"]
    assert "'tied' (labels:1). Did you mean 'tide'?" in evaluation.warnings[0]


def test_labels_for_another_collection_are_refused_before_any_search():
    with pytest.raises(UsageError, match="right collection"):
        scored({"q": {"z": 1}}, {"s": raising(AssertionError(), "q")})


def test_two_grades_for_one_document_keep_the_higher():
    evaluation = scored({"q": {"a": 1, "A": 2}}, {"s": ranker({"q": "a"})})
    assert evaluation.questions[0].grades == {"a": 2}
    assert "two grades" in evaluation.warnings[0]


def test_questions_that_a_search_cannot_be_scored_on_are_named():
    mixed = dataset({"one": {"a": 1}, "two": {}}, {"two": ["Paris"]})
    evaluation = evaluate(mixed, {"s": ranker({"one": "a"})}, documents("a"))
    assert [case.id for case in evaluation.questions] == ["one"]
    assert "--ask: two" in evaluation.warnings[0]


def test_a_failed_question_scores_nothing_and_troubles_are_counted():
    evaluation = scored(THREE, {"s": raising(SearchError("Down."), ["two"])})
    assert (evaluation.systems[0].failed, evaluation.systems[0].metrics["mrr"].mean) == (1, pytest.approx(2 / 3))
    assert evaluation.warnings == [
        "s failed, and scored 0, on 1 of 3 questions: Down.",
        "s warned on 2 of 3 questions: rank timed out",
    ]


@pytest.mark.parametrize(("error", "on"), [(SearchError("Down."), THREE), (ModelRefusedError("Down."), ["two"])])
def test_a_broken_system_ends_the_evaluation(error, on):
    with pytest.raises(LeadlineError, match="Down"):
        scored(THREE, {"s": raising(error, on)})


def test_an_interruption_keeps_the_questions_that_every_system_finished():
    systems = {"quick": ranker(dict.fromkeys(THREE, "a")), "slow": raising(KeyboardInterrupt(), ["three"])}
    evaluation = scored(THREE, systems)
    assert evaluation.interrupted
    assert [system.metrics["mrr"].n for system in evaluation.systems] == [2, 2]


def test_loading_a_model_is_no_part_of_the_latency():
    evaluation = scored(THREE, {"s": System(lambda question: time.sleep(0.01 * (question == "one")) or Response())})
    _, *later = (case.outcomes["s"].ms for case in evaluation.questions)
    assert evaluation.systems[0].latency_ms.median == pytest.approx(sum(later) / 2)


def test_reports_are_judged_by_their_answers_except_on_yes_or_no_questions():
    answers = {"right": ["Paris"], "wrong": ["Rome"], "empty": ["Paris"], "whether": ["yes"]}
    writer = System(
        lambda question: Response(markdown="Yes, Paris.", status="no_evidence" if question == "empty" else "complete"),
        writes=True,
    )
    unlabelled = dataset({question: {} for question in answers}, answers)
    metrics = evaluate(unlabelled, {"ask": writer}, documents("a")).systems[0].metrics
    assert {name: (m.mean, m.n) for name, m in metrics.items()} == {
        "answer@100": (1 / 3, 3),
        "exact_match": (0, 3),
        "f1": (0, 3),
        "wrong_answer": (1 / 3, 3),
        "no_evidence": (0.25, 4),
    }
    with pytest.raises(UsageError, match="--ask"):
        evaluate(unlabelled, {"flow": ranker({})}, documents("a"))


def test_answers_refusals_and_failures_are_told_apart():
    text = "Paris, or Rome."
    responses = {
        "right": Response(markdown=text, answer="Paris"),
        "wrong": Response(markdown=text, answer="Rome"),
        "silent": Response(markdown=text, status="no_evidence"),
        "refused": Response(markdown=text, status="no_evidence"),
        "invented": Response(markdown=text, answer="Rome"),
    }

    def respond(question):
        if question not in responses:
            raise SearchError("Down.")
        return responses[question]

    questions = [Question(each, each, [], ["Paris"]) for each in ("right", "wrong", "silent", "failed")]
    questions += [Question(each, each, [], [], answerable=False) for each in ("refused", "invented", "failed too")]
    evaluation = evaluate(dataset({}).replace(questions=questions), {"ask": System(respond, True)}, documents("a"))
    assert {name: (m.mean, m.n) for name, m in evaluation.systems[0].metrics.items()} == {
        "answer@100": (0.5, 4),
        "exact_match": (0.25, 4),
        "f1": (0.25, 4),
        "wrong_answer": (0.25, 4),
        "no_evidence": (0.25, 4),
        "rightly_refused": (1 / 3, 3),
    }
    assert set(evaluation.worst) == {"wrong", "silent", "failed", "invented", "failed too"}
