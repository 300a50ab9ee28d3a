"""A large add stores its chunks first, and their vectors afterwards."""

import sys
import threading

import numpy as np
import pytest
from click.testing import CliRunner
from mcp import Client

from leadline import AsyncLeadline
from leadline.cli.main import leadline
from leadline.core.errors import ModelError
from leadline.core.records import Scope
from leadline.index.sqlite.backlog import SQLiteBacklog
from leadline.ingest import backlog, files, words
from leadline.server.agents.tools import mcp_server
from tests.server.serving import serving

SCOPE = Scope(("c",))
NOTES = {
    "ferry.md": "# Ferry\n\nThe ferry fare is 10 euros.\n\n## Pets\n\nDogs travel free.",
    "tide.md": "The tide turns at noon.",
    "crane.md": "The crane lifts forty tonnes.",
}


@pytest.fixture(autouse=True)
def three_chunks_are_many(monkeypatch):
    monkeypatch.setattr(backlog, "LARGE", 3)
    monkeypatch.setattr(backlog, "COMMIT_SECONDS", float("inf"))


@pytest.fixture
def embedded(english, monkeypatch):
    """The last line of each passage that is embedded."""
    texts, embed = [], english.embed_passages

    def note(given):
        texts.extend(text.rpartition("\n")[2] for text in given if text != "width")
        return embed(given)

    monkeypatch.setattr(english, "embed_passages", note)
    return texts


def add_words(library, docs):
    """An add that is stopped as soon as it says that every document is stored."""
    stop = threading.Event()
    return library.add(docs, stop=stop, listener=lambda event: event.unembedded and stop.set())


def vectors(library, collection):
    scope = Scope((collection,))
    hits = [hit for source in library.store.sources(collection) for hit in library.store.chunks(source, scope)]
    found = library.store.vectors([hit.id for hit in hits], scope)
    return {hit.text: found[hit.id].tolist() for hit in hits}


def test_words_come_first_and_the_next_add_makes_the_vectors_without_reading(library, folder, english, monkeypatch):
    docs = folder(NOTES)
    result = add_words(library, docs)
    assert result.added == 3 and "Stopped" in result.warnings[0]
    assert (library.collection().unembedded, library.store.faults()) == (4, [])
    assert [hit.text for hit in library.found("dogs")] == ["Dogs travel free."]
    query = english.embed_query("What does the boat cost?")
    assert library.store.dense(query, SCOPE, 5) == []

    with monkeypatch.context() as patch:
        patch.setattr(files, "_attempt", lambda source, *_: pytest.fail(f"read {source}"))
        assert library.add(docs).unchanged == 3
    assert (library.collection().unembedded, library.store.faults()) == (0, [])
    assert library.store.dense(query, SCOPE, 1)[0].text == "The ferry fare is 10 euros."
    monkeypatch.setattr(backlog, "LARGE", 500)
    library.add(docs, collection="at once")
    assert vectors(library, "c") == vectors(library, "at once")


def test_a_small_add_stores_each_document_with_its_vectors(library, folder, monkeypatch):
    monkeypatch.setattr(SQLiteBacklog, "fill", lambda *_: pytest.fail("left a vector for later"))
    library.add(folder({"ferry.md": NOTES["ferry.md"]}))
    assert (library.collection().chunks, library.collection().unembedded) == (2, 0)


def test_vectors_that_were_made_before_a_failure_are_kept(library, folder, embedded, monkeypatch):
    add_words(library, docs := folder(NOTES))
    monkeypatch.setattr("leadline.ingest.stage.BATCH", 1)
    monkeypatch.setattr(backlog, "COMMIT_CHUNKS", 3)
    fill = SQLiteBacklog.fill

    def fill_once(*args):
        fill(*args)
        raise ModelError("The service is down.")

    with monkeypatch.context() as patch, pytest.raises(ModelError):
        patch.setattr(SQLiteBacklog, "fill", fill_once)
        library.add(docs)
    embedded.clear()
    library.add(docs)
    assert (len(embedded), library.collection().unembedded) == (1, 0)


def test_an_edited_file_keeps_the_vectors_of_its_unchanged_chunks_meanwhile(library, folder, embedded):
    library.add(folder(NOTES))
    before = vectors(library, "c")["The ferry fare is 10 euros."]
    embedded.clear()
    docs = folder({name: text.replace("free", "too").replace("The t", "A t") for name, text in NOTES.items()})
    add_words(library, folder({"quay.md": "The quay is new."}))
    [fare] = library.found("euros")
    np.testing.assert_array_equal(library.store.vectors([fare.id], SCOPE)[fare.id], before)
    assert library.collection().unembedded == 3
    library.add(docs)
    assert set(embedded) == {"Dogs travel too.", "A tide turns at noon.", "The quay is new."}


async def test_every_face_says_that_results_are_partial_meanwhile(library, folder):
    add_words(library, docs := folder(NOTES))
    waiting = "4 of its 4 passages"
    async with AsyncLeadline() as client:
        result = await client.search("ferry fare")
        assert result.degraded and waiting in result.warnings[0] and "10 euros" in result.hits[0].text
        answered = await client.ask("How much is the ferry fare?", flow="hybrid")
        assert answered.status == "partial" and waiting in answered.warnings[0]
        refused = await client.ask("Who painted the Mona Lisa?", flow="hybrid")
        assert refused.status == "no_evidence" and "still being indexed" in refused.markdown
        assert "do not answer" not in refused.markdown
        async with Client(mcp_server(client)) as agent:
            found = await agent.call_tool("search", {"query": "ferry", "flow": "hybrid"})
            assert waiting in found.structured_content["warnings"][0]
        await client.add(docs, "c")
        result = await client.search("ferry fare")
        assert (result.degraded, result.warnings) == (False, [])


def test_the_terminal_and_the_server_say_how_much_waits(library, folder):
    add_words(library, folder(NOTES))
    assert "4 of its 4 passages" in CliRunner().invoke(leadline, ["search", "ferry"]).stderr
    assert "4 without vectors yet" in CliRunner().invoke(leadline, ["collections"]).stdout
    assert "4 of the 4 chunks in 'c' have no vectors yet" in CliRunner().invoke(leadline, ["doctor", "--json"]).stdout
    with serving() as http:
        assert "4 of its 4 passages" in http.post("/v1/search", json={"query": "ferry"}).json()["warnings"][0]


@pytest.mark.parametrize("worker_fails", [False, True])
def test_words_that_are_derived_ahead_are_those_that_the_store_derives(library, folder, monkeypatch, worker_fails):
    docs = folder(NOTES | {"quay.md": "青岚电池在临澜市。", "buoy.md": "Ada Quill keeps the buoy."})
    library.add(docs, collection="plain")
    monkeypatch.setattr(backlog, "COMMIT_CHUNKS", 1)
    monkeypatch.setattr(backlog, "LARGE", 1)
    if worker_fails:
        monkeypatch.setattr(words, "_derive", sys.exit)
    ahead, write = [], library.store.write

    def note(collection, entries):
        ahead.extend(bool(each.derived) for each in entries)
        write(collection, entries)

    monkeypatch.setattr(library.store, "write", note)
    assert library.add(docs).added == 5
    assert ahead == [False] + [not worker_fails] * 4

    def found(collection):
        scope = Scope((collection,))
        hits = library.store.keyword("ferry tide crane buoy 电池", scope, 9)
        return sorted((hit.text, hit.score) for hit in hits), list(library.store.about(["ada quill", "pets"], scope, 1))

    assert found("c") == found("plain") and len(found("c")[0]) == 6
    assert library.store.faults() == []
