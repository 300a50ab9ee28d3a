"""Whole reports over the example documents, with the real models."""

import re
from pathlib import Path

import pytest

from leadline import Leadline
from leadline.core.errors import ModelError
from leadline.models.local import LocalRanker
from leadline.models.reader import LocalReader
from tests.parsers.samples import at, pdf
from tests.retrieval.library import chain

EXAMPLES = Path(__file__).parents[4] / "examples"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Leadline(tmp_path_factory.mktemp("examples")) as client:
        client.add(EXAMPLES)
        yield client


def claims(report):
    return [report.markdown[claim.start : claim.end] for claim in report.claims]


def headings(report):
    return re.findall(r"(?m)^## (.+)", report.markdown)


@pytest.mark.parametrize(
    ("question", "answer", "bridge"),
    [
        ("Who founded the company that built the Marigold?", "Sunniva Aldous", "built by Brandvold Shipyard"),
        ("Where was the designer of the Skerrow Light born?", "Lowmarket", "designed by Edith Quarrendon"),
        ("When does the contract for the Marigold's batteries expire?", "31 March 2032", "under contract HT-2291"),
        ("青岚电池的创办人毕业于哪所大学？", "临澜理工大学", "由沈若舟于2009年创办"),
        ("青岚电池的创办人出生在哪里？", "松屿县", "由沈若舟于2009年创办"),
    ],
)
def test_the_answer_comes_first_and_then_the_chain_that_led_to_it(library, question, answer, bridge):
    first, *rest = claims(library.ask(question))
    assert answer in first
    assert bridge in " ".join(rest)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much is a child's return fare?", "| Child | 6 euros | **10 euros** |"),
        ("Who built the Petrel?", "Corrie & Daughters"),
        ("When did the railway close?", "1978"),
        ("灯塔有多高？", "31 metres"),
    ],
)
def test_a_simple_question_is_answered_by_its_first_sentence(library, question, answer):
    assert answer in claims(library.ask(question))[0]


@pytest.mark.parametrize(
    ("question", "text", "kind"),
    [
        ("Who founded the company that built the Marigold?", "Sunniva Aldous", "span"),
        ("Where was the designer of the Skerrow Light born?", "Lowmarket", "span"),
        ("What is the place of birth of Edith Quarrendon?", "Lowmarket", "span"),
        ("When did the railway close? Answer with a year.", "1978", "span"),
        ("How much is a child's return fare?", "10 euros", "cell"),
    ],
)
def test_the_short_answer_leads_and_has_its_place_in_the_document(library, question, text, kind):
    report = library.ask(question)
    answer, cited = report.answer, report.citations[report.answer.citations[0] - 1]
    assert (answer.text, answer.kind) == (text, kind)
    assert f"**{text}** [1]" in report.markdown.split("\n")[0]
    assert library.read(cited.source).documents[0].text[answer.start : answer.end] == text
    assert text in cited.quote


@pytest.mark.parametrize(
    ("question", "text", "working"),
    [
        ("Which is older, Brandvold Shipyard or Corrie & Daughters?", "Corrie & Daughters", "1911 < 1952"),
        ("Was Corrie & Daughters or Brandvold Shipyard founded later?", "Brandvold Shipyard", "1952 > 1911"),
    ],
)
def test_dates_are_compared_in_code(library, question, text, working):
    answer = library.ask(question).answer
    assert (answer.text, answer.kind, answer.working, len(answer.citations)) == (text, "computed", working, 2)


@pytest.mark.parametrize(
    "question",
    [
        "Is the Petrel a diesel ferry?",
        "Which entered service first, the Marigold or the Petrel?",
        "How has Port Averil changed over time?",
    ],
)
def test_what_no_span_can_answer_gets_quotes_and_no_short_answer(library, question):
    report = library.ask(question)
    assert (report.status, report.answer) == ("complete", None)


def test_a_flow_with_no_answer_node_only_quotes(library):
    report = library.ask("When did the railway close?", flow="standard")
    assert (report.answer, claims(report)[0]) == (None, "The railway closed in 1978. [1]")
    assert "140,000 euros" in claims(library.ask("What is contract HT-2291 worth?", flow="hybrid"))[0]
    assert library.ask("Who founded Microsoft?", flow="standard").status == "no_evidence"


