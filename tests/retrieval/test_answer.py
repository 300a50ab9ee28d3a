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
