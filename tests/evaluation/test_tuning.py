"""Toy flows, whose nodes spend the time of a clock that the test owns."""

import asyncio
import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import pytest

from leadline import Document, Flow, Hit, Recall, Transform, Tunable, UsageError
from leadline.evaluation.dataset import Dataset, Label, Question
from leadline.evaluation.tuning.tuner import Tuner
from tests.flow.toys import node, spec

DOCUMENTS = [Document(id=name, source=name, title=name, text="") for name in "abcdefgh"]
clock, calls, slow_queries = [0.0], Counter(), set()


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    monkeypatch.setattr("leadline.evaluation.tuning.tuner._MOST_STEPS", 25)


def hits(names):
    return [Hit(id=name, text=name, source=name, document_id=name, score=-at) for at, name in enumerate(names)]


class Finder(Recall):
    """The right document is always `a`."""

    order: str

    async def process(self, ctx, given):
        calls[self.order, ctx.query] += 1
        return hits(self.order)


class Lifter(Transform):
    """Lifts `a` if it is among the first `top`, at a millisecond for each."""

    top: Annotated[int, Tunable(1, 3, 8)] = 8

    async def process(self, ctx, given):
        clock[0] += self.top / 1000
        return sorted(given[: self.top], key=lambda hit: hit.id != "a") + given[self.top :]


class Sorter(Lifter):
    async def process(self, ctx, given):
        clock[0] += self.top / 1000
        return sorted(given[: self.top], key=lambda hit: hit.id) + given[self.top :]


class Laggard(Lifter):
    async def process(self, ctx, given):
        clock[0] += 0.02 * (self.top > 1 and ctx.query in slow_queries)
        return await super().process(ctx, given)


class Lucky(Transform):
    """Each seed is right on another half of the questions."""

    seed: Annotated[str, Tunable(*"123456789")] = "1"

    async def process(self, ctx, given):
        return given if pow(int(ctx.query) + 2, int(self.seed) + 4, 101) % 2 else given[::-1]


class Reader(Transform):
    async def process(self, ctx, given):
        calls["reader", ctx.query] += 1
        clock[0] += 0.003 if ctx.query in slow_queries else 0.001
        return given


def tuner(data, questions=24):
    calls.clear()
    slow_queries.clear()
    toys = Finder, Lifter, Sorter, Laggard, Lucky, Reader
    flow = Flow.load(data, processors={each.__name__.lower(): each for each in toys})
    asked = [Question(str(n), str(n), [Label("a", 1, "")], []) for n in range(questions)]
    dataset = Dataset(name="toy", folder=Path(), corpus=None, questions=asked, warnings=[])
    return Tuner(flow, dataset, DOCUMENTS, lambda text, flow: asyncio.run(flow.run(text)), clock=lambda: clock[0])


def lifted(**conf):
    nodes = {"find": node("finder", order="bcadefgh"), "lift": node("lifter", **conf), "read": node("reader")}
    return spec(nodes, "find lift", "lift read")


def test_a_badly_weighted_flow_is_mended_and_no_recall_runs_twice():
    nodes = {
        "good": node("finder", order="abcdefgh"),
        "bad": node("finder", order="hgfedcba"),
        "fuse": node("fuse", weights={"bad": 20}),
    }
    tuning = (tuned := tuner(spec(nodes, "good fuse", "bad fuse"))).tune(60)
    assert (tuning.verdict, tuning.after.score.mean) == ("better", 1)
    assert tuning.difference.low > 0
    assert calls["abcdefgh", tuned.training[-1].text] == 1 < tuning.trials
    assert (
        asyncio.run(Flow.load(json.loads(json.dumps(tuning.flow)), processors={"finder": Finder}).run("q")).hits[0].id
        == "a"
    )


def test_a_gain_that_is_only_luck_gives_no_flow():
    tuning = tuner(spec({"find": node("finder", order="abcdefgh"), "luck": node("lucky")}, "find luck")).tune(60)
    assert tuning.changes
    assert (tuning.verdict, tuning.flow) == ("no_gain", None)


def test_a_limit_is_met_at_the_least_cost_though_the_nodes_are_not_run_again():
    tuning = (tuned := tuner(lifted())).tune(60, max_ms=5)
    assert (tuning.verdict, tuning.difference.mean) == ("faster", 0)
    assert [change.to_dict() for change in tuning.changes] == [{"setting": "lift.top", "before": 8, "after": 3}]
    assert (tuning.before.ms, tuning.after.ms) == pytest.approx((9, 4))
    assert calls["reader", tuned.training[-1].text] == 1


def test_of_cuts_that_the_labels_cannot_tell_apart_the_one_that_keeps_the_ranking_is_made():
    nodes = {"find": node("finder", order="ahgfedcb"), "sort": node("sorter"), "lift": node("lifter")}
    tuning = tuner(spec(nodes, "find sort", "sort lift")).tune(60, max_ms=10)
    assert [change.to_dict() for change in tuning.changes] == [{"setting": "lift.top", "before": 8, "after": 1}]


def test_a_faster_trial_is_taken_if_the_best_is_too_slow_on_the_held_out_questions():
    tuned = tuner(lifted())
    slow_queries.update(each.text for each in tuned.held_out)
    tuning = tuned.tune(60, max_ms=5)
    assert (tuning.verdict, tuning.changes[0].after, tuning.after.ms) == ("faster", 1, pytest.approx(4))


def test_a_flow_within_the_limit_is_not_called_too_slow_because_a_trial_is():
    tuned = tuner(spec({"find": node("finder", order="bcadefgh"), "lift": node("laggard", top=1)}, "find lift"))
    slow_queries.update(each.text for each in tuned.held_out)
    tuning = tuned.tune(60, max_ms=5)
    assert (tuning.verdict, tuning.changes, tuning.after.ms) == ("no_gain", [], pytest.approx(1))


def test_a_limit_that_cannot_be_met_gives_no_flow_but_the_nearest_time():
    tuning = tuner(lifted()).tune(60, max_ms=1)
    assert (tuning.verdict, tuning.flow) == ("too_slow", None)
    assert tuning.after.ms == pytest.approx(2)


def test_a_flow_at_its_best_is_left_alone():
    tuning = tuner(lifted()).tune(60)
    assert (tuning.verdict, tuning.changes) == ("no_gain", [])


def test_a_spent_budget_ends_the_trials_and_says_so():
    tuning = tuner(lifted(top=1)).tune(0.001)
    assert (tuning.verdict, tuning.trials) == ("better", 2)
    assert "--budget" in tuning.warnings[0]


def test_too_few_questions_or_nothing_to_tune_is_refused():
    with pytest.raises(UsageError, match="needs 20 questions"):
        tuner(lifted(), questions=19)
    with pytest.raises(UsageError, match="can be tuned"):
        tuner(spec({"find": node("finder", order="a")}))