@pytest.mark.parametrize(
    "question",
    ["Who is the mayor of Wrenmouth, Ontario?", "Who is the mayor of Dunhollow?", "Who was Wrenmouth's mayor in 1990?"],
)
def test_a_near_miss_is_refused_and_kept_as_the_nearest_passage(tmp_path, question):
    text = "# Wrenmouth\n\nWrenmouth is a town in Norfolk. Its mayor, elected in 2021, is Odile Marsh."
    report = report_on(tmp_path, question, town=text)
    assert (report.status, report.answer, report.citations) == ("no_evidence", None, ())
    assert "Odile Marsh" in report.evidence[0].text
    assert report_on(tmp_path, "Who is the mayor of Wrenmouth?").answer.text == "Odile Marsh"


def test_a_name_is_not_followed_to_a_passage_that_has_nothing_of_the_question(tmp_path):
    line = "# Kestrel Line\n\nThe Kestrel Line was founded by Odile Marsh in March 1961. It runs two ferries."
    marsh = "# Odile Marsh\n\nOdile Marsh was born in Varde. She studied navigation."
    assert report_on(tmp_path, "Who is the treasurer of the Kestrel Line?", a=line, b=marsh).status == "no_evidence"


def test_a_pronoun_is_explained(library):
    markdown = library.ask("Who built the Petrel?").markdown
    assert markdown.startswith("**Corrie & Daughters** [1]\n\n**Petrel:** She was built")


def test_a_comparison_gives_both_sides(library):
    markdown = library.ask("Which is older, Brandvold Shipyard or Corrie & Daughters?").markdown
    assert "1952" in markdown
    assert "1911" in markdown


def test_a_request_to_compare_gives_each_thing_a_section(library):
    report = library.ask("Compare the Marigold and the Petrel")
    assert headings(report) == ["Marigold", "Petrel"]
    assert report.markdown.index("battery ferry") < report.markdown.index("## Petrel") < report.markdown.index("diesel")


def test_a_second_question_is_read_in_the_light_of_the_first(library):
    markdown = library.ask("Who maintains the Marigold's batteries, and what does the contract cost?").markdown
    assert "140,000 euros" in markdown


def test_a_part_without_an_answer_is_named(library):
    markdown = library.ask("Who built the Petrel? What is the boiling point of ethanol?").markdown
    assert "Corrie" in markdown
    assert "No answer was found to: What is the boiling point of ethanol" in markdown


def test_with_no_round_to_spare_a_part_does_not_take_the_others_answer(library):
    markdown = library.ask("Who built the Petrel? What is the boiling point of ethanol?", max_rounds=1).markdown
    assert "No answer was found to: What is the boiling point of ethanol" in markdown


def test_a_sentence_that_answers_two_parts_is_quoted_once_and_said_to(library):
    markdown = library.ask("Who built the Petrel? When was the Petrel built?").markdown
    assert (markdown.count("1993"), "The same passage answers: When was" in markdown) == (1, True)


def test_each_of_two_questions_is_answered(library):
    markdown = library.ask("Who built the Petrel, and when was the Dunlin bought?").markdown
    assert markdown.index("Corrie") < markdown.index("2009")


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        ("How does the Marigold charge?", ["north berth", "shore battery"]),
        ("青岚电池如何防止电池起火？", ["三道措施", "陶瓷隔热片", "氮气"]),
    ],
)
def test_an_explanation_keeps_the_order_of_its_source(library, question, steps):
    markdown = library.ask(question).markdown
    places = [markdown.index(step) for step in steps]
    assert places == sorted(places)


def test_a_history_has_sections_in_time_order_and_says_nothing_twice(library):
    report = library.ask("How has Port Averil changed over time?")
    assert headings(report)[:4] == [
        "The herring years",
        "Timber and the railway",
        "The great storm",
        "Ferries and wind",
    ]
    years = [int(found[0]) for claim in claims(report) if (found := re.search(r"\b(18|19|20)\d\d\b", claim))]
    assert len(years) > 8
    assert years == sorted(years)
    assert len(set(claims(report))) == len(report.claims)


