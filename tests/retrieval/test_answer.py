"""The `answer` node, with the real models."""

import pytest

from leadline import Leadline

FILES = {
    "line.md": "# Kestrel Line\n\nIt runs two ferries.[3] The Kestrel Line was founded by Odile Marsh in March 1961.",
    "tides.md": "# Tides\n\nThe tide turns at noon. Spring tides reach 4.5 metres.",
    "costs.csv": "Item,2019,2018\nFuel,310,295\nCrew wages,820,790\nHarbour dues,45,41\n",
}
FOUNDER = "Who founded the Kestrel Line?"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    with Leadline(tmp_path_factory.mktemp("home")) as opened:
        opened.add(folder)
        yield opened


def test_a_candidate_names_its_hit_and_its_offsets(client):
    result = client.search(FOUNDER, flow="deep")
    best, hit = result.answers[0], result.hits[0]
    text = client.read(hit.source).documents[0].text
    assert (best.text, best.hit, text[best.start : best.end]) == ("Odile Marsh", hit.id, "Odile Marsh")
    assert 0.6 < best.confidence <= hit.signals["answer"] + 0.001
    sentence = max(hit.spans, key=lambda span: span.score)
    assert sentence.start <= best.start < best.end <= sentence.end
    assert result.trace[-1].processor == "answer"


def test_the_flows_variable_turns_it_off_and_the_order_of_hits_is_the_same(client):
    read, unread = (client.search(FOUNDER, flow="deep", variables={"answer": on}) for on in (True, False))
    assert (unread.answers, [hit.id for hit in unread.hits]) == ([], [hit.id for hit in read.hits])


@pytest.mark.parametrize(
    ("question", "cells"),
    [
        ("How much were crew wages in 2018?", "790"),
        ("What were the harbour dues in 2018 and 2019 respectively?", "41; 45"),
    ],
)
def test_a_cell_is_found_by_its_row_and_column(client, question, cells):
    best = client.search(question, flow="deep").answers[0]
    assert (best.text, best.kind) == (cells, "cell")


@pytest.mark.parametrize("question", ["How much were crew wages?", "How much were crew wages in 2016?"])
def test_no_cell_is_guessed_where_no_column_is_named(client, question):
    assert [each for each in client.search(question, flow="deep").answers if each.kind == "cell"] == []


def test_an_answer_leaves_with_its_hit(client):
    nodes = [{"name": name, "processor": name} for name in ("keyword", "answer", "filter")]
    nodes[2]["processor_conf"] = {"rule": 'Title != "Kestrel Line"'}
    edges = [{"source": "keyword", "target": "answer"}, {"source": "answer", "target": "filter"}]
    assert client.search(FOUNDER, flow={"nodes": nodes, "edges": edges}).answers == []


def test_a_role_in_a_documents_opening_does_not_speak_for_another_firm(tmp_path):
    deals = "Kestrel Line bought a stake in a booking site, which will replace Tidewell as the seller of its tickets."
    (tmp_path / "line.md").write_text(f"# Kestrel Line\n\nCEO: Odile Marsh\n\n## Deals\n\n{deals}", encoding="utf-8")
    with Leadline(tmp_path / "home") as client:
        client.add(tmp_path / "line.md")
        assert client.ask("Who is the CEO of Tidewell?").status == "no_evidence"


def asked_of(files, tmp_path, *questions):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    with Leadline(tmp_path / "home") as client:
        client.add([tmp_path / name for name in files])
        return [client.ask(question) for question in questions]


def test_a_question_is_read_in_the_documents_words_and_without_its_slips(tmp_path):
    text = "# Accounts\n\nEarnings per share were $1.42 in 2019.\n\n## Costs\n\nAdvertising expenses were $7 million."
    reports = asked_of({"accounts.md": text}, tmp_path, "What was EPS in 2019?", "What were the advertsing expenses?")
    assert [report.answer.text for report in reports] == ["$1.42", "$7 million"]


