"""What is particular to the Milvus store, on a real server process. The contract covers the rest."""

import json
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest

from leadline import Leadline
from leadline.core.errors import StoreError
from leadline.core.records import Block, Collection, Scope
from leadline.core.tables import rows as table_rows
from leadline.index.base import Finished
from leadline.index.listing import Selection
from leadline.index.milvus import catalogue, key_value, lease, reader, tables, writing
from leadline.index.milvus.connection import Address, connect
from leadline.index.milvus.filters import literal
from leadline.index.milvus.store import MilvusStore
from leadline.index.milvus.tables import Server
from leadline.index.sqlite import SQLiteStore
from leadline.ingest import manifest, upkeep
from tests.index.entries import entry, unit
from tests.ingest.conftest import english, folder, library, pool  # noqa: F401
from tests.ingest.test_sync import embedded, vectors  # noqa: F401
from tests.live.milvus import Milvus
from tests.server.serving import eventually

# ruff: noqa: F811

pytestmark = pytest.mark.live
SCOPE = Scope(("c",))
HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"


@pytest.fixture
def store(open_milvus):
    store = open_milvus()
    store.save_collection(Collection(name="c", embedder="any"))
    return store


@pytest.fixture
def raw(milvus_url):
    """Milvus's own client, on the same database."""
    with closing(connect(Address.parse(milvus_url))) as client:
        yield client


@pytest.fixture
def on_milvus(library, open_milvus):
    library.store.close()
    library.store = open_milvus()
    return library


class Crash(BaseException):
    pass


@pytest.fixture
def crashing(monkeypatch):
    """Runs an action that gets no further than its first few changes on the server. Tells whether it finished."""
    call = Server.call
    monkeypatch.setattr(lease, "RENEW_SECONDS", 3600)

    def crashing(changes, action):
        made = count()

        def limited(server, method, *arguments, **options):
            if method.startswith(("upsert", "delete", "create", "drop")) and next(made) >= changes:
                raise Crash
            return call(server, method, *arguments, **options)

        with monkeypatch.context() as patch, suppress(Crash):
            patch.setattr(Server, "call", limited)
            action()
            return True
        return False

    return crashing


def rows_on(raw):
    """How many rows each table has, by the last word of its name."""
    sizes = [(name, raw.query(name, output_fields=["count(*)"])[0]["count(*)"]) for name in raw.list_collections()]
    return sorted((name.rpartition("_")[2], size) for name, size in sizes)


def served(store):
    return sorted(hit.text for hit in store.keyword("fare tide crane", SCOPE, 10))


def jsonl(**texts):
    return "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in texts.items())


def test_an_update_cut_at_any_request_loses_nothing_and_the_next_add_cleans_up(on_milvus, folder, raw, crashing):
    def version(fare, **more):
        return folder({"a.jsonl": jsonl(fare=f"The fare is {fare}.", tide="The tide turns.", **more)})

    on_milvus.add(docs := version(10, crane="A crane."))
    clean = rows_on(raw)
    for changes in count():
        finished = crashing(changes, lambda: on_milvus.add(version(20)))
        fares = [text for text in served(on_milvus.store) if "fare" in text]
        assert fares in (["The fare is 10."], ["The fare is 20."])
        assert fares == [on_milvus.store.text(hit) for hit in on_milvus.found("fare")]
        assert on_milvus.found("tide")
        in_folder = SCOPE.replace(sources=(str(docs),))
        assert on_milvus.store.frequencies([], in_folder)[1] == len(served(on_milvus.store))
        # Going back is the harder case: what is half replaced must not pass for unchanged.
        on_milvus.add(version(10, crane="A crane."))
        assert served(on_milvus.store) == ["A crane.", "The fare is 10.", "The tide turns."]
        assert (on_milvus.collection().documents, on_milvus.collection().chunks, rows_on(raw)) == (3, 3, clean)
        assert on_milvus.store.frequencies(["10", "20", "crane"], SCOPE)[0] == {"10": 1, "20": 0, "crane": 1}
        if finished:
            break
    assert changes > 10


def test_an_edit_or_a_move_reuses_the_stored_vectors(on_milvus, folder, embedded):
    text = "# Port\n\n## Fares\n\nThe ferry costs 10.\n\n## Tides\n\nThe tide turns."
    on_milvus.add(folder({"a/port.md": text}))
    embedded.clear()
    on_milvus.add(docs := folder({"a/port.md": text.replace("10", "20")}))
    (docs / "a").rename(docs / "b")
    on_milvus.add(docs)
    assert embedded == ["The ferry costs 20."]
    on_milvus.add(docs, collection="afresh")
    assert vectors(on_milvus, "c") == vectors(on_milvus, "afresh") != {}


