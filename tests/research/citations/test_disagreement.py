import pytest

from leadline import Leadline
from leadline.models.pool import ModelPool
from tests.research.harbour import citing

LEAVE = "How many days of annual leave do employees get?"
DOCUMENTS = {
    "old": ("2022-03-01", "Employees receive 25 days of annual leave. Expenses are repaid within 30 days."),
    "new": ("2024-06-15", "Annual leave is 28 days for all employees. We repay expenses within thirty days."),
    "cohort": ("2019-01-05", "Drinking coffee lowers the risk of stroke."),
    "trial": ("2023-01-05", "Drinking coffee raises the risk of stroke."),
    "Petrel": ("2020-01-01", "The Petrel carries 40 cars."),
    "Kestrel": ("2020-01-01", "The Kestrel carries 65 cars."),
    "May": ("2020-05-31", "On day 4 the dredger lifted 70 tonnes of silt."),
    "June": ("2020-06-30", "On day 35 the dredger lifted 90 tonnes of silt."),
}


@pytest.fixture(scope="module")
def handbooks(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("handbooks"), tmp_path_factory.mktemp("home")
    for name, (date, text) in DOCUMENTS.items():
        (folder / f"{name}.md").write_text(f"---\ndate: {date}\n---\n{text}")
    with Leadline(home) as client:
        client.add(folder)
    return home


@pytest.mark.parametrize(
    ("question", "sides"), [(LEAVE, ("old", "new")), ("Does coffee lower the risk of stroke?", ("cohort", "trial"))]
)
def test_sources_that_disagree_are_both_quoted_once_with_their_dates(handbooks, question, sides):
    with Leadline(handbooks) as client:
        report = client.ask(question)
    assert "*The sources disagree:*" in report.markdown
    for date, text in map(DOCUMENTS.get, sides):
        said = text.partition(". ")[0]
        assert (f"({date}):** {said}" in report.markdown, report.markdown.count(said)) == (True, 1)
    assert report.answer is None or report.answer.confidence <= 0.5


def test_a_model_that_gives_one_side_is_followed_by_both(handbooks, server):
    server.script["write"] = citing("Employees receive 25 days of annual leave")
    with Leadline(handbooks, llm=server.model) as client:
        report = client.ask(LEAVE)
    assert "(2024-06-15):** Annual leave is 28 days for all employees. [2]" in report.markdown
    assert report.citations[1].quote == "Annual leave is 28 days for all employees."
    assert (len(report.claims), report.answer.confidence) == (3, 0.5)


@pytest.mark.parametrize(
    "question",
    ["How soon are expenses repaid?", "How many cars does the Petrel carry?", "How much silt did the dredger lift?"],
)
def test_sources_that_agree_or_speak_of_other_things_need_no_entailment_model(handbooks, monkeypatch, question):
    monkeypatch.delattr(ModelPool, "entailer")
    with Leadline(handbooks) as client:
        report = client.ask(question)
    assert (report.status, report.warnings) == ("complete", ())