@pytest.mark.parametrize(
    "question", ["Who is the chief executive officer of Tidewell?", "Who is Tidewell's CEO?", "Who's CEO at Tidewell?"]
)
def test_a_role_is_tied_to_its_firm_however_it_is_asked_for(tmp_path, question):
    deals = "Kestrel Line bought a stake in a booking site, which will replace Tidewell as the seller of its tickets."
    [report] = asked_of({"line.md": f"# Kestrel Line\n\nCEO: Odile Marsh\n\n## Deals\n\n{deals}"}, tmp_path, question)
    assert report.status == "no_evidence"


def test_one_kind_of_a_thing_does_not_answer_for_another(tmp_path):
    text = "# Workshop manual\n\n## Fitting\n\nTighten the brake bolts to a torque of 35 Nm. Then bleed the lines."
    questions = (f"What torque should the {kind} bolts be tightened to?" for kind in ("brake", "flange"))
    brake, flange = asked_of({"manual.md": text, "parts.md": "The kit has six flange bolts."}, tmp_path, *questions)
    assert (brake.answer.text, flange.status) == ("35 Nm", "no_evidence")


def test_a_chinese_name_one_character_away_is_anothers(tmp_path):
    text = "# 临海南站\n\n临海南站是沿海客运专线的一个车站，属临江车务段管辖。车站共有四条股道，于2010年启用。"
    own, other = asked_of({"站.md": text}, tmp_path, "临海南站有几条股道？", "临江南站有几条股道？")
    assert ("四条股道" in own.markdown, other.status) == (True, "no_evidence")


@pytest.mark.parametrize(
    ("clause", "status"),
    [
        ("The tenant must move out of the flat within 21 days after the lease ends.", "complete"),
        ("The tenant must report a broken window within 21 days after it breaks.", "no_evidence"),
    ],
)
def test_a_clause_is_found_by_another_documents_words_for_it(tmp_path, clause, status):
    files = {
        "Harbour Agreement.md": f"# Harbour Agreement\n\n{clause}",
        "model.md": "# Model\n\nThe tenant must vacate the premises within 21 days after the expiry of the lease.",
    }
    question = "How many days are there to vacate the premises after expiry under the Harbour Agreement?"
    [report] = asked_of(files, tmp_path, question)
    assert (report.status, clause in report.markdown) == (status, status == "complete")


def test_rows_that_a_filter_keeps_back_are_neither_added_up_nor_shown(tmp_path):
    rows = [f"{n},North,{'secret' if n == 299 else 'usual'},10\n" for n in range(300)]
    (tmp_path / "orders.csv").write_text("Order ID,Region,Terms,Sales\n" + "".join(rows), encoding="utf-8")

    def total(rule):
        nodes = [{"name": name, "processor": name} for name in ("keyword", "filter", "answer")]
        nodes[1]["processor_conf"] = {"rule": rule}
        edges = [{"source": "keyword", "target": "filter"}, {"source": "filter", "target": "answer"}]
        result = client.search("What are the total sales in the North?", flow={"nodes": nodes, "edges": edges})
        return [each.text for each in result.answers]

    with Leadline(tmp_path / "home") as client:
        client.add(tmp_path / "orders.csv")
        assert (total('!(Text contains "private")'), total('!(Text contains "secret")')) == (["3,000"], [])


def test_a_former_holder_is_not_the_present_one(tmp_path):
    text = "# Port Hesk\n\nPort Hesk became a town in 1871. Its first mayor was Ivo Brandt, a ship's chandler."
    questions = "Who was the first mayor of Port Hesk?", "Who is the mayor of Port Hesk?"
    first, present = asked_of({"town.md": text}, tmp_path, *questions)
    assert (first.answer.text, present.status) == ("Ivo Brandt", "no_evidence")


def test_one_member_of_a_series_does_not_answer_for_another(tmp_path):
    text = "# Trial\n\nThe drug was tested in stages. Phase 2 of the trial enrolled 240 patients at six hospitals."
    questions = (f"How many patients did {phase} of the trial enrol?" for phase in ("the second phase", "phase 3"))
    second, third = asked_of({"trial.md": text}, tmp_path, *questions)
    assert (second.answer.text, third.status) == ("240", "no_evidence")


