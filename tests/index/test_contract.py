"""What every store must do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from leadline.core.errors import NotFoundError, StoreError
from leadline.core.records import Block, Cell, Collection, Heading, Page, Phrase, Scope, Table
from leadline.core.text.names import name_key
from leadline.index.base import Finished, SourceState
from leadline.index.listing import Selection
from tests.index.entries import entry, unit

PORT = "港口 o'records"
SCOPE = Scope((PORT,))


@pytest.fixture
def store(open_store):
    store = open_store()
    store.save_collection(Collection(name=PORT, embedder="first"))
    return store


def found(hits):
    return [hit.document_id for hit in hits]


def test_collections_are_listed_by_name_with_their_counts(store):
    store.save_collection(Collection(name="a", description="Notes", embedder="other", ad_hoc=True))
    store.write(PORT, [entry("one", "Tides.", "Ferries."), entry("empty")])
    assert store.collections() == [
        Collection(name="a", description="Notes", embedder="other", ad_hoc=True),
        Collection(name=PORT, embedder="first", documents=2, chunks=2),
    ]


def test_the_embedder_can_change_only_while_a_collection_is_empty(store):
    store.save_collection(Collection(name=PORT, embedder="second"))
    store.write(PORT, [entry("one", "Tides.")])
    store.save_collection(Collection(name=PORT, description="New", embedder="third"))
    assert [(each.description, each.embedder) for each in store.collections()] == [("New", "second")]


def test_a_dropped_collection_leaves_nothing_to_one_of_the_same_name(store):
    store.write(PORT, [entry("one", "Tides.")])
    store.finish_sources(PORT, {"/docs/one": Finished("record")})
    assert store.keyword("tides", SCOPE, 5)
    store.drop_collection(PORT)
    assert store.collections() == store.keyword("tides", SCOPE, 5) == []
    store.save_collection(Collection(name=PORT, embedder="first"))
    assert store.sources(PORT) == {}
    assert store.keyword("tides", SCOPE, 5) == store.dense(unit(1, 0, 0), SCOPE, 5) == []


def test_writing_to_an_unknown_collection_names_it(store):
    with pytest.raises(NotFoundError, match="atlantis"):
        store.write("atlantis", [entry("one", "Tides.")])


def listed(store, **selection):
    listing = store.listing(PORT, Selection(**selection))
    return [document.id for document in listing.documents], listing.total


def test_documents_are_listed_by_source_in_any_case_without_their_text(store):
    names = ["éb", "Zed", "Éa", "apple", "ÉC", "Apple", "港"]
    store.write(PORT, [entry(name, "Tides.", title="Tariff", metadata={"year": 1931}) for name in names])
    assert listed(store) == (["Apple", "apple", "Zed", "Éa", "éb", "ÉC", "港"], 7)
    assert listed(store, offset=2, limit=2) == (["Zed", "Éa"], 7)
    assert listed(store, offset=5, limit=10**30) == (["ÉC", "港"], 7)
    assert listed(store, offset=7) == listed(store, offset=10**30) == listed(store, limit=0) == ([], 7)
    [first] = store.listing(PORT, Selection(limit=1)).documents
    assert first == entry("Apple", title="Tariff", metadata={"year": 1931}).document


def test_a_page_follows_the_last_even_if_that_one_s_documents_are_gone(store):
    store.write(PORT, [entry("a"), entry("c"), *(entry(name, source="/docs/b") for name in "xyz")])
    assert listed(store, after=("/docs/b", "x"), limit=3) == (["y", "z", "c"], 5)
    store.remove_sources(PORT, ["/docs/b"])
    assert listed(store, after=("/docs/b", "x")) == (["c"], 2)


@pytest.mark.parametrize(
    ("contains", "names"),
    [("MÜLLER", "a"), ("strasse", "b"), ("home", "c"), ("2024/", "a"), ("%", "c"), ("_", ""), (".txt", "abc")],
)
def test_a_listing_is_filtered_by_title_or_source_but_not_by_a_hidden_folder(store, contains, names):
    store.write(
        PORT,
        [
            entry("a", "home", source="/home/Straße/2024/a.txt", title="Müller"),
            entry("b", source="/home/Straße/Straße.txt"),
            entry("c", source="/other/home/100%.txt"),
        ],
    )
    assert listed(store, contains=contains, hidden=("/home/other/", "/home/Straße/", "/home/")) == (
        list(names),
        len(names),
    )
    assert listed(store, contains=contains, hidden=("/home/other/", "/home/Straße/", "/home/"), offset=1) == (
        list(names[1:]),
        len(names),
    )


def test_one_document_is_fetched_whole_and_is_listed_as_it_was_last_written(store):
    old, new = entry("one", "Tides.", title="Old"), entry("one", "Fares", "Ferries.", title="New")
    new = new.replace(document=new.document.replace(pages=(Page(1, 0, 14),), headings=(Heading(1, "Fares", 0, 5),)))
    store.write(PORT, [old, entry("two", "Cranes.", source="/docs/one")])
    store.write(PORT, [new])
    assert store.document(PORT, "/docs/one", "one") == new.document
    assert store.document(PORT, "/docs/two", "two") is None
    assert listed(store, contains="new") == (["one"], 1)


def test_a_hit_has_all_that_its_chunk_and_document_had(store):
    fields = {"page": 3, "headings": ("Fares", "Cars"), "kind": "table", "context": "Ticket | Price"}
    fields["table"] = Table(("Ticket", "Price"), rows=((Cell(0, 7, 12, rows=0), Cell(1, 15, 17, columns=2)),))
    store.write(PORT, [entry("one", "Intro.", "Lorry | 90", title="Tariff", metadata={"tags": ["a"]}, **fields)])
    [hit] = store.keyword("lorry", SCOPE, 5)
    assert (hit.collection, hit.source, hit.title, hit.metadata) == (PORT, "/docs/one", "Tariff", {"tags": ["a"]})
    assert {name: getattr(hit, name) for name in fields} == fields
    assert store.text(hit)[hit.start : hit.end] == hit.text == "Lorry | 90"
    assert hit.signals == {"keyword": hit.score}


@pytest.mark.parametrize("query", ["tariff", "fares", "price"])
def test_a_chunk_is_found_by_its_title_headings_and_context(store, query):
    store.write(PORT, [entry("one", "Lorry | 90", title="Tariff", headings=("Fares",), context="Ticket | Price")])
    assert found(store.keyword(query, SCOPE, 5)) == ["one"]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("The ferries sailed.", "FERRY sailing"),
        ("灯塔每晚八点点亮。", "灯塔几点点亮"),
        ("公司由沈若舟于2009年创办。", "沈若舟"),
        ("⼈⺠币汇率", "人民币"),
        ("ＨＴ－２２９１", "ht2291"),
        ("Mülheim", "mulheim"),
        ("To be or not to be", "to be"),
    ],
)
def test_keyword_search_sees_through_spelling(store, text, query):
    store.write(PORT, [entry("wanted", text), entry("other", "Cranes lift timber. 起重机。")])
    assert found(store.keyword(query, SCOPE, 5)) == ["wanted"]


@pytest.mark.parametrize("query", ["", '"unclosed', "a AND OR", "fare:*", "'; DROP TABLE x", "NEAR(", "🙂", "\0\ud800"])
def test_no_query_is_syntax(store, query):
    store.write(PORT, [entry("one", "Cranes lift timber.")])
    assert store.keyword(query, SCOPE, 5) == []


def test_rare_words_count_for_more_even_among_three_chunks(store):
    store.write(PORT, [entry("a", "ferry quay"), entry("b", "ferry crane"), entry("c", "tide quay")])
    hits = store.keyword("ferry tide", SCOPE, 5)
    assert found(hits) == ["c", "a", "b"]
    assert hits[-1].score > 0.1
    assert store.keyword_scores("ferry tide", [hit.id for hit in hits], SCOPE) == {hit.id: hit.score for hit in hits}
    assert store.frequencies(["ferri", "whale"], SCOPE) == ({"ferri": 2, "whale": 0}, 3)


def test_a_chunk_tells_how_often_it_holds_a_term_and_how_many_it_has(store):
    store.write(PORT, [entry("a", "ferry ferries quay", title="Tide", source="/x"), entry("b", "crane", source="/y")])
    [hit] = store.keyword("quay", SCOPE, 5)
    counts = store.term_counts(["ferri", "tide", "crane", "whale"], [hit.id, "unknown"], SCOPE)
    assert counts == {hit.id: ({"ferri": 2, "tide": 1, "crane": 0, "whale": 0}, 4)}
    assert store.term_counts(["ferri"], [hit.id], SCOPE.replace(sources=("/y",))) == {}


def test_dense_search_gives_the_nearest_first_with_their_cosines(store):
    store.write(
        PORT, [entry(name, name, vector=at) for name, at in {"a": (0, 1, 0), "b": (1, 0, 0), "c": (1, 1, 0)}.items()]
    )
    hits = store.dense(unit(1, 0, 0), SCOPE, 2)
    assert found(hits) == ["b", "c"]
    assert [hit.signals["dense"] for hit in hits] == pytest.approx([1, 0.7071], abs=1e-3)
    np.testing.assert_allclose(store.vectors([hits[1].id, "unknown"], SCOPE)[hits[1].id], unit(1, 1, 0))


def test_vectors_of_another_size_are_refused_with_the_cure(store):
    store.write(PORT, [entry("one", "Tides.")])
    with pytest.raises(StoreError, match="reindex"):
        store.write(PORT, [entry("two", "Tides.", vector=(1, 0))])
    with pytest.raises(StoreError, match="reindex"):
        store.dense(unit(1, 0), SCOPE, 5)


def test_a_name_leads_to_the_first_chunk_about_it_and_to_those_that_mention_it(store):
    about = entry("about", "She surveyed reefs.", "She was born in Lowmarket.", title="Edith Quarrendon (engineer)")
    store.write(PORT, [about, entry("tower", "A tower by Edith Quarrendon."), entry("other", "A song by Edith Piaf.")])
    subjects = store.about([name_key("Edith Quarrendon"), "nobody"], SCOPE, 5)
    assert {key: [hit.text for hit in some.hits] for key, some in subjects.items()} == {
        "edith quarrendon": ["She surveyed reefs."]
    }
    [mentions] = store.mentioning(["Edith Quarrendon", "Josiah Pell", "?"], "where born", SCOPE, 1).values()
    assert ([hit.text for hit in mentions.hits], mentions.total) == (["She was born in Lowmarket."], 3)


def everything_seen(store, scope, ids, without=(), k=1):
    """The documents that each way of searching gives."""
    return [
        found(store.keyword("hesk", scope, k, without)),
        found(store.dense(unit(1, 0, 0), scope, k, without)),
        found(hit for some in store.about(["hesk"], scope, k, without).values() for hit in some.hits),
        found(hit for some in store.mentioning(["Hesk"], "", scope, k, without).values() for hit in some.hits),
        *([] if without else [found(store.passages(ids, scope)), found(store.chunks("/docs/all", scope))]),
    ]


def test_nothing_outside_the_scope_is_seen_or_takes_a_place(store):
    store.save_collection(Collection(name="other", embedder="first"))
    common = {"source": "/docs/all", "title": "Hesk"}
    store.write("other", [entry("elsewhere", "Hesk", metadata={"team": "port", "year": 2024}, **common)])
    store.write(
        PORT,
        [
            entry("hidden", "Hesk", metadata={"team": "port", "year": "2024"}, **common),
            entry("seen", "Hesk lies far away", vector=(1, 1, 0), metadata={"team": "port", "year": 2024}, **common),
        ],
    )
    ids = [hit.id for hit in store.keyword("hesk", Scope((PORT, "other")), 5)]
    assert len(ids) == 3
    narrow = Scope((PORT,), {"team": "port", "year": 2024.0})
    assert everything_seen(store, narrow, ids) == [["seen"]] * 6
    assert len(store.vectors(ids, narrow)) == len(store.keyword_scores("hesk", ids, narrow)) == 1
    assert store.frequencies(["hesk"], narrow) == ({"hesk": 1}, 1)
    for empty in (Scope(), Scope((PORT,), {"team": 'x" or "1"="1'}), Scope((PORT,), {"missing": None})):
        assert everything_seen(store, empty, ids) == [[]] * 6


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (("/docs/2024/a.pdf",), "a"),
        (("/docs/2024",), "ab"),
        (("/docs/2024/", "/docs/2024-old/c.pdf"), "abc"),
        (("https://wiki.test/港",), "de"),
        (("/",), "abc"),
        (("/docs/20", "/docs/2024/a", "/DOCS", "/docs/%"), ""),
    ],
)
def test_a_scope_keeps_to_its_documents_and_folders(store, sources, names):
    places = ["/docs/2024/a.pdf", "/docs/2024/q1/b.pdf", "/docs/2024-old/c.pdf", "https://wiki.test/港"]
    places += ["https://wiki.test/港/e", "https://wiki.test/港口"]
    named = dict(zip("abcdef", places, strict=True))
    store.write(PORT, [entry(name, "Hesk", source=source, title="Hesk") for name, source in named.items()])
    ids, scope = [hit.id for hit in store.keyword("hesk", SCOPE, 9)], SCOPE.replace(sources=sources)
    assert [sorted(each) for each in everything_seen(store, scope, ids, k=9)[:5]] == [list(names)] * 5
    assert [hit.document_id for source in places for hit in store.chunks(source, scope)] == list(names)
    assert len(store.vectors(ids, scope)) == len(store.keyword_scores("hesk", ids, scope)) == len(names)
    assert store.frequencies(["hesk"], scope) == ({"hesk": len(names)}, len(names))


def test_a_folder_in_a_scope_takes_in_what_is_added_to_it(store):
    scope = SCOPE.replace(sources=("/docs",))
    for names in (["one"], ["one", "two"]):
        store.write(PORT, [entry(names[-1], "Hesk")])
        assert found(store.keyword("hesk", scope, 5)) == names


def test_a_filter_takes_ranges_several_values_and_members(store):
    about = {
        "a": {"year": 2023, "tags": ["hw", "sw"], "date": "2024-03-31T18:00:00", "draft": True},
        "b": {"year": 2024, "tags": "hw", "date": "2024-04-01", "draft": 1},
        "c": {"year": "2025", "tags": []},
        "d": {},
    }
    store.write(PORT, [entry(name, "Hesk", source="/docs/all", title="Hesk", metadata=about[name]) for name in about])
    ids = [hit.id for hit in store.keyword("hesk", SCOPE, 5)]
    for where, names in [
        ({"year": {"$gte": 2024}}, "bc"),
        ({"year": {"$gt": 2022, "$lt": 2024.5}}, "ab"),
        ({"year": {"$in": [2023, "2025"]}}, "ac"),
        ({"year": {"$in": []}}, ""),
        ({"year": {"$ne": 2024}}, "acd"),
        ({"tags": "hw"}, "ab"),
        ({"tags": ["hw", "sw"]}, "a"),
        ({"tags": {"$nin": ["sw"]}, "year": {"$lte": 2024}}, "b"),
        ({"date": {"$lte": "2024-03-31"}}, "a"),
        ({"date": {"$gt": "2024-03"}}, "b"),
        ({"date": {"$lte": 2024}}, "ab"),
        ({"draft": True}, "a"),
    ]:
        seen = everything_seen(store, SCOPE.replace(where=where), ids, k=9)
        assert [sorted(each) for each in seen] == [list(names)] * 6, where


def test_a_search_obeys_the_phrases_of_its_scope(store):
    texts = {"a": "Hesk has a ferry fare.", "b": "Hesk: the fare of ferries.", "c": "Hesk 的新渡轮码头"}
    store.write(PORT, [entry(name, text, source="/docs/all", title="Hesk") for name, text in texts.items()])
    ids = [hit.id for hit in store.keyword("hesk", SCOPE, 5)]
    for phrases, names in [
        ([Phrase("Ferry fare")], "a"),
        ([Phrase("ferry", stemmed=True), Phrase("ferry fare", excluded=True)], "b"),
        ([Phrase("ferry", excluded=True, stemmed=True)], "c"),
        ([Phrase("轮码"), Phrase("渡"), Phrase("nowhere", excluded=True)], "c"),
        ([Phrase("fare ferry")], ""),
    ]:
        *searched, chunks = everything_seen(store, SCOPE.replace(phrases=tuple(phrases)), ids, k=9)
        assert (searched, chunks) == ([list(names)] * 5, list("abc")), phrases


def test_kinds_can_be_left_out(store):
    store.write(PORT, [entry("code", "Hesk", title="Hesk", kind="code")])
    store.write(PORT, [entry("prose", "Hesk lies far away", title="Hesk", vector=(1, 1, 0))])
    assert everything_seen(store, SCOPE, [], without=["code"]) == [["prose"]] * 4


def test_a_document_is_replaced_whole_and_its_unchanged_passages_keep_their_ids(store):
    store.write(PORT, [entry("one", "Tides turn.", "The fare is 10 euros.")])
    kept, stale = store.chunks("/docs/one", SCOPE)
    store.write(PORT, [entry("one", "Tides turn.", "The fare is 20 euros.")])
    assert [hit.text for hit in store.keyword("fare", SCOPE, 5)] == ["The fare is 20 euros."]
    assert len(store.dense(unit(1, 0, 0), SCOPE, 5)) == 2
    assert store.passages([stale.id, kept.id], SCOPE) == [kept]
    assert store.text(stale) is None


def test_records_with_one_id_in_two_files_are_two_documents(store):
    store.write(PORT, [entry("1", "Tides.", source="/a"), entry("1", "Tides.", source="/b")])
    assert len({hit.id for hit in store.keyword("tides", SCOPE, 5)}) == 2
    assert len(store.chunks("/a", SCOPE, "1")) == 1
    assert store.chunks("/a", SCOPE, "2") == []


def test_a_source_has_a_sync_record_only_while_it_is_finished(store):
    store.write(PORT, [entry(name, name, source="/a") for name in ("one", "two")])
    assert store.sources(PORT) == {"/a": SourceState("", 2)}
    assert store.finish_sources(PORT, {"/a": Finished("record", keep=["two"]), "/skipped": Finished("no text")}) == 1
    assert store.sources(PORT) == {"/a": SourceState("record", 1), "/skipped": SourceState("no text", 0)}
    assert store.fingerprints(PORT, "/a") == {"two": "print of two"}
    store.write(PORT, [entry("three", "three", source="/a")])
    assert store.sources(PORT)["/a"] == SourceState("", 2)
    assert store.remove_sources(PORT, ["/a", "/skipped", "/unknown"]) == 2
    assert store.sources(PORT) == {}
    assert store.keyword("two three", SCOPE, 5) == []


def test_documents_come_back_whole(store):
    plain = entry("one", "# Tides\0", "a | b", metadata={"n": 1})
    table = Block("table", 9, 14, table=Table(("Day",), rows=((Cell(0, 9, 14),),)))
    layout = {"pages": (Page(1, 0, 9),), "headings": (Heading(1, "Tides", 0, 7),), "blocks": (table,)}
    laid_out = plain.replace(document=plain.document.replace(**layout))
    store.write(PORT, [laid_out])
    assert list(store.documents(PORT)) == [(laid_out.document, laid_out.fingerprint)]


def test_a_rebuild_changes_the_embedder_and_every_chunk_or_nothing(store):
    store.write(PORT, [entry("one", "Tides turn.")])
    store.finish_sources(PORT, {"/docs/one": Finished("record")})
    new = Collection(name=PORT, embedder="second")

    def failing():
        yield entry("one", "Tides", "turn.", vector=(1, 0))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.rebuild(new, failing())
    assert [hit.text for hit in store.dense(unit(1, 0, 0), SCOPE, 5)] == ["Tides turn."]
    store.rebuild(new, (entry(old.id, *old.text.split(), vector=(1, 0)) for old, _ in store.documents(PORT)))
    assert store.collections() == [new.replace(documents=1, chunks=2)]
    assert len(store.dense(unit(1, 0), SCOPE, 5)) == 2
    assert store.sources(PORT)["/docs/one"].record == "record"


def test_another_client_s_writes_are_seen_at_once(store, open_store):
    store.write(PORT, [entry("gone", "Tides."), entry("kept", "Tides.", vector=(0, 1, 0))])
    assert len(store.dense(unit(1, 0, 0), SCOPE, 5)) == len(store.keyword("tides", SCOPE, 5)) == 2
    other = open_store()
    other.remove_sources(PORT, ["/docs/gone"])
    other.write(PORT, [entry("new", "Tides.", vector=(0, 0, 1))])
    assert found(store.keyword("tides", SCOPE, 5)) == ["kept", "new"]
    assert [(hit.document_id, hit.score) for hit in store.dense(unit(0, 1, 0), SCOPE, 5)] == [("kept", 1), ("new", 0)]


def test_a_search_during_writes_sees_one_whole_version(store):
    def version(number):
        return [entry("one", f"fare {number}", f"tide {number}")]

    store.write(PORT, version(0))
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [store.write(PORT, version(number)) for number in range(1, 40)])
        while not writing.done():
            for hits in (store.keyword("fare tide", SCOPE, 5), store.dense(unit(1, 0, 0), SCOPE, 5)):
                assert len(hits) == 2
                assert hits[0].text.split()[1] == hits[1].text.split()[1]
        writing.result()


def test_one_sync_of_a_collection_waits_for_another(store, open_store):
    entered = threading.Event()

    def second_sync():
        with open_store().syncing(PORT):
            entered.set()

    with ThreadPoolExecutor(1) as pool:
        with store.syncing(PORT), store.syncing("another"):
            waiting = pool.submit(second_sync)
            assert not entered.wait(0.2)
        waiting.result(timeout=30)
    assert entered.is_set()
