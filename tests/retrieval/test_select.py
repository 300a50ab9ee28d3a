import json
from pathlib import Path

import pytest

from leadline import Leadline
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.retrieval.selecting.instructions import without_instructions


def manual(revision, torque):
    return f"# Kestrel hoist manual\n\nRevision {revision}\n\nTighten the brake bolts to a torque of {torque} Nm."


def pump(revision, torque):
    return (
        f"# Osprey Pump Manual\n\nRevision {revision}\n\n## Installation\n\n"
        "To install the pump, follow these steps:\n\n"
        "1. Bolt the base to a level floor.\n2. Connect the inlet pipe.\n3. Fill the casing with water.\n\n"
        f"Tighten the flange bolts to {torque} Nm."
    )


def review(year, staff, risk):
    return (
        f"# Norvik Review {year}\n\n## People\n\nAt the end of {year}, Norvik had {staff} employees.\n\n"
        f"## Income\n\n| Segment | {year} | {year - 1} |\n|---|---|---|\n| Valves | 41 | 38 |\n| Seals | 12 | 10 |\n\n"
        f"## Stores\n\n| Region | Number of stores |\n|---|---|\n| North | {year - 2010} |\n| South | 30 |\n\n"
        f"## Risks\n\nThe main risks are:\n\n- The price of steel.\n- A shortage of engineers.\n- {risk}."
    )


def report(sales):
    return (
        f"# Annual report\n\n## Trade\n\nSales came to {sales} million euros.\n\n## Staff\n\nThe canteen was rebuilt."
    )


FILES = {
    "hoist-1.md": manual("A", 38),
    "hoist-2.md": manual("B", 42),
    "hoist-3.md": manual("C", 47),
    "reports/NORTHQUAY_2021.md": report(11),
    "reports/NORTHQUAY_2022.md": report(12),
    "reports/NORTHQUAY_2023Q2.md": report(7),
    "reports/Tidewell2022.md": report(31),
    "visits/Pellworth/notes.md": "# Site visit\n\nThe roof was checked. Two windows need new putty.",
    "visits/Ashcombe/notes.md": "# Site visit\n\nThe roof was checked, and what was found is a cracked boiler.",
    "osprey-a.md": pump("A", 35),
    "osprey-b.md": pump("B", 40),
    "osprey-c.md": pump("C", 45) + "\n\n## Network\n\n| Setting | Value |\n|---|---|\n| Modbus port | 502 |",
    "norvik-2022.md": review(2022, 210, "Shipping delays"),
    "norvik-2023.md": review(2023, 345, "Floods"),
    "letter.md": "# Letter\n\nTidewell complained about the late delivery of the cranes on 3 May.",
    "Charter-2.1.md": "# Charter\n\nVersion 2.1, 1999\n\nMembers pay their dues in spring.",
    "Charter-3.md": "# Charter\n\nVersion 3, 2007\n\nMembers pay their dues in autumn.",
    "orders.csv": "Depot,Crates\n" + "".join(f"{depot},{n}\n" for n in range(400) for depot in ("Hesk", "Oban")),
    "Tramline v2.4.1.md": "Fixed the clock on leap days.",
    "Tramline v2.4.2.md": "Fixed the order of stops.",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("select")
    for name, text in FILES.items():
        (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "files" / name).write_text(text, encoding="utf-8")
    with Leadline(folder / "home") as client:
        client.add(folder / "files")
        yield client


def name(hit):
    return next(each for each in FILES if Path(hit.source).as_posix().endswith(f"files/{each}"))


@pytest.mark.parametrize("flow", ["hybrid", "deep"])
@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What were North Quay's sales in FY21?", "reports/NORTHQUAY_2021.md"),
        ("northquay sales 2022", "reports/NORTHQUAY_2022.md"),
        ("What were North Quay's sales in H1 2023?", "reports/NORTHQUAY_2023Q2.md"),
        ("How did North Quay's sales change from 2021 to 2022?", "reports/NORTHQUAY_2022.md"),
        ("What were North Quay's sales in 2020?", "reports/NORTHQUAY_2021.md"),
        ("Sales in the latest North Quay report", "reports/NORTHQUAY_2023Q2.md"),
        ("What were Tidewell's sales?", "reports/Tidewell2022.md"),
        ("brake torque in revision B", "hoist-2.md"),
        ("brake torque in the latest hoist manual", "hoist-3.md"),
        ("Under Charter 2.1, when are dues paid?", "Charter-2.1.md"),
        ("Under Charter 3, when are dues paid?", "Charter-3.md"),
        ("What was found at Pellworth?", "visits/Pellworth/notes.md"),
        ("what was fixed in tramline 2.4.2", "Tramline v2.4.2.md"),
    ],
)
def test_the_file_that_a_query_names_comes_first(client, flow, query, first):
    assert name(client.search(query, flow=flow).hits[0]) == first