@pytest.mark.parametrize(
    "question",
    [
        "WHO FOUNDED THE KESTREL LINE?",
        "Who founded the Kestrel Line? Just the name, please.",
        "Who founded the Ketsrel Line?",
        "According to this document, who founded the Kestrel Line?",
    ],
)
def test_a_question_as_people_type_it_has_the_same_answer(client, question):
    assert client.ask(question).answer.text == "Odile Marsh"


def test_by_how_much_an_amount_rose_is_not_the_amount(tmp_path):
    text = "# Accounts\n\nFuel costs increased by $4.2 million in 2019, owing to higher prices."
    questions = "By how much did fuel costs increase in 2019?", "How much were fuel costs in 2019?"
    rise, amount = asked_of({"accounts.md": text}, tmp_path, *questions)
    assert (rise.answer.text, amount.answer) == ("$4.2 million", None)


def test_words_within_a_cell_are_given_with_their_row(tmp_path):
    rows = [
        "| Fault | Remedy |\n|---|---|",
        "| The pump hums and does not start | Replace the starting capacitor with one of 16 microfarads. |",
        "| The pump leaks around the shaft | Fit a new seal and grease it with silicone before use. |",
    ]
    text = "# Bilge pump\n\n" + "\n".join(rows)
    [report] = asked_of({"pump.md": text}, tmp_path, "What should a new seal be greased with?")
    assert report.answer.text == "silicone"
    assert "| The pump leaks around the shaft | **Fit a new seal" in report.markdown


def test_a_line_of_an_address_comes_with_the_lines_that_say_whose_it_is(tmp_path):
    text = "# Contacts\n\nHarbour office\n\noffice@hesk.example\n\nPilot station\n\npilots@hesk.example"
    [report] = asked_of({"contacts.md": text}, tmp_path, "What is the email address of the pilot station?")
    assert "Pilot station [1] pilots@hesk.example [1]" in report.markdown
    assert "office@" not in report.markdown


def test_of_two_addresses_the_one_that_spells_the_name_is_given(tmp_path):
    text = "# Contacts\n\nWrite to Ida Voss or to Odile Marsh by email at ivoss@hesk.example omarsh@hesk.example today."
    [report] = asked_of({"contacts.md": text}, tmp_path, "What is the email address of Odile Marsh?")
    assert report.answer.text == "omarsh@hesk.example"


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (
            "Revenue in FY24 was $48 million. Revenue in FY23 was $41 million.",
            "What was revenue in FY24?",
            "$48 million",
        ),
        ("Ida Voss (born 2 May 1958) is a pilot.", "What is the birthdate of the pilot?", "2 May 1958"),
        ("The fee for a lost or damaged badge is $15.", "What is the fee for a lost, stolen or damaged badge?", "$15"),
        ("Phase 1 opened in Dover. Phase 2 will open in Leeds.", "Where will the second phase open?", "Leeds"),
        ("The Kent farm grew 400 tonnes of apples.", "How many tonnes of apples did the Kent farm produce?", "400"),
        ("If your email address changes, tell Ida Voss.", "Who do I tell if my email address changes?", "Ida Voss"),
        (
            "The email address for press enquiries is media@hesk.example. Orders go to espresso@hesk.example.",
            "What is the email address for press enquiries?",
            "media@hesk.example",
        ),
        ("# Daniela Ruiz\n\nDaniela Ruiz joined in 2019. Her salary is $82,000.", "What is Daniel's salary?", None),
        (
            "The Heron is an electric bike. The Falcon has gears.",
            "Which isn't electric, the Falcon or the Heron?",
            None,
        ),
        ("The Aero has 8 GB. The Titan has 32 GB.", "Which has over 8 GB, the Aero or the Titan?", None),
    ],
)
def test_words_that_look_like_a_special_case_are_read_as_they_are_meant(tmp_path, text, question, answer):
    [report] = asked_of({"notes.md": text}, tmp_path, question)
    assert (report.answer and report.answer.text) == answer
