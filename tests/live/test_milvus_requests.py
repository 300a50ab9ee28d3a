"""How many requests a search sends to Milvus, and that what it keeps in memory instead is never out of date."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from leadline import Leadline
from leadline.core.errors import StoreError
from leadline.core.records import Collection, Scope
from leadline.index.base import Found
from leadline.index.memo import one_search
from leadline.index.milvus import cache, counts, reader, tables
from leadline.index.milvus.connection import UnreachableError
from leadline.index.milvus.key_value import KeyValueTable
from leadline.index.sqlite import SQLiteStore
from tests.index.entries import entry, unit
from tests.live.milvus import requests_sent, wait_for_cache

pytestmark = pytest.mark.live
HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"
QUESTION = "Where was the designer of the Skerrow Light born?"


@pytest.fixture
def sent():
    with requests_sent() as sent:
        yield sent


def test_a_search_of_a_cached_collection_sends_few_requests_and_finds_the_same(milvus_url, sent, home, monkeypatch):
    def search(flow):
        sent.clear()
        result = client.search(QUESTION, flow=flow)
        assert not result.degraded
        return [(hit.id, hit.score, hit.relevance, hit.via) for hit in result.hits], result.answers

    with Leadline(home, store=milvus_url) as client:
        client.add(HARBOUR)
        with monkeypatch.context() as patch:
            patch.setattr(cache, "MOST_BYTES", 0)
            expected = {flow: search(flow) for flow in ("hybrid", "deep")}
        assert 3 < len(sent) <= 10
    with Leadline(home, store=milvus_url) as client:
        for other in ("ferry fares in the harbour", "the Skerrow Light"):
            client.search(other)
        wait_for_cache()
        for flow in expected:
            assert search(flow) == expected[flow]
            assert len(sent) <= 3


@pytest.fixture
def store(sent, open_milvus):
    store = open_milvus()
    store.save_collection(Collection(name="c", embedder="any"))
    return store


def test_a_first_search_only_connects_and_reads(store, open_milvus, sent):
    store.write("c", [entry(str(n), " ".join(f"quay{n}x{m}" for m in range(1000))) for n in range(10)])
    sent.clear()
    with one_search():
        assert len(open_milvus().keyword("quay7x7", Scope(("c",)), 5)) == 1
    assert sent == ["Connect", "GetVersion", "Query", "Search", "Query"]  # The last is a tally of several rows.


def test_a_server_that_does_not_answer_is_waited_for_once(open_milvus, monkeypatch):
    def unanswered(_, method, *arguments, **options):
        asked.append(method)
        raise UnreachableError

    asked = []
    monkeypatch.setattr(tables.Server, "call", unanswered)
    with pytest.raises(StoreError):
        open_milvus().collections()
    assert asked == ["query"]


@pytest.mark.parametrize(("rows", "requests"), [(1, 1), (3, 1), (20, 2)])
def test_a_text_of_several_rows_comes_in_one_reply_and_a_huge_one_in_two(store, sent, rows, requests):
    own = entry("one", "Fare 10.")
    text = "Fare 10." + "".join(f"{n:9} " for n in range((rows - 1) * tables.LONGEST // 10))
    store.write("c", [own.replace(document=own.document.replace(text=text))])
    with one_search():
        [hit] = store.keyword("fare", Scope(("c",)), 5)
        sent.clear()
        assert (store.text(hit), sent) == (text, ["Query"] * requests)


def test_the_chunks_of_a_long_document_come_in_one_reply(store, sent):
    store.write("c", [entry("one", *(texts := [f"Crane {n}." for n in range(500)]))])
    with one_search():
        store.collections()
        sent.clear()
        assert ([hit.text for hit in store.chunks("/docs/one", Scope(("c",)))], sent) == (texts, ["Query"])


def test_files_are_counted_from_the_list_of_documents(store, sent):
    store.write("c", [entry("a", "Tides.", "Fares."), entry("b", "Cranes."), entry("c", "Quays.", source="/other")])
    store.write("c", [entry("b", "Cranes.", "Ropes.", "Nets.")])
    sizes = {"/docs/a": 2, "/docs/b": 3, "/docs": 5, "/other": 1, "/nowhere": 0}
    with one_search():
        store.collections()
        sent.clear()
        assert {source: store.frequencies([], Scope(("c",), sources=(source,)))[1] for source in sizes} == sizes
        assert sent == ["Query"]
        assert store.frequencies([], Scope(("c",), {"team": "port"}, ("/docs",)))[1] == 0


def test_a_short_file_is_searched_by_words_and_by_meaning_in_one_request(store, sent):
    store.write("c", [entry("one", "Fare 10.", "Tide 4.", metadata={"team": "port"}), entry("two", "Fare 5.")])
    scope = Scope(("c",), sources=("/docs/one",))
    with one_search():
        store.frequencies(["fare"], Scope(("c",)))
        store.frequencies([], scope)
        sent.clear()
        assert [hit.text for hit in store.keyword("fare", scope, 5)] == ["Fare 10."]
        assert [hit.text for hit in store.dense(unit(1, 0, 0), scope, 5)] == ["Fare 10.", "Tide 4."]
        assert sent == ["Query"]
        assert store.keyword("fare", scope.replace(where={"team": "yard"}), 5) == []
        assert store.dense(unit(1, 0, 0), scope, 5, ["prose"]) == []


def test_a_short_file_that_grows_during_a_search_is_not_read_in_part(store, open_milvus):
    store.write("c", [entry("one", "Tide 4.")])
    scope = Scope(("c",), sources=("/docs/one",))
    with one_search():
        store.frequencies([], scope)
        open_milvus("there").write("c", [entry("one", *(f"Tide {n}." for n in range(60)), "Fare 10.")])
        assert [hit.text for hit in store.keyword("fare", scope, 1)] == ["Fare 10."]


def test_many_names_and_terms_take_no_more_requests_than_one(store, sent):
    names, scope = [f"Quay{n}" for n in range(30)], Scope(("c",))
    store.write("c", [entry(str(n), " ".join(names[n % 2 :]), title=f"Pier{n}") for n in range(40)])
    sent.clear()
    with one_search():
        mentions = store.mentioning(names, "pier1 pier2", scope, 3, ["debris"])
        subjects = store.about([f"pier{n}" for n in range(500)], scope, 3)
    assert ([found.total for found in mentions.values()], len(subjects)) == ([20] + [40] * 29, 40)
    assert sent == ["Query", "Query", "HybridSearch"]  # The catalogue, the tally and the names.


def test_a_new_question_takes_three_requests_and_one_more_for_each_hop(milvus_url, sent, home, tmp_path, monkeypatch):
    records = [
        {"id": str(n), "title": f"Pier {n}", "text": f"Pier {n} of Hesk Quay was built by Ada Quill{n}, after Pier 7."}
        for n in range(50)
    ]
    records += [{"id": f"a{n}", "title": f"Ada Quill{n}", "text": f"She was born in Port{n}."} for n in range(50)]
    (file := tmp_path / "piers.jsonl").write_text("\n".join(map(json.dumps, records)))
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    with Leadline(home, store=milvus_url) as client:
        client.add(file)
        client.search("tides")
        for flow, pier, most in ("hybrid", 12, 3), ("deep", 34, 9):
            sent.clear()
            result = client.search(f"Where was the builder of Pier {pier} born?", flow=flow)
            assert (result.hits[0].document_id, result.degraded) == (str(pier), False)
            assert len(sent) <= most
    assert "a34" in [hit.document_id for hit in result.hits if hit.via]


def test_the_passages_about_a_common_name_come_with_its_mentions(store, sent):
    scope = Scope(("c",))
    others = [entry(str(n), "hesk quay, hesk quay") for n in range(50)]
    store.write("c", [*others, entry("own", "It has " + "many " * 50 + "cranes.", title="Hesk Quay")])
    with one_search():
        store.frequencies(["hesk"], scope)
        sent.clear()
        assert store.about(["hesk quay", "nowhere"], scope, 0) == {"hesk quay": Found([], 1)}
        store.mentioning(["Hesk Quay"], "", scope, 3)
        assert [hit.document_id for hit in store.about(["hesk quay"], scope, 4)["hesk quay"].hits] == ["own"]
    assert sent == ["HybridSearch"]


def test_a_common_name_is_counted_by_its_rarest_word_whether_cached_or_not(store):
    texts = ["hesk quay"] * 40 + ["hesk"] * 5 + ["quay"] * 9 + ["hesk light"] * 2 + ["light"]
    store.write("c", [entry("one", *texts)])
    for _ in range(3):
        with one_search():
            found = store.mentioning(["Hesk Quay", "Hesk Light"], "", Scope(("c",)), 1)
        assert {name: each.total for name, each in found.items()} == {"Hesk Quay": 47, "Hesk Light": 2}
        wait_for_cache()


def test_a_search_reads_no_row_twice(store, sent):
    scope = Scope(("c",))
    store.write("c", [entry("one", "Fare 10.")])
    with one_search():
        [hit] = store.keyword("fare", scope, 5)
        sent.clear()
        assert store.keyword_scores("fare", [hit.id], scope) == {hit.id: hit.score}
        assert store.vectors([hit.id], scope)[hit.id].tolist() == unit(1, 0, 0).tolist()
        assert ([each.text for each in store.passages([hit.id], scope)], sent) == (["Fare 10."], [])
        assert store.passages([hit.id], Scope(("c",), {"team": "port"})) == []


@pytest.mark.parametrize("listed", [5, 100])
def test_common_names_are_found_and_counted_as_in_sqlite(store, tmp_path, monkeypatch, listed):
    def found(store, where, without):
        scope = Scope(("c",), where)
        mentions = store.mentioning(["Hesk", "Hesk Quay", "Pier7", "Nowhere"], "tide", scope, 1, without)
        subjects = store.about(["hesk", *(f"pier{n}" for n in range(60))], scope, 2, without)
        return {name: (each.total, [hit.id for hit in each.hits]) for name, each in (mentions | subjects).items()}

    monkeypatch.setattr(counts, "_LISTED", listed)
    monkeypatch.setattr(reader, "_RARE", 4)
    monkeypatch.setattr(reader, "_MOST_SUBJECTS", 24)
    entries = [
        entry(
            str(n),
            ("at hesk quay" if n % 5 else "at hesk") + " tide" * n,
            title="Hesk" if n < 10 else f"Pier{n}",
            metadata={"team": n % 2},
            kind="prose" if n % 4 else "code",
        )
        for n in range(60)
    ]
    with closing(SQLiteStore(tmp_path / "library.db")) as sqlite:
        sqlite.save_collection(Collection(name="c", embedder="any"))
        for each in (store, sqlite):
            each.write("c", entries)
        for limits in ({}, ()), ({}, ["code"]), ({"team": 0}, ["code"]):
            assert found(store, *limits) == found(sqlite, *limits)


@pytest.fixture
def machines(open_milvus, sent):
    """One that has searched once, so that its next search loads the collection, and one that writes."""
    reader, writer = open_milvus(), open_milvus("there")
    writer.save_collection(Collection(name="c", embedder="any"))
    writer.write("c", [entry("one", "Fare 10."), entry("two", "Fare 5.")])
    fares(reader)
    return reader, writer


def fares(store):
    with one_search():
        hits = store.keyword("fare", Scope(("c",)), 5)
        assert [store.text(hit) for hit in hits] == [hit.text for hit in hits]
    wait_for_cache()
    return sorted(hit.text for hit in hits)


def test_the_next_search_sees_what_another_machine_has_changed(machines, sent):
    reader, writer = machines
    changes = [
        (lambda: writer.write("c", [entry("one", "Fare 20.")]), ["Fare 20.", "Fare 5."]),
        (lambda: writer.remove_sources("c", ["/docs/two"]), ["Fare 20."]),
        (lambda: writer.rebuild(Collection(name="c", embedder="new"), [entry("one", "Fare 30.")]), ["Fare 30."]),
        (lambda: writer.drop_collection("c"), []),
    ]
    for change, expected in changes:
        before = fares(reader)
        sent.clear()
        assert (fares(reader), sent) == (before, ["Query"])
        change()
        assert fares(reader) == expected


def test_a_collection_that_changes_while_it_is_loaded_is_not_cached_half_changed(machines, monkeypatch):
    reader, writer = machines
    find = KeyValueTable.find

    def overtaken(table, sort, *arguments):
        if sort == "text":
            writer.write("c", [entry("one", "Fare 20.")])
        return find(table, sort, *arguments)

    monkeypatch.setattr(KeyValueTable, "find", overtaken)
    with one_search():
        reader.collections()
        wait_for_cache()
        assert fares(reader) == ["Fare 20.", "Fare 5."]


def test_a_collection_that_is_larger_than_it_seemed_is_searched_on_the_server(machines, sent, monkeypatch):
    reader, writer = machines
    monkeypatch.setattr(cache, "MOST_BYTES", 20_000)
    writer.write("c", [entry("one", "Fare 20.", metadata={"notes": "x" * 20_000})])
    for _ in range(3):
        sent.clear()
        assert fares(reader) == ["Fare 20.", "Fare 5."]
    assert "Search" in sent