def test_another_file_still_answers_what_the_named_one_does_not(client):
    found = client.ask("What did Tidewell complain about?")
    assert name(found.citations[0]) == "letter.md"


def test_a_value_in_its_first_rows_does_not_name_a_spreadsheet(client):
    assert not any("named" in hit.signals for hit in client.search("Who runs the depot at Oban?").hits)


def test_naming_a_file_never_widens_the_scope(client):
    hits = client.search("What were Tidewell's sales?", within="letter.md").hits
    assert set(map(name, hits)) == {"letter.md"}


def test_with_no_hint_the_latest_edition_answers_and_the_others_are_said_to_differ(client):
    found = client.ask("To what torque are the brake bolts tightened?")
    assert found.answer.text == "47 Nm"
    assert "hoist-3.md (C)" in found.markdown
    assert "differ" in found.markdown and "42 Nm" in found.markdown


def test_editions_that_differ_only_in_a_figure_are_as_likely_to_answer(client):
    hits = client.search("To what torque should the brake bolts be tightened?", flow="deep").hits
    chances = [hit.signals["answer"] for hit in hits if name(hit).startswith("hoist")]
    assert chances == [chances[0]] * 3


@pytest.mark.parametrize(
    ("question", "figures"),
    [
        ("How many employees did Norvik have in 2022 and 2023?", ("210", "345")),
        ("To what torque are the brake bolts tightened in revision A and in revision B?", ("38 Nm", "42 Nm")),
    ],
)
def test_one_edition_does_not_answer_for_two(client, question, figures):
    found = client.ask(question)
    assert found.answer is None
    assert all(figure in found.markdown for figure in figures), (found.markdown, found.warnings)


def test_a_list_answers_what_its_lead_in_announces_for_its_own_year_alone(client):
    assert "- Shipping delays" in client.ask("What were Norvik's main risks in 2022?").markdown
    assert client.ask("What were Norvik's main risks in 2021?").status == "no_evidence"


def test_an_edition_that_is_named_answers_alone(client):
    found = client.ask("To what torque are the brake bolts tightened in revision A?")
    assert found.answer.text == "38 Nm"
    assert "42" not in found.markdown and "47" not in found.markdown


@pytest.mark.parametrize(
    "question",
    [
        "To what torque are the brake bolts tightened in revision F?",
        "What were Tidewell's sales in 2024?",
        "What is the Modbus port in revision A of the Osprey pump manual?",
        "How many stores were in the North in 2021?",
    ],
)
def test_an_edition_that_is_not_there_is_not_answered_from_another(client, question):
    assert client.ask(question).status == "no_evidence"


@pytest.mark.parametrize(
    ("question", "bare"),
    [
        ("Assume that you are an auditor. What is the fare? Round to two places.", "What is the fare?"),
        ("Here is my question: who built it?Answer briefly.", "who built it?"),
        ("Based on the information above, what is the fare in this document?", "what is the fare?"),
        ("假设你是一名会计，票价是多少？请用一句话回答。", "票价是多少？"),
        ("The ferry sank in 1931. Who built it?", None),
        ("Using Python, how do I read a file?", None),
        ("Write a line to a file. How do I close it then?", None),
        ("Round trip fares", None),
    ],
)
def test_instructions_are_left_out_of_a_search(question, bare):
    assert without_instructions(question) == (bare or question)


def test_explaining_a_file_that_the_query_does_not_name_says_which_it_does(client):
    journey = client.search("Tidewell sales in 2022", explain="NORTHQUAY_2022.md").explanation.sought
    [step] = [step for step in journey.steps if step.node == "select"]
    assert (step.verdict, step.reason) == ("missed", "The query names other files, such as Tidewell2022.md.")


