"""Pages and tables that are asked for whole, and tables of one form under several headings."""

import pytest

from leadline import Leadline
from tests.parsers.samples import at, pdf


def manual(revision, torque):
    cover = [at(72, 80, "Winch Service Manual", size=20, font="B"), at(72, 120, f"Revision {revision}")]
    rows = [("Fastener", "Torque (Nm)"), ("Head bolt", torque), ("Drain plug", "15"), ("Drum nut", "65")]
    table = [
        at(72, 80, "Table 2. Torque settings"),
        *(at(72 + 200 * x, 110 + 12 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row)),
    ]
    return pdf(cover, table, [at(72, 80, f"Grease the drum every {torque}0 hours.")])


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manuals")
    (folder / "winch-revB.pdf").write_bytes(manual("B", "42"))
    (folder / "winch-revC.pdf").write_bytes(manual("C", "48"))
    (folder / "plans.md").write_text(
        "# Berth insurance\n\n"
        + "".join(
            f"## {plan} plan\n\n| Term | Amount |\n|-|-|\n| Deductible | ${amount} |\n| Towing | $50 |\n\n"
            for plan, amount in (("Silver", 900), ("Gold", 300))
        )
    )
    with Leadline(tmp_path_factory.mktemp("home")) as client:
        client.add(folder)
        yield client


@pytest.mark.parametrize(
    ("question", "said", "unsaid"),
    [
        ("Show Table 2 of revision C", "| Head bolt | 48 |", "42"),
        ("What does Table 2 of revision B say?", "| Drum nut | 65 |", "48"),
        ("Show me the Gold plan", "| Deductible | $300 |", "$900"),
        ("What is on page 3 of revision B?", "every 420 hours", "Head bolt"),
    ],
)
def test_a_page_or_a_table_is_given_whole(client, question, said, unsaid):
    text = client.ask(question).markdown
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(
    "question",
    ["Show Table 7 of revision C", "What is on page 9 of revision B?", "What is the head bolt torque in revision D?"],
)
def test_nothing_stands_in_for_what_is_not_there(client, question):
    assert client.ask(question).status == "no_evidence"


def test_each_table_that_may_be_meant_is_shown_under_its_heading(client):
    report = client.ask("What is the deductible?")
    places = [report.markdown.index(each) for each in ("## Silver plan", "$900", "## Gold plan", "$300")]
    assert places == sorted(places)
    assert report.answer is None


def test_a_footnote_is_not_taken_for_the_section_of_its_number(tmp_path):
    (tmp_path / "rules.md").write_text("# Rules\n\nBoats moor at the quay.\n\n2 This includes rafts and barges.")
    with Leadline() as client:
        assert client.ask("What does section 2 say?", sources=tmp_path).status == "no_evidence"