def test_a_first_add_cut_at_any_request_is_finished_by_the_next(on_milvus, folder, raw, crashing, open_milvus):
    docs = folder({"a.md": "The tide turns."})
    for changes in count():
        for table in raw.list_collections():
            raw.drop_collection(table)
        on_milvus.store = open_milvus()
        finished = crashing(changes, lambda: on_milvus.add(docs))
        on_milvus.store = open_milvus()
        on_milvus.add(docs)
        assert served(on_milvus.store) == ["The tide turns."]
        # The document has an entry, a listing and a text. Each source has a sync record. The rest is the tally.
        assert on_milvus.store.sources("c").keys() == {str(docs / "a.md"), manifest.SOURCE}
        assert rows_on(raw) == [("catalogue", 1), ("chunks", 1), ("ledger", 6)]
        if finished:
            break
    assert changes > 10


def test_the_tables_of_a_reindex_that_was_cut_short_go_with_the_next_add(on_milvus, folder, raw, crashing):
    on_milvus.add(docs := folder({"a.md": "The tide turns."}))
    clean = rows_on(raw)
    assert not crashing(7, lambda: upkeep.reindex(on_milvus.services(), "c"))
    assert len(rows_on(raw)) > len(clean)
    assert served(on_milvus.store) == ["The tide turns."]
    assert on_milvus.add(docs).unchanged == 1
    assert rows_on(raw) == clean


def test_a_machine_with_an_empty_home_gets_the_answers_that_sqlite_gives(milvus_url, tmp_path, monkeypatch):
    question = "Where was the designer of the Skerrow Light born?"
    flow = {
        "nodes": [{"name": name, "processor": name} for name in ("keyword", "expand")],
        "edges": [{"source": "keyword", "target": "expand"}],
    }

    def answers(client):
        results = [client.search(question, flow=each) for each in ("deep", flow)]
        assert not any(result.degraded for result in results)
        hits = [(hit.id, hit.text, hit.via) for result in results for hit in result.hits]
        return client.collections(), hits, client.ask(question).markdown

    with Leadline(tmp_path / "first", store=milvus_url) as first, Leadline(tmp_path / "local") as local:
        for client in (first, local):
            client.add(HARBOUR, "港口", description="The harbour's papers")
        expected = answers(local)
    assert any(via for _, _, via in expected[1])
    monkeypatch.setenv("LEADLINE_STORE", milvus_url)
    with Leadline(tmp_path / "second") as second:
        assert answers(second) == expected
        assert second.add(HARBOUR, "港口").unchanged == expected[0][0].documents
    assert not list(tmp_path.glob("[fs]*/library.db"))


def test_keyword_scores_over_two_collections_are_those_of_sqlite(store, tmp_path):
    choose = random.Random(0).choices
    words = ["tide", "quay", "crane", "ferry", "灯塔", "港口", "3.14", "HT-2291"]
    entries = [entry(str(n), " ".join(choose(words, k=n % 7 + 1))) for n in range(24)]
    scope, results = Scope(("c", "d")), []
    with closing(SQLiteStore(tmp_path / "library.db")) as sqlite:
        for each in (store, sqlite):
            for name, some in {"c": entries[:6], "d": entries[6:]}.items():
                each.save_collection(Collection(name=name, embedder="any"))
                each.write(name, some)
            each.remove_sources("d", ["/docs/9"])
            results.append({hit.id: hit.score for hit in each.keyword("灯塔 tide ht-2291 3.14", scope, 30)})
    assert results[0] == pytest.approx(results[1], rel=1e-5)


def test_what_is_longer_than_milvus_s_strings_comes_back_whole(store, raw):
    long = entry("one", "Tides turn.", "灯塔" * 30_000, metadata={"notes": "港" * 50_000, "team": "port"})
    store.write("c", [long])
    store.finish_sources("c", {"/docs/one": Finished(record := "é" * 100_000)})
    hits = store.chunks("/docs/one", Scope(("c",), {"team": "port"}))
    assert [(hit.text, hit.metadata) for hit in hits] == [(each.text, long.document.metadata) for each in long.chunks]
    assert [hit.id for hit in store.keyword("灯塔", SCOPE, 5)] == [hits[1].id]
    assert store.text(hits[0]) == long.document.text
    assert store.sources("c")["/docs/one"].record == record
    store.remove_sources("c", ["/docs/one"])
    assert rows_on(raw) == [("catalogue", 1), ("chunks", 0), ("ledger", 0)]


