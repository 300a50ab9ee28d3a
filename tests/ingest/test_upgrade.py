"""Collections as version 0.1 left them: with no manifest, and with private keys."""

import os

import pytest

from leadline import parsers
from leadline.core.records import Document
from leadline.ingest import chunking, manifest, upgrade
from leadline.ingest.stage import embed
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


@pytest.mark.skipif(os.name == "nt", reason="a file there has no time of its last change")
@pytest.mark.parametrize("renamed", [False, True])
def test_what_it_left_out_stays_out_and_new_files_come_in(library, folder, add_as_released, monkeypatch, renamed):
    docs = folder({"drafts/pay.md": PAY, "pay [1].txt": PAY, "ferry.md": FERRY})
    add_as_released(docs, metadata=PORT, exclude=["drafts", "*.txt"])
    monkeypatch.setattr(upgrade, "TOGETHER_NS", 0)
    while folder({"tide.md": TIDE}).joinpath("tide.md").stat().st_ctime_ns <= (docs / "ferry.md").stat().st_ctime_ns:
        pass
    folder({"drafts/more.md": PAY})
    docs = docs.rename(docs.with_name("renamed")) if renamed else docs
    assert "--reset" in library.add(docs).warnings[0]
    assert library.add(docs).warnings == ()
    assert (library.texts(), library.labels()) == ([FERRY, TIDE], {"ferry.md": PORT, "tide.md": PORT})
    assert library.add(docs, reset=True).added == 3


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