def test_a_chinese_history_has_sections(library):
    assert headings(library.ask("青岚电池是如何发展起来的？"))[:3] == ["起步", "转向海船", "走向海外"]


def test_every_quote_is_verbatim_from_its_file(library):
    report = library.ask("How has Port Averil changed over time?")
    assert report.citations
    for citation in report.citations:
        assert any(citation.quote in document.text for document in library.read(citation.source).documents)


@pytest.mark.parametrize(
    "question",
    [
        "What is the boiling point of ethanol?",
        "Who founded Microsoft?",
        "What is the harbour master's salary?",
        "How many cars does the Petrel carry?",
        "Where did Edith Quarrendon die?",
        "How has jazz changed over time?",
        "青岚电池的股票代码是多少？",
        "青岚电池的创办人去世于哪一年？",
        "红烧肉怎么做？",
    ],
)
def test_what_the_documents_do_not_answer_gets_no_evidence(library, question):
    report = library.ask(question)
    assert (report.status, report.citations) == ("no_evidence", ())


def test_a_pronoun_under_a_plain_heading_stands_for_the_title(tmp_path):
    (tmp_path / "a.md").write_text(
        "# Kestrel\n\n## Building\n\nThe Kestrel is a submarine. She was built by Orrin Marine."
    )
    with Leadline() as client:
        markdown = client.ask("Who built the Kestrel?", sources=tmp_path).markdown
    assert markdown.endswith("\n\n**Kestrel:** She was built by Orrin Marine. [1]")


def report_on(folder, question, **files):
    for name, text in files.items():
        (folder / f"{name}.md").write_text(text, encoding="utf-8")
    with Leadline() as client:
        return client.ask(question, sources=folder)


def test_a_description_is_given_its_name_and_the_question_is_asked_again(tmp_path):
    sections = {
        "Overview": "Wrenmouth is a town on the coast, with six thousand people.",
        "Industry": "The rotary net loom was invented here in 1871, and three mills still use it.",
        **{f"Street {n}": f"Street {n} of the town has {n} shops and a row of limes." for n in range(2, 14)},
        "Beginnings": "Wrenmouth was founded by Aldith Carne, a salt trader, in 1604.",
    }
    text = "# Wrenmouth\n\n" + "".join(f"## {heading}\n\n{body}\n\n" for heading, body in sections.items())
    other = "# Dunhollow\n\nDunhollow is a town in the hills. Dunhollow was founded by Piers Lacey in 1711."
    report = report_on(tmp_path, "Who founded the town where the rotary net loom was invented?", a=text, b=other)
    first, *rest = claims(report)
    assert "Aldith Carne" in first
    assert "rotary net loom" in rest[0]
    naming, asking = report.rounds[1].steps
    assert (naming.answer, asking.question, asking.after) == ("Wrenmouth", "Who founded Wrenmouth?", (naming.id,))


def test_one_row_of_a_table_does_not_answer_for_another(tmp_path):
    table = "| | Hesk | Orsa |\n|---|---|---|\n| Capital | Lowmarket | Stavnes |\n| Population | 4,100 | 9,300 |"
    assert "9,300" not in report_on(tmp_path, "What is the population of Stavnes?", islands=table).markdown


def test_it_is_not_taken_for_the_title_under_another_heading(tmp_path):
    text = "# Kestrel Line\n\n## Online\n\nKestrel Line built a booking website. It was launched in 1998."
    assert "booking website" in claims(report_on(tmp_path, "When was Kestrel Line launched?", line=text))[0]


def test_a_reader_that_fails_costs_only_a_warning(library, monkeypatch):
    def fail(*_):
        raise ModelError("The reader is down.")

    monkeypatch.setattr(LocalReader, "read", fail)
    report = library.ask("When did the railway close?")
    assert "1978" in report.markdown
    assert "The reader is down." in report.warnings[0]


def test_a_documents_markup_stays_text(tmp_path):
    (tmp_path / "note.txt").write_text("The mooring fee is <img src=x> 9 euros a night [see 4].")
    with Leadline() as client:
        markdown = client.ask("How much is the mooring fee?", sources=tmp_path).markdown
    assert markdown.split("\n\n")[-1] == r"The mooring fee is \<img src=x> 9 euros a night \[see 4\]. [1]"