def test_more_rows_than_one_request_holds_are_all_written_counted_and_read(store, monkeypatch):
    monkeypatch.setattr(writing, "REQUEST_BYTES", 5000)
    monkeypatch.setattr(key_value, "NARROW_PAGE", 50)
    monkeypatch.setattr(tables, "SNAPSHOT_PAGE", tables.PAGE)
    monkeypatch.setattr(reader, "_MOST_SUBJECTS", 20)
    texts = [f"Crane {n} at Hesk." for n in range(tables.PAGE + 30)]
    records = [entry(str(n), "A quay.", source="/records", title="Hesk") for n in range(60)]
    store.write("c", [entry("long", *texts), entry("other", "A light.", title="Skerrow"), *records])
    assert [hit.text for hit in store.chunks("/docs/long", SCOPE)] == texts
    assert len(store.fingerprints("c", "/records")) == 60
    assert {key: found.total for key, found in store.about(["hesk", "skerrow"], SCOPE, 2).items()} == {
        "hesk": 60,
        "skerrow": 1,
    }
    assert store.mentioning(["Hesk"], "", SCOPE, 2)["Hesk"].total == len(texts) + 60
    store.write("c", [entry("long", "A crane.")])
    assert (served(store), store.collections()[0].chunks) == (["A crane."], 62)


def test_chunks_that_have_no_vector_are_stored_and_found_by_their_words(store):
    references = entry("one", "Tide tables, 1902.", kind="references")
    store.write("c", [references.replace(vectors=references.vectors * 0), entry("two", "Cranes.")])
    assert [(hit.document_id, hit.score) for hit in store.dense(unit(1, 0, 0), SCOPE, 5)] == [("two", 1), ("one", 0)]
    assert len(store.keyword("tide", SCOPE, 5)) == 1


def test_a_literal_matches_its_own_text_and_no_other(raw):
    texts = ['x" or id != "', "back\\slash\\", "line\r\nend\t", "o'clock", "港口", "100%", ""]
    raw.create_collection("theirs", 2, id_type="string", max_length=50)
    raw.insert("theirs", [{"id": f"k{text}", "vector": [1, 0]} for text in texts])
    for text in texts:
        assert [row["id"] for row in raw.query("theirs", f"id == {literal('k' + text)}")] == [f"k{text}"]


def test_reading_creates_nothing_and_tables_of_others_are_left_alone(open_milvus, raw):
    store = open_milvus()
    assert store.collections() == store.keyword("tide", SCOPE, 5) == raw.list_collections() == []
    for name in ("c", "leadline_c", catalogue.TABLE):
        raw.create_collection(name, 2)
    with pytest.raises(StoreError, match=r"another program's.*DATABASE"):
        store.save_collection(Collection(name="c", embedder="any"))
    raw.drop_collection(catalogue.TABLE)
    store.save_collection(Collection(name="c", embedder="any"))
    store.drop_collection("c")
    assert sorted(raw.list_collections()) == ["c", "leadline_c", catalogue.TABLE]


def test_a_released_catalogue_is_loaded_again_unless_it_is_another_program_s(store, open_milvus, raw):
    raw.release_collection(catalogue.TABLE)
    assert [each.name for each in open_milvus().collections()] == ["c"]
    raw.drop_collection(catalogue.TABLE)
    raw.create_collection(catalogue.TABLE, 2)
    raw.release_collection(catalogue.TABLE)
    with pytest.raises(StoreError, match="another program's"):
        open_milvus().collections()
    assert raw.get_load_state(catalogue.TABLE)["state"].name == "NotLoad"


def test_a_newer_format_and_other_word_rules_are_refused_with_the_cure(store, monkeypatch):
    store.write("c", [entry("one", "Tides.")])
    monkeypatch.setattr(writing, "terms_version", lambda: "newer")
    with pytest.raises(StoreError, match=r"other rules.*reindex"):
        store.write("c", [entry("two", "Cranes.")])
    store.rebuild(Collection(name="c", embedder="any"), [entry("one", "Tides.")])
    store.write("c", [entry("two", "Cranes.")])
    assert served(store) == ["Cranes.", "Tides."]
    monkeypatch.setattr(catalogue, "FORMAT", 0)
    with pytest.raises(StoreError, match=r"newer Leadline.*Upgrade"):
        served(store)
    with pytest.raises(StoreError, match=r"newer Leadline.*Upgrade"):
        store.collections()


def test_a_table_that_the_first_format_stored_as_text_is_read_with_a_grid(store):
    old = entry("one", "Route | Days\nNorth | Mon|Wed", kind="table", context="Empty\nRoute | Days")
    blocks = (Block("table", 0, len(old.document.text), "Route | Days"),)
    store.write("c", [old.replace(document=old.document.replace(blocks=blocks))])
    [hit] = store.keyword("north", Scope(("c",)), 5)
    assert [(each.name, each.text) for row in table_rows(hit) for each in row.values] == [
        ("Route", "North"),
        ("Days", "Mon|Wed"),
    ]
    assert store.document("c", "/docs/one", "one").blocks[0].table == hit.table


