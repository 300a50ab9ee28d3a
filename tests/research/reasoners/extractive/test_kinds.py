"""A report of each kind, over a few small documents."""

import re

import pytest

from leadline import Flow, Leadline, Transform
from tests.models.scripted import ScriptedServer
from tests.research.harbour import steps
from tests.retrieval.library import chain

CHARTER = """# Berth Charter

Version {version}

## 1. Definitions

"Vessel" means any ship, barge or raft that is longer than four metres.

"Vessel Owner" means the person in whose name a Vessel is registered.

## 2. Mooring

A Vessel may moor at the quay provided that it meets the following conditions:

(a) it is insured against collision;

(b) it shows a light at night; and

(c) its dues have been paid.

## 3. Termination

The harbour may end this charter with {days} days of notice in writing.

However, a Vessel under repair may stay until it can sail.

## 4. {last}
"""
FILES = {
    "charter-v1.md": CHARTER.format(
        version=1, days=30, last="Laundry\n\nCrews may use the washhouse on any weekday morning."
    ),
    "charter-v2.md": CHARTER.format(
        version=2, days=60, last="Shore power\n\nEach berth has a metered socket for charging batteries."
    ),
    "lease.md": "# Shed Lease\n\nThis lease lets the net shed to the fishing cooperative.\n\n"
    "## Termination\n\nThe lease ends if the rent is three months late.\n\n"
    "## Rent\n\nThe rent is paid in advance at the start of each quarter.",
    "api.md": "# Berth API\n\n## Booking a berth\n\nTo book a berth, pass its number to `harbour.Quay`:\n\n"
    "```\nquay = harbour.Quay(berths[7])\nquay.book()\n```\n\n## quay.book(options)\n\n"
    "- `nights` {number} How long to stay. Default: `1`.\n- `draught` {number} Depth in metres. Default: `4`.\n\n"
    "## Event: arrival\n\nThe quay emits this when a ship has moored.\n\n## Event: leaving\n\nIt follows casting off.",
    "history.md": "# Wrenmouth\n\nThe lighthouse was lit in June 1902. The quay was built in 1871. The town is small. "
    "A storm broke the pier in March 1902.",
    "守则.md": "# 码头守则\n\n## 第一条 范围\n\n本守则适用于所有靠泊船舶。\n\n"
    "## 第二条 禁止事项\n\n船舶不得在港内排放污水。",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    with Leadline(tmp_path_factory.mktemp("home")) as client:
        client.add(folder)
        yield client


@pytest.fixture
def ask(shelf):
    """A kind needs no particular flow, and this one is quick."""
    return lambda question, *nodes, **options: shelf.ask(question, flow=chain(*nodes or ["keyword"]), **options)


def lines(report):
    return [re.sub(r" ?\[\d+\]", "", line) for line in report.markdown.split("\n") if line]


def test_a_list_comes_with_its_lead_in_and_every_item(ask):
    _, lead_in, *items = lines(ask("What are the conditions for mooring?"))
    assert lead_in.endswith("the following conditions:")
    assert [item[:5] for item in items] == ["- (a)", "- (b)", "- (c)"]


def test_things_that_have_a_section_each_are_listed(ask):
    assert lines(ask("Which events does the quay emit?"))[1:] == [
        "- **Event: arrival:** The quay emits this when a ship has moored.",
        "- **Event: leaving:** It follows casting off.",
    ]


def test_code_is_verbatim_and_its_brackets_are_no_marks(ask):
    report = ask("How do I book a berth?")
    assert report.markdown.endswith("`harbour.Quay`: [1][2]\n\n```\nquay = harbour.Quay(berths[7])\nquay.book()\n```")
    assert [claim.citations for claim in report.claims] == [(1, 2)]


def test_one_item_of_a_list_does_not_answer_for_another(ask):
    markdown = ask("What is the default draught for quay.book?").markdown
    assert "Default: `4`" in markdown
    assert "nights" not in markdown


def test_a_numbered_section_is_given_whole_from_the_edition_that_is_named(ask):
    assert lines(ask("What does section 3 of Berth Charter version 2 say?")) == [
        "## Berth Charter: 3. Termination",
        "The harbour may end this charter with 60 days of notice in writing.",
        "However, a Vessel under repair may stay until it can sail.",
    ]
    assert lines(ask("码头守则第2条说了什么？"))[1:] == ["船舶不得在港内排放污水。"]


def test_a_section_of_no_named_edition_comes_first_from_the_latest(ask):
    said = ask("What does section 3 of the Berth Charter say?").markdown
    assert said.index("60 days") < said.index("30 days")


def test_no_other_section_stands_in_for_a_missing_one(ask):
    assert ask("What does section 30 of the Berth Charter say?").status == "no_evidence"


@pytest.mark.parametrize(
    "question", ["How does the Berth Charter define Vessel?", "What is a Vessel in the Berth Charter?"]
)
def test_a_term_gets_its_own_definition_and_not_a_longer_terms(ask, question):
    markdown = ask(question).markdown
    assert "any ship, barge or raft" in markdown
    assert "Owner" not in markdown


def test_every_document_that_has_the_words_is_named_and_so_are_the_others(ask):
    report = ask("Which documents mention termination?")
    assert {each.source.rpartition("/")[2] for each in report.citations} == {
        "charter-v1.md",
        "charter-v2.md",
        "lease.md",
    }
    assert "Berth Charter (charter-v1.md)" in report.markdown
    assert "Wrenmouth" in lines(report)[-1]


def test_each_side_is_quoted_on_the_aspect_alone(ask):
    said = lines(ask("Compare the termination clauses of the Shed Lease and Berth Charter version 1"))
    assert said[:3] == [
        "## Shed Lease",
        "The lease ends if the rent is three months late.",
        "## Berth Charter version 1",
    ]
    assert "30 days" in said[3]


@pytest.mark.parametrize(
    "question", ["What changed between Berth Charter version 2 and 1?", "What is new in Berth Charter version 2?"]
)
def test_changes_run_from_the_earlier_edition_to_the_later(ask, question):
    markdown = ask(question).markdown
    assert re.search(r"(?s)## Added.*socket.*## Removed.*washhouse.*## Reworded.*30 days.*60 days", markdown)
    assert "insured" not in markdown


def test_a_summary_takes_the_opening_and_then_each_section(ask):
    said = lines(ask("Summarise the Shed Lease"))
    assert (said[0][:15], said[1], said[3]) == ("This lease lets", "## Termination", "## Rent")


def test_a_summary_of_the_collection_needs_no_hit(ask):
    assert {"## Shed Lease", "## Wrenmouth", "## Berth API"} <= set(lines(ask("Summarise these documents")))


def test_a_timeline_is_in_order_of_date(ask):
    *events, remark = lines(ask("Give me a timeline of Wrenmouth"))
    assert [event.split()[3] for event in events] == ["quay", "storm", "lighthouse"]
    assert remark == "*Only events that the documents date are listed.*"


@pytest.mark.parametrize(
    "nodes",
    [
        [("intervene", {"rules": [{"block": ["lease.md"]}]}), "keyword"],
        ["keyword", ("filter", {"rule": "Title != 'Shed Lease'"})],
    ],
)
@pytest.mark.parametrize("question", ["Summarise these documents", "Which documents mention termination?"])
def test_what_a_flow_blocks_or_filters_is_neither_quoted_nor_named(ask, question, nodes):
    report = ask(question, *nodes)
    assert "Berth Charter" in report.markdown
    assert "Lease" not in report.to_json()


class Dropping(Transform):
    def process(self, ctx, hits):
        return [hit for hit in hits if hit.title != "Shed Lease"]


class Masking(Transform):
    async def process(self, ctx, hits):
        return [hit.replace(text="x", title="x", source="x") if hit.title == "Shed Lease" else hit for hit in hits]


class BestOne(Transform):
    def process(self, ctx, hits):
        return hits[:1]


class NeedsSignals(Transform):
    def process(self, ctx, hits):
        return [hit for hit in hits if hit.signals["keyword"]]


def through(plug_in):
    return Flow.load(chain("keyword", "mine"), processors={"mine": plug_in})


@pytest.mark.parametrize("plug_in", [Dropping, Masking])
def test_what_a_plug_in_drops_or_masks_is_in_no_summary(shelf, plug_in):
    report = shelf.ask("Summarise these documents", flow=through(plug_in))
    assert "Berth Charter" in report.markdown and "Lease" not in report.markdown


def test_a_plug_in_that_keeps_its_best_few_cuts_no_summary_and_one_that_fails_says_so(shelf, ask):
    question = "Summarise these documents"
    assert shelf.ask(question, flow=through(BestOne)).markdown == ask(question).markdown
    assert "'mine' failed on passages beyond" in shelf.ask(question, flow=through(NeedsSignals)).warnings[0]


def test_a_language_model_is_given_the_passages_and_the_rule_of_the_kind(ask):
    with ScriptedServer() as server:
        server.script = {"plan": steps(), "reflect": steps(), "write": "Notice is 60 days [1]."}
        ask("What does section 3 of Berth Charter version 2 say?", llm=server.model)
        [written] = server.asked("write")
    assert written.number("60 days of notice") == 1
    assert "Give all that the section says" in written.text


@pytest.mark.parametrize(
    ("question", "headings"),
    [
        ("Which sections does the shed lease have?", ["Termination", "Rent"]),
        ("What is the table of contents of the Shed Lease?", ["Termination", "Rent"]),
        ("码头守则有哪些章节？", ["第一条 范围", "第二条 禁止事项"]),
    ],
)
def test_a_documents_headings_are_listed(shelf, question, headings):
    assert re.findall(r"(?m)^- (.+) \[\d\]$", shelf.ask(question).markdown) == headings


@pytest.mark.parametrize("section", ["section 2", 'the section "Mooring"', "the Mooring chapter"])
def test_the_headings_under_a_section_are_listed(tmp_path, section):
    (tmp_path / "rules.md").write_text(
        "# Rules\n\n## 1. Dues\n\nPay them.\n\n### Rates\n\nThey are low.\n\n## 2. Mooring\n\nTake care.\n\n"
        "### Ropes\n\nUse two.\n\n#### Knots\n\nTie them well.\n\n### Lights\n\nShow one."
    )
    with Leadline() as client:
        report = client.ask(f"Which subsections does {section} include?", sources=tmp_path)
    assert re.findall(r"(?m)^- (.+) \[\d\]$", report.markdown) == ["Ropes", "Lights"]


@pytest.mark.parametrize(
    "question",
    [
        "What are the sections of the warehouse?",
        "Which subsections does section 1 of the lease have?",
        "Which subsections does section 1 not have?",
    ],
)
def test_headings_are_not_listed_for_another_question(tmp_path, question):
    (tmp_path / "handbook.md").write_text(
        "# Handbook\n\n## 1. Warehouse\n\nThe warehouse has three sections: cold store, dry goods and returns.\n\n"
        "### Hours\n\nIt opens at six.\n\n### Safety\n\nWear boots."
    )
    with Leadline() as client:
        assert "- Hours" not in client.ask(question, sources=tmp_path).markdown