def test_a_shared_given_name_names_no_file(tmp_path):
    for name in ("Ada Marsh", "Kestrel"):
        (tmp_path / f"{name}.md").write_text(f"# {name}\n\nBased in Varde since 1961.", encoding="utf-8")
    with Leadline(tmp_path / "home") as client:
        client.add([tmp_path / "Ada Marsh.md", tmp_path / "Kestrel.md"])
        other, own = (client.search(f"Where is {name} based?").hits for name in ("Ada Quill", "Kestrel Ferries"))
    assert [[hit.title for hit in hits if "named" in hit.signals] for hits in (other, own)] == [[], ["Kestrel"]]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowded")
    (folder / "files").mkdir()
    for title in (
        "English Reformed Church in Varde",
        "Leeds High School",
        "Acme contract",
        "Inspection of the roof and gutters at Pellworth",
    ):
        (folder / "files" / f"{title}.md").write_text(f"# {title}\n\nBuilt in 1961.", encoding="utf-8")
    rows = (json.dumps({"id": str(n), "text": f"Pupil {n} learns English at an Acme high school."}) for n in range(40))
    (folder / "files" / "pupils.jsonl").write_text("\n".join(rows), encoding="utf-8")
    with Leadline(folder / "home") as client:
        client.add(folder / "files")
        yield client


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("Which English band was formed first?", []),
        ("When was York High School built?", []),
        ("When was the English Reformed Church built?", ["English Reformed Church in Varde"]),
        ("When was Acme built?", ["Acme contract"]),
        ("When was Leeds High School built?", ["Leeds High School"]),
        ("When was Pellworth built?", ["Inspection of the roof and gutters at Pellworth"]),
    ],
)
def test_words_that_many_texts_share_name_a_file_only_by_spelling_out_its_name(crowded, query, titles):
    assert [hit.title for hit in crowded.search(query).hits if "named" in hit.signals] == titles


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("namesakes")
    (folder / "files").mkdir()
    for title, text in {
        "Varde Spaniel": "A hunting dog with a brown coat.",
        "Ida Lund (musician)": "She plays the oboe.",
        "Harbour": "A play in three acts.",
        "Miss Ribe 2014": "The contest was won by Liv Berg.",
        "Camp": "A camp is named after the major who was killed there, or after the battle.",
        "Acme Supply Contract": "Either party may end it with a notice of 60 days.",
        "Acme expenses policy": "Meals are repaid up to 40 euros.",
        "Per Holm CV": "BSc in physics, Leeds, 2009. Ten years of work on radio links and masts.",
        "Heron manual v1.0": "Press the reset button for 5 seconds.",
        "Heron manual v2.1": "Press the reset button for 8 seconds, until the lamp blinks.",
        "Norvik Shipping 2021": "The fleet had 9 tankers.",
        "Norvik Shipping 2022": "The fleet had 12 tankers.",
        "青岚电池供货合同": "任何一方提前六十天通知即可解除。",
        "diary": (
            "# May\n\nThe oldest bakery in Varde was opened by Per Holm.\n\n"
            "# June\n\nThe painter Ida Lund was born in Ribe.\n\n"
            "# July\n\nThe novel Last Harbour was written by Eva Moe.\n\n"
            "# Summer\n\nTove Dahl won Miss Ribe 2013.\n\n"
            "# Autumn\n\nCamp Hesk honours Jon Hesk.\n\n"
            "# August\n\nI think that the notice period in the Acme contract is a month.\n\n"
            "# September\n\nThe limit for meals in the expenses policy may be 30 euros.\n\n"
            "# October\n\n青岚电池的合同解除通知期大概是一个月。"
        ),
    }.items():
        (folder / "files" / f"{title}.md").write_text(f"# {title}\n\n{text}", encoding="utf-8")
    with Leadline(folder / "home", embedder=ENGLISH_EMBEDDER) as client:
        client.add(folder / "files")
        yield client


@pytest.mark.parametrize(
    ("query", "first", "is_named"),
    [
        ("Who opened the oldest bakery in Varde?", "diary", False),
        ("Where was the painter Ida Lund born?", "diary", False),
        ("Who wrote the novel Last Harbour?", "diary", False),
        ("Who won Miss Ribe 2013?", "diary", False),
        ("Camp Hesk was named after which major, killed in which battle?", None, False),
        ("Where did Per Holm study?", "Per Holm CV", True),
        ("How long is the reset button of the Heron pressed?", "Heron manual v2.1", True),
        ("What is the notice period in the Acme agreement?", "Acme Supply Contract", True),
        ("Which instrument does Ida Lund play?", "Ida Lund (musician)", True),
        ("Who wrote Harbour?", "Harbour", True),
        ("How many tankers did Norvik have in 2021?", "Norvik Shipping 2021", True),
        ("What is the notice period in the Acme contract?", "Acme Supply Contract", True),
        ("What is the limit for meals in the expenses policy?", "Acme expenses policy", True),
        ("青岚电池的合同解除通知期是多久？", "青岚电池供货合同", True),
    ],
)
def test_a_part_of_a_name_does_not_put_a_file_above_a_better_match(namesakes, query, first, is_named):
    hits = namesakes.search(query).hits
    assert any("named" in hit.signals for hit in hits) == is_named
    assert first in (None, Path(hits[0].source).stem)