def test_with_several_documents_each_claim_says_whose_it_is(library):
    markdown = library.ask("Who founded the company that built the Marigold?").markdown
    assert re.search(r"built by Brandvold Shipyard.* — \*Fleet notes\*", markdown)


def test_both_sides_are_cited_though_they_say_the_same(tmp_path):
    files = {name: f"# {name}\n\nIt was founded in Norway." for name in ("Alder", "Birch")}
    report = report_on(tmp_path, "Are Alder and Birch from the same country?", **files)
    assert (report.answer.text, report.answer.citations) == ("yes", (1, 2))


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Are Alder and Birch from the same country?", "yes"),
        ("Which has more employees, Alder or Birch?", "Birch"),
        ("Are Alder and Birch both suppliers?", "yes"),
        ("Are Alder and Birch both insured?", "no"),
        ("Are Alder and Birch both profitable?", None),
    ],
)
def test_two_suppliers_are_compared_by_what_is_said_of_each(tmp_path, question, text):
    alder = "# Alder\n\nAlder is a Dutch supplier of rope. Alder has 40 employees. Alder is insured."
    birch = "# Birch\n\nBirch is a supplier from the Netherlands. Birch has 125 employees. Birch is not insured."
    answer = report_on(tmp_path, question, alder=alder, birch=birch).answer
    assert (answer and (answer.text, answer.citations)) == (text and (text, (1, 2)))


def test_a_father_is_not_given_for_a_grandfather(tmp_path):
    ada = "# Ada Quill\n\nAda Quill is a pilot. Her father was Tom Quill."
    tom = "# Tom Quill\n\nTom Quill was a net maker. His father was Piers Quill."
    assert (
        report_on(tmp_path, "Who is Ada Quill's paternal grandfather?", ada=ada, tom=tom).answer.text == "Piers Quill"
    )


def test_a_birth_name_is_no_birthplace(tmp_path):
    ada = "# Ada Quill\n\nAda Quill (born Adela Marsh Kovacs; 3 May 1950) is a pilot."
    assert not report_on(tmp_path, "Where was Ada Quill born?", ada=ada).answer


def test_a_thing_is_not_compared_with_itself(tmp_path):
    files = {"a": "# Red Tide\n\nRed Tide is a film directed by Ann Lee.", "b": "Ann Lee was born on 3 May 1950."}
    assert not report_on(tmp_path, "Which film has the director born first, Red Tide or Red Tide?", **files).answer


def test_an_answer_of_several_cells_marks_none_that_lie_between_them(tmp_path):
    table = "| Item | 2019 | Note | 2018 |\n|---|---|---|---|\n| Fuel | 3 | up | 2 |\n| Harbour dues | 45 | flat | 41 |"
    answer = report_on(tmp_path, "What were the harbour dues in 2018 and 2019 respectively?", costs=table).answer
    assert (answer.text, answer.start, answer.end) == ("41; 45", None, None)


def test_an_answer_is_found_at_the_end_of_a_very_long_hit(tmp_path):
    log = " ".join(f"On day {n} the dredger lifted {n * 7} tonnes of silt." for n in range(140))
    (tmp_path / "log.md").write_text(f"# Log\n\n{log} The Skua was designed by Mira Voss.")
    flow = chain("keyword", ("expand", {"before": 9000}), "answer")
    with Leadline() as client:
        assert client.ask("Who designed the Skua?", sources=tmp_path, flow=flow).answer.text == "Mira Voss"