def test_a_library_of_the_first_format_is_searched_and_added_to(open_milvus, milvus_url, monkeypatch):
    """The file holds the tables as the first release wrote them. It must never be written again."""
    with closing(Server(Address.parse(milvus_url))) as server:
        for name, saved in json.loads(Path(__file__).with_name("milvus_format_1.json").read_bytes()).items():
            (table := tables.Table(server, name)).create(tables.Layout(**saved["layout"]))
            table.upsert(saved["rows"])
    store, scope = open_milvus(), Scope(("港口",), {"team": "port"})
    assert store.collections() == [Collection(name="港口", description="Notes", embedder="any", documents=1, chunks=2)]
    [hit] = store.keyword("灯塔", scope, 5)
    assert (hit.title, hit.page, store.text(hit)) == ("Hesk", 3, "Tides turn.\n灯塔亮了。")
    assert [hit.text for hit in store.dense(unit(1, 0, 0), scope, 5)] == ["Tides turn.", "灯塔亮了。"]
    assert store.about(["hesk"], scope, 5)["hesk"].hits[0].text == "Tides turn."
    assert store.frequencies([], Scope(("港口",), sources=("/docs/one",))) == ({}, 2)
    assert store.sources("港口")["/docs/one"].record == "stamp"
    assert [each.title for each in store.listing("港口", Selection(contains="hesk")).documents] == ["Hesk"]
    assert store.document("港口", "/docs/one", "one").text == store.text(hit)
    monkeypatch.setattr(writing, "terms_version", lambda: "as it was")
    store.write("港口", [entry("two", "Tides ebb.")])
    assert store.frequencies(["tide", "ebb"], Scope(("港口",))) == ({"tide": 2, "ebb": 1}, 3)
    store.write("港口", [entry("one", "Cranes.")])
    assert [hit.text for hit in store.chunks("/docs/one", Scope(("港口",)))] == ["Cranes."]


def test_a_search_outlives_a_reindex_that_drops_its_tables(store, open_milvus, monkeypatch):
    store.write("c", [entry("one", "Tides.")])
    search = tables.Table.search

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        open_milvus("there").rebuild(Collection(name="c", embedder="new"), [entry("one", "Tides turn.")])
        return search(*arguments, **options)

    monkeypatch.setattr(tables.Table, "search", overtaken)
    assert served(store) == ["Tides turn."]


def test_writers_on_several_machines_take_turns(store, open_milvus):
    inside, overlaps = threading.Lock(), []

    def sync(machine):
        own = open_milvus(machine)
        with own.syncing("c"):
            overlaps.append(inside.locked())
            with inside:
                own.write("c", [entry(machine, "Tides.")])

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(sync, "abc"))
    assert (overlaps, store.collections()[0].documents) == ([False] * 3, 3)


def test_a_silent_machine_loses_its_turn_and_writes_no_more(store, open_milvus, monkeypatch):
    monkeypatch.setattr(lease.Lease, "_keep", lambda _: None)
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.1)
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0.5)
    with store.syncing("c"), open_milvus("there").syncing("c"), pytest.raises(StoreError, match="took over"):
        store.write("c", [entry("one", "Tides.")])
    assert store.sources("c") == {}


def test_a_killed_writer_frees_its_turn_at_once_on_its_own_machine(store, milvus_url, home, monkeypatch):
    script = (
        "import os; from leadline.core.settings import Settings; from leadline.index.opening import open_store\n"
        f"with open_store(Settings.load(store={milvus_url!r})).syncing('c'): os._exit(7)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 7
    assert list((home / "locks").iterdir())
    monkeypatch.setattr(lease.random, "uniform", lambda *_: pytest.fail("It waited."))
    with closing(MilvusStore(Address.parse(milvus_url), home / "locks")) as again, again.syncing("c"):
        pass
    assert not list((home / "locks").iterdir())


def test_a_server_that_is_killed_is_named_and_then_serves_the_same_library(tmp_path):
    def answer():
        with suppress(StoreError):  # The short timeout may be too short for a busy machine.
            return served(store)

    with Milvus(tmp_path) as server, closing(MilvusStore(Address.parse(f"{server.url}?timeout=3"), tmp_path)) as store:
        with closing(MilvusStore(Address.parse(server.url), tmp_path)) as patient:
            patient.save_collection(Collection(name="c", embedder="any"))
            patient.write("c", [entry("one", "Tides.")])
        assert eventually(answer) == ["Tides."]
        server.stop()
        with pytest.raises(StoreError, match=rf"Milvus at 127\.0\.0\.1:{server.port}.*is running"):
            served(store)
        server.start()
        assert eventually(answer) == ["Tides."]
