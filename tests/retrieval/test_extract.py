import pytest

from tests.retrieval.library import chain, library

SECTIONS = [
    "The quay was built of stone. It has stood for a century.",
    "The ferry is blue. The ferry fare is ten euros. Dogs travel free.",
    "The tide turns at noon. Swimmers should take care.",
    "灯塔建于1874年。灯塔每晚八点点亮。守塔人已经离开。",
]
TEXT = "".join(f"## Part\n\n{section}\n\n" for section in SECTIONS).strip()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with library(tmp_path_factory.mktemp("extract"), {"port.md": TEXT}) as client:
        yield client


@pytest.fixture(scope="module")
def text(client):
    return client.read(client.settings.home.parent / "files" / "port.md").documents[0].text


@pytest.mark.parametrize(
    ("query", "sentence"),
    [("What is the ferry fare in euros?", "The ferry fare is ten euros."), ("几点点亮", "灯塔每晚八点点亮。")],
)
def test_spans_point_at_the_answering_sentence_in_the_document(client, text, query, sentence):
    hit = client.search(query, flow=chain("keyword", "extract")).hits[0]
    assert [text[span.start : span.end] for span in hit.spans] == [sentence]
    assert hit.text in SECTIONS


def test_a_hit_that_shares_no_word_gets_no_span(client):
    assert {hit.spans for hit in client.search("boat ticket", flow=chain("dense", "extract")).hits} == {()}


def test_expand_adds_whole_sentences_within_its_reach(client, text):
    [hit] = client.search("fare", flow=chain("keyword", ("expand", {"before": 45, "after": 40}))).hits
    assert hit.text == text[hit.start : hit.end]
    assert hit.text.startswith("It has stood")
    assert hit.text.endswith("turns at noon.")


def test_expanded_hits_never_overlap(client, text):
    hits = client.search("quay fare swimmers", flow=chain("keyword", "expand")).hits
    first, second, third = sorted(hits, key=lambda hit: hit.start)
    assert first.end <= second.start and second.end <= third.start
    assert third.end == len(text)
