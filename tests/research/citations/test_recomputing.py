from types import SimpleNamespace

import pytest

from leadline.core.settings import Settings
from leadline.models.pool import ModelPool
from leadline.research.citations.checking import check_citations
from leadline.research.evidence import Evidence
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.llm.prompts import passage
from tests.parsers.samples import hits

SERVICES = SimpleNamespace(settings=Settings(), models=ModelPool(Settings()))
TABLE = "| $ million | 2019 | Note | 2018 |\n|-|-|-|-|\n| Freight | 1,496.5 | | 1,202.9 |\n| Fuel | 90 | 4 | 120 |"
PASSAGES = [*hits("accounts.md", TABLE), *hits("dues.md", "Harbour dues went from 40 euros to 50 euros.")]


def check(text):
    warnings, corpus = [], SimpleNamespace(chunks=lambda *_: PASSAGES[:1], opening=lambda *_: "")
    state = SimpleNamespace(question="What changed?", services=SERVICES, evidence=Evidence(), corpus=corpus)
    state.warn = lambda message, *_: warnings.append(message)
    return check_citations(Draft(text, PASSAGES), state), warnings


@pytest.mark.parametrize(
    "claim",
    [
        "Freight rose by $293.6 million from 2018 to 2019 [1].",
        "Freight increased 24.4% in 2019 [1].",
        "Fuel fell by 25% from 2018 to 2019 [1].",
        "Average fuel for 2018 and 2019 was $105 million [1].",
    ],
)
def test_a_figure_that_the_cells_give_is_supported(claim):
    checked, warnings = check(claim)
    assert (checked.markdown, checked.claims[0].verdict, warnings) == (claim, "supported", [])


def test_a_wrong_figure_is_put_right_and_the_answer_has_its_working():
    checked, [warning] = check("Freight increased **19.6%** from 2018 to 2019 [1].")
    assert checked.markdown == "Freight increased **24.41%** from 2018 to 2019 [1]."
    assert (checked.answer.kind, checked.answer.working) == ("computed", "(1,496.5 − 1,202.9) / 1,202.9")
    assert "19.6%" in warning


@pytest.mark.parametrize("claim", ["Fuel rose by 25% from 2018 to 2019 [1].", "Wages rose by 24.4% in 2019 [1]."])
def test_a_figure_that_runs_the_wrong_way_or_is_of_another_row_is_not(claim):
    checked, _ = check(claim)
    assert not any("%" in checked.markdown[each.start : each.end] and not each.weak for each in checked.claims)


@pytest.mark.parametrize(("rise", "passes"), [("25%", True), ("35%", False)])
def test_a_figure_may_follow_from_those_that_the_claim_quotes(rise, passes):
    checked, _ = check(f"Harbour dues went from 40 euros to 50 euros, up {rise} [2].")
    assert (rise in checked.markdown and not checked.claims[0].weak) == passes


def test_a_model_is_shown_a_table_with_its_empty_cells_in_place():
    assert passage(PASSAGES[0]).splitlines()[:3] == [
        "| $ million | 2019 | Note | 2018 |",
        "| --- | --- | --- | --- |",
        "| Freight | 1,496.5 |  | 1,202.9 |",
    ]
