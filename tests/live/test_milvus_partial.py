"""Folders that are too large for the cache: how many requests a search takes, and that what is kept stays right."""

import pytest

from leadline import Leadline
from leadline.core.records import Collection, Phrase, Scope
from leadline.index.memo import one_search
from leadline.index.milvus import cache, kept, outline, partial
from tests.index.entries import entry, unit
from tests.live.milvus import files_kept, requests_sent, wait_for_cache

pytestmark = pytest.mark.live
ONE = Scope(("c",), sources=("/docs/one",))


@pytest.fixture
def sent():
    with requests_sent() as sent:
        yield sent


def write_manuals(folder, *names):
    folder.mkdir()
    for name in names:
        sections = (
            f"## Brake {n}\n\nAda Quill{n} of Hesk Quay set brake {n} to {n + len(name)} Nm." for n in range(40)
        )
        (folder / f"{name}.md").write_text("\n\n".join([f"# {name.replace('-', ' ')}", *sections]))
    return folder


@pytest.mark.parametrize(
    ("where", "first_search"),
    [
        (None, {"hybrid": 11, "deep": 18}),
        ({"team": "port"}, {"hybrid": 11, "deep": 23}),
        ({"year": {"$gte": 2020}}, {"hybrid": 12, "deep": 24}),
    ],
)
def test_a_search_of_a_folder_takes_few_requests_and_finds_what_the_cache_finds(
    milvus_url, sent, home, tmp_path, monkeypatch, where, first_search
):
    questions = {
        "Who set brake 7?": 0,
        "Who set brake 12 of the Osprey winch?": 1,
        "What is brake 3 set to in the Kestrel hoist manual of 2021?": 2,
    }
    """With the requests for their files: one for the chunks, and one for the covers that tell editions apart."""

    def search(question, flow):
        sent.clear()
        result = client.search(question, flow=flow, where=where)
        wait_for_cache()
        assert not result.degraded
        return [(hit.id, hit.score, hit.via) for hit in result.hits], result.answers

    def warm_up():
        for _ in range(4):
            search("Who built Hesk Quay?", "deep")

    with Leadline(home, store=milvus_url) as client:
        names = "Kestrel-hoist-manual-2021", "Kestrel-hoist-manual-2023", "Osprey-winch"
        client.add(write_manuals(tmp_path / "port", *names), metadata={"team": "port", "year": 2024})
        client.add(write_manuals(tmp_path / "yard", "Heron-crane"), metadata={"team": "yard", "year": 2010})
        client.reindex("default")  # Lite ranks by the statistics of each add apart.
        warm_up()
        expected = {}
        for asked in ((question, flow) for question in questions for flow in ("hybrid", "deep")):
            expected[asked] = search(*asked)
            assert len(sent) <= 2
    for (question, flow), found in expected.items():
        with Leadline(home, store=milvus_url) as client:
            assert search(question, flow) == found
            assert len(sent) <= first_search[flow]
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    with files_kept() as forget_files, Leadline(home, store=milvus_url) as client:
        warm_up()
        for (question, flow), found in expected.items():
            forget_files()
            assert search(question, flow) == found
            assert len(sent) <= (3 + questions[question] if flow == "hybrid" else 11)
            assert search(question, flow) == found
            assert len(sent) <= (3 if flow == "hybrid" else 9)


@pytest.fixture
def machines(sent, open_milvus, monkeypatch):
    """One that searches and one that writes."""
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    reader, writer = open_milvus(), open_milvus("there")
    writer.save_collection(Collection(name="c", embedder="any"))
    writer.write("c", [ticket("one", "Fare 10.", "Tide 4."), ticket("two", "Fare 5.", team="yard")])
    return reader, writer


def ticket(name, *texts, team="port"):
    return entry(name, *texts, title="Hesk", metadata={"team": team})


def settled(store, read):
    """What is read is the same before anything is kept, and after."""
    found = []
    for _ in range(6):
        with one_search():
            found.append(read(store))
        wait_for_cache()
    assert found == found[:1] * 6
    return found[0]


def fares(store, scope=ONE):
    hits = store.keyword("fare", scope, 5)
    assert all(hit.text in store.text(hit) for hit in hits)
    return [hit.text for hit in hits]


def test_what_is_kept_gives_way_to_another_machines_change(machines, sent):
    def read(store):
        port = Scope(("c",), {"team": "port"})
        subjects = sum(each.total for each in store.about(["hesk"], port, 5).values())
        return fares(store), store.frequencies([], ONE)[1], store.frequencies(["fare"], port)[0]["fare"], subjects

    reader, writer = machines
    changes = [
        (lambda: None, (["Fare 10."], 2, 1, 1)),
        (lambda: writer.write("c", [ticket("one", "Fare 20.", team="yard")]), (["Fare 20."], 1, 0, 0)),
        (lambda: writer.write("c", [ticket("three", "Fare 3.")]), (["Fare 20."], 1, 1, 1)),
        (lambda: writer.remove_sources("c", ["/docs/one"]), ([], 0, 1, 1)),
        (
            lambda: writer.rebuild(Collection(name="c", embedder="b"), [ticket("one", "Fare 7.")]),
            (["Fare 7."], 1, 1, 1),
        ),
    ]
    for change, expected in changes:
        change()
        assert settled(reader, read) == expected
        sent.clear()
        with one_search():
            assert (read(reader), sent) == (expected, ["Query"])


def test_a_kept_file_is_not_found_outside_the_scope(machines):
    reader, _ = machines
    settled(reader, fares)
    with one_search():
        [hit] = reader.keyword("fare", ONE, 5)
        for scope in (ONE.replace(where={"team": "yard"}), ONE.replace(phrases=(Phrase("nowhere"),))):
            assert reader.keyword("fare", scope, 5) == reader.dense(unit(1, 0, 0), scope, 5) == []
            assert (reader.about(["hesk"], scope, 5), reader.passages([hit.id], scope)) == ({}, [])
        for scope in (Scope(("c",), {"team": "yard"}), Scope(("c",), sources=("/docs/two",))):
            assert reader.chunks("/docs/one", scope) == reader.passages([hit.id], scope) == []
        assert reader.keyword("fare", ONE, 5, ["prose"]) == []


def test_a_file_that_grows_during_a_search_is_not_read_in_part(machines):
    reader, writer = machines
    settled(reader, lambda store: store.frequencies([], ONE))
    with one_search():
        reader.collections()
        writer.write("c", [ticket("one", *(f"Fare {n}." for n in range(5)))])
        assert len(fares(reader)) == 5


@pytest.mark.parametrize(("module", "limit"), [(partial, "FEW_ROWS"), (outline, "MOST_SOURCES"), (kept, "MOST_BYTES")])
def test_what_is_too_large_to_keep_is_searched_on_the_server(machines, sent, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    machines[1].write("c", [ticket("one", "Fare 10.", *(f"Tide {n}." for n in range(30)))])
    assert settled(machines[0], fares) == ["Fare 10."]
    sent.clear()
    with one_search():
        fares(machines[0])
    assert "Search" in sent


def test_long_texts_come_in_one_reply(machines, sent):
    reader, writer = machines
    writer.write("c", [ticket(name, *(f"Fare {name} {n}. " * 2000 for n in range(4))) for name in ("one", "two")])
    settled(reader, lambda store: store.frequencies([], ONE))
    with one_search():
        hits = reader.keyword("fare", Scope(("c",)), 8)
        sent.clear()
        assert [hit.text in reader.text(hit) for hit in hits] == [True] * 8
    assert sent == ["Query"]