def test_with_the_ranker_down_the_reader_is_not_blamed_and_no_needless_hop_leads(tmp_path, monkeypatch):
    def fail(*_):
        raise ModelError("The ranker is down.")

    monkeypatch.setattr(LocalRanker, "score", fail)
    text = "# Kestrel Line\n\nThe Kestrel Line was founded by Odile Marsh in 1961.\n\n"
    report = report_on(
        tmp_path, "Who founded the Kestrel Line?", a=f"{text}## People\n\nOdile Marsh was born in Varde."
    )
    assert "founded by Odile Marsh" in claims(report)[0]
    assert report.warnings and not any("question-answering" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which is a marine biologist, Ada Quill or Odile Marsh?", "Odile Marsh"),
        ("Which is an astronomer, Ada Quill or Odile Marsh?", None),
        ("What profession do Ada Quill and Odile Marsh have in common?", "painter"),
        ("Which poet wrote Salt Roads?", "Ada Marie Quill"),
    ],
)
def test_two_people_are_told_apart_by_what_is_said_of_each(tmp_path, question, answer):
    (folder := tmp_path / "people").mkdir()
    (folder / "a.md").write_text("# Ada Quill\n\nAda Marie Quill is a poet and painter. She wrote Salt Roads.", "utf-8")
    (folder / "b.md").write_text("# Odile Marsh\n\nOdile Marsh is a marine biologist, pilot and painter.", "utf-8")
    with Leadline(tmp_path / "home") as client:
        report = client.ask(question, sources=folder)
    assert (report.answer and report.answer.text) == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which band took its name from a hat, Red Tide or Low Water?", None),
        ("Did Red Tide or Low Water record the album Salt Roads?", "Red Tide"),
    ],
)
def test_a_choice_is_not_made_by_whose_passage_was_read(tmp_path, question, answer):
    red = "# Red Tide\n\nRed Tide is a band that took its name from a poem. Red Tide recorded the album Salt Roads."
    report = report_on(tmp_path, question, a=red, b="# Low Water\n\nLow Water is a band from Varde.")
    assert (report.answer and report.answer.text) == answer


def test_one_of_two_is_no_short_answer(tmp_path):
    text = "The company's plant is at Varde and the other one, owned by its subsidiary, is located at Hesk."
    report = report_on(tmp_path, "Where are the two plants of the company located?", a=text)
    assert text in report.markdown
    assert not report.answer or all(place in report.answer.text for place in ("Varde", "Hesk"))


def test_a_long_list_of_names_from_a_table_leads(tmp_path):
    crew = [f"Capt. {name} A. Voss" for name in ("Ann", "Ben", "Cat", "Dan")]
    table = "| Name | Team |\n|-|-|\n| Eve Lim | Galley |\n" + "".join(f"| {name} | Deck |\n" for name in crew)
    assert report_on(tmp_path, "Who is in the deck team?", crew=table).markdown.startswith(f"**{'; '.join(crew)}**")


@pytest.mark.parametrize(("press", "said"), [("press and hold", "Sounds the horn"), ("press twice", None)])
def test_a_row_in_words_answers_for_its_own_name(tmp_path, press, said):
    manual = (
        "# Helm\n\n## Red button\n\n| Operation | Function |\n|-|-|\n"
        "| Press once | Shows the depth under the keel in metres. |\n"
        "| Press and hold | Sounds the horn for as long as needed. |"
    )
    report = report_on(tmp_path, f"What will happen when you {press} the red button?", helm=manual)
    assert said in claims(report)[0] if said else "Sounds the horn" not in report.markdown.split("\n")[0]


@pytest.mark.parametrize(("role", "name"), [("governor", "Ada Quill"), ("treasurer", None)])
def test_a_cover_answers_a_question_that_names_its_page(tmp_path, role, name):
    lines = ("Harbour Plan", "2016-2018", "Ada Quill", "Governor")
    cover = [at(200, 150 + 60 * n, line) for n, line in enumerate(lines)]
    (tmp_path / "plan.pdf").write_bytes(pdf(cover, [at(72, 100, "The quay will be rebuilt over three years.")]))
    with Leadline() as client:
        report = client.ask(f"What is the name of the {role} on the first page?", sources=tmp_path)
    assert name in report.markdown if name else report.status == "no_evidence"


@pytest.mark.parametrize(
    ("post", "name"),
    [
        ("founded Kestrel and served as its CEO for six years", None),
        ("is our Chief People Officer", None),
        ("was President and CEO of Kestrel", None),
        ("has served as Brandvold's CEO since 2019", "Ada Quill"),
        ("is the CEO of Brandvold", "Ada Quill"),
    ],
)
def test_an_officers_post_at_another_firm_is_not_taken_for_this_ones(tmp_path, post, name):
    answer = report_on(tmp_path, "Who is Brandvold's CEO?", a=f"# Brandvold\n\n## Officers\n\nAda Quill {post}.").answer
    assert (answer and answer.text) == name
