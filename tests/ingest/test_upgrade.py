"""Collections as version 0.1 left them: with no manifest, and with private keys."""

import os

import pytest

from leadline import Leadline, parsers
from leadline.core.errors import ModelError
from leadline.core.records import Document
from leadline.ingest import chunking, manifest, upgrade
from leadline.ingest.stage import embed
from leadline.models.pool import ModelPool
from tests.ingest.test_crawl import page
from tests.ingest.test_manifest import PAY, PORT, QUAY
from tests.ingest.test_sync import BROKEN, FERRY, TIDE
from tests.parsers.test_private_keys import AFTER, PEM, PUTTY, around, shows


@pytest.fixture
def add_as_released(library, monkeypatch):
    def add(*sources, **options):
        with monkeypatch.context() as released:
            released.setattr(parsers, "VERSION", "4")
            released.setattr(chunking, "VERSION", 2)
            released.setattr(manifest.Manifest, "save", lambda *_: None)
            released.setattr(upgrade, "_READERS", ())
            library.add(*sources, **options)

    return add


def test_its_metadata_is_kept_and_told_from_a_documents_own(library, folder, add_as_released):
    docs = folder({"ferry.md": f"---\nteam: mine\nyear: 2023\n---\n{FERRY}", "sub/tide.md": TIDE})
    add_as_released(docs, metadata=PORT)
    folder({"ferry.md": FERRY, "pay.md": PAY})
    library.add(docs, exclude=["*.tmp"])
    assert library.labels() == {"ferry.md": PORT, "tide.md": PORT, "pay.md": PORT}


def test_metadata_does_not_spread_to_folders_that_were_never_added(library, folder, add_as_released):
    docs = folder({"a/ferry.md": FERRY, "b/tide.md": TIDE})
    add_as_released(docs / "a", metadata=PORT)
    library.add(docs)
    assert library.labels() == {"ferry.md": PORT, "tide.md": {}}


def test_folders_with_different_metadata_each_keep_theirs(library, folder, add_as_released):
    docs = folder({"a/ferry.md": FERRY, "b/tide.md": TIDE})
    add_as_released(docs / "a", metadata=PORT)
    add_as_released(docs / "b", metadata=QUAY)
    library.add(docs)
    assert library.labels() == {"ferry.md": PORT, "tide.md": QUAY}


def test_a_crawl_keeps_its_metadata(library, site, add_as_released):
    site.pages = {"/": page("Home.", "/a"), "/a": page("A.")}
    add_as_released(site.url, depth=1, metadata=PORT)
    library.add(site.url, depth=1)
    assert list(library.labels().values()) == [PORT, PORT]


def test_no_file_is_held_back_and_the_first_add_says_that_its_globs_are_unknown(library, folder, add_as_released):
    docs = folder({"drafts/pay.md": PAY, "ferry.md": FERRY})
    add_as_released(docs, exclude=["drafts"])
    [warning] = library.add(docs).warnings
    assert "pay.md" in warning and "--prune" in warning and library.texts() == [FERRY, PAY]
    assert library.add(folder({"tide.md": TIDE})).warnings == ()
    library.add(docs, exclude=["drafts"])
    assert library.texts() == [FERRY, TIDE]


def test_globs_that_are_given_once_more_are_remembered(library, folder, add_as_released):
    docs = folder({"drafts/pay.md": PAY, "ferry.md": FERRY})
    add_as_released(docs, exclude=["drafts"])
    folder({"tide.md": TIDE})
    assert library.add(docs, exclude=["drafts"]).warnings == library.add(docs).warnings == ()
    assert library.texts() == [FERRY, TIDE]


def test_its_metadata_follows_a_folder_that_was_renamed(library, folder, add_as_released):
    docs = folder({"ferry.md": FERRY})
    add_as_released(docs, metadata=PORT)
    library.add(folder({"tide.md": TIDE}).rename(docs.with_name("renamed")))
    assert (library.texts(), library.labels()) == ([FERRY, TIDE], {"ferry.md": PORT, "tide.md": PORT})


def test_an_empty_folder_of_which_nothing_is_known_may_be_a_drive(library, folder, add_as_released):
    docs = folder({"ferry.md": FERRY, "drive/tide.md": TIDE})
    add_as_released(docs)
    (docs / "drive" / "tide.md").unlink()
    assert [library.add(docs).removed for _ in range(2)] == [0, 0]


def test_its_keys_go_at_the_next_add_even_if_their_files_are_not_read(library, folder, add_as_released, english):
    docs = folder({"ferry.md": FERRY, "server.ppk": PUTTY, "runbook.md": around(PEM), "damaged.md": BROKEN})
    add_as_released(docs / "ferry.md")
    held = {"server.ppk": PUTTY, "runbook.md": around(PEM), "damaged.md": around(PEM), "../elsewhere.ppk": PUTTY}
    sources = {os.path.normpath(docs / name): text for name, text in held.items()}
    for entries in embed([Document(id=each, source=each, title="", text=sources[each]) for each in sources], english):
        library.store.write("c", entries)
    assert library.add(docs).removed == 2
    assert [shows(document) for document, _ in library.store.documents("c")] == [False] * 3
    assert len(library.found(AFTER)) >= 2


def test_its_keys_go_before_the_first_search_and_a_failure_is_tried_again(library, folder, english, home, monkeypatch):
    def search():
        with Leadline(home, listener=told.append) as client:
            return [hit.source for hit in client.search(f"{AFTER} PuTTY", flow="keyword").hits]

    def missing(*_):
        raise ModelError("The embedder is away.")

    told, held = [], {"runbook.md": around(PEM), "server.ppk": PUTTY}
    library.add(folder({"ferry.md": FERRY}))
    for entries in embed([Document(id=name, source=name, title="", text=held[name]) for name in held], english):
        library.store.write("c", entries)
    with monkeypatch.context() as patch:
        patch.setattr(ModelPool, "embedder", missing)
        search()
    assert "may still be in the library" in told[0].message
    assert set(search()) == {"runbook.md"}
    assert [shows(document) for document, _ in library.store.documents("c")] == [False] * 2
    assert sum(getattr(event, "code", "") == "private_key" for event in told) == 2
