import pytest

from leadline import Flow, Hit, Leadline, Recall
from tests.retrieval.library import EXAMPLES, chain, library

FILLER = [
    "The committee met on the first working day and approved the minutes of the last meeting.",
    "Heating costs rose again, and members asked for a report on insulation before the winter.",
    "A quotation for resurfacing the car park was judged too high and will be sought again.",
    "The auditor found the accounts in order and praised the handling of petty cash.",
    "Several members were born in the town and remember when the pier was first painted.",
    "Students from the college visited in spring to study how pumps are maintained.",
]


def minutes(*paragraphs):
    """A long document with a useless title, in which each paragraph is a passage."""
    filler = [f"{text} This was item {n}." for n, text in enumerate(FILLER * 3)]
    return "# Document 1\n\n" + "".join(f"## Item\n\n{text}\n\n" for text in (*filler[:9], *paragraphs, *filler[9:]))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    with Leadline(home=tmp_path_factory.mktemp("examples")) as client:
        client.add(EXAMPLES)
        yield client


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    files = {
        "scan001.md": minutes("The flooding of the pump room was traced to a valve, and is tracked as OPS-4417."),
        "scan002.md": minutes(
            "Last week OPS-4417 was closed by Ingrid Halloran, who fitted a bronze part.",
            "Last week OPS-4471 was closed by Piet Marsh, who changed a fuse.",
        ),
        "scan003.md": minutes("We welcome Ingrid Halloran, who trained at Stavnes Polytechnic."),
    }
    with library(tmp_path_factory.mktemp("office"), files, metadata={"team": "works"}) as client:
        yield client


def holding(hits, text):
    return next((hit for hit in hits if text in hit.text), None)


@pytest.mark.parametrize(
    ("question", "name", "answer"),
    [
        ("Who founded the company that built the Marigold?", "Brandvold Shipyard", "Sunniva Aldous"),
        ("where was the designer of the skerrow light born?", "Edith Quarrendon", "born in Lowmarket"),
        ("When does the contract for the Marigold's batteries expire?", "HT-2291", "31 March 2032"),
        ("What award did the skipper of the Dunlin receive?", "Tomas Ekwall", "Silver Oar"),
        ("青岚电池的创办人毕业于哪所大学？", "沈若舟", "临澜理工大学"),
    ],
)
def test_the_second_hop_is_found_through_a_name_or_code(examples, question, name, answer):
    hits = examples.search(question, flow="deep", k=4).hits
    hit = holding(hits, answer)
    assert hit.via.name == name
    assert name in next(parent for parent in hits if parent.id == hit.via.hit).text
    assert {"keyword", "dense", "follow", "rank"} <= hit.signals.keys()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How tall is the Skerrow Light?", "31 metres"),
        ("How does the Marigold charge?", "north berth"),
        ("When did the railway close?", "closed in 1978"),
        ("青岚电池如何防止电池起火？", "陶瓷隔热片"),
    ],
)
def test_a_single_hop_question_keeps_its_answer_first(examples, question, answer):
    hits = examples.search(question, flow="deep").hits
    assert answer in hits[0].text
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_code_is_followed_through_long_documents_with_useless_titles(office):
    question = "Who fixed the cause of the flooding in the pump room?"
    assert not holding(office.search(question, flow="standard", k=3).hits, "closed by Ingrid")
    assert holding(office.search(question, flow="deep", k=3).hits, "closed by Ingrid").via.name == "OPS-4417"


def test_a_name_leads_to_what_was_added_since_and_never_out_of_the_scope(office, tmp_path):
    (tmp_path / "secret.md").write_text("OPS-4417 is a claim against the valve's maker.")
    office.add(tmp_path / "secret.md", metadata={"team": "legal"})
    question = "What came of the flooding in the pump room?"
    assert holding(office.search(question, flow="deep", k=5).hits, "a claim").via.name == "OPS-4417"
    assert not holding(office.search(question, flow="deep", k=100, where={"team": "works"}).hits, "a claim")
    office.remove(tmp_path / "secret.md")


def test_an_ordinary_word_in_a_heading_is_not_followed(tmp_path):
    files = {
        "a.md": "# Notes\n\n## Dredging\n\nThe channel silts up every winter. Dredging costs a fortune.",
        "b.md": "Nobody enjoys dredging, least of all in the rain.",
    }
    with library(tmp_path, files) as client:
        assert [hit.via for hit in client.search("When does the channel silt up?", flow="deep").hits] == [None, None]


def test_it_works_after_keywords_alone(examples):
    result = examples.search("Who founded the company that built the Marigold?", flow=chain("keyword", "follow"), k=4)
    assert holding(result.hits, "Sunniva Aldous").via
    assert not result.degraded


def test_a_hit_from_outside_the_library_keeps_its_place(examples):
    class Mixed(Recall):
        def process(self, ctx, hits):
            first, *rest = ctx.services.store.keyword(ctx.query, ctx.scope, 10)
            return [first, Hit(id="web", text="From the web."), *rest]

    flow = Flow.load(chain("mixed", "follow"), processors={"mixed": Mixed})
    assert examples.search("Who built the Marigold?", flow=flow).hits[1].id == "web"


@pytest.mark.parametrize("question", ["???", "the", "🙂", "Zanzibar " * 800])
def test_no_question_makes_it_fail(examples, question):
    assert not examples.search(question, flow="deep").degraded
