import shutil
import threading

import pytest

from leadline.core.errors import NotFoundError
from leadline.core.records import Scope
from leadline.ingest.upkeep import describe, drop, reindex, remove
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER

FERRY, TIDE = "The ferry fare is 10 euros.", "The tide turns at noon."


@pytest.fixture
def docs(library, folder):
    docs = folder({"a/ferry.md": FERRY, "ab/tide.md": TIDE})
    library.add(docs)
    return docs


def test_a_folder_is_removed_from_one_collection_or_from_all_even_after_it_is_deleted(library, docs):
    library.add(docs, collection="other")
    shutil.rmtree(docs)
    assert remove(library.services(), [str(docs / "a")], "c") == 1
    assert (library.texts(), library.texts("other")) == ([TIDE], [FERRY, TIDE])
    assert remove(library.services(), [str(docs)]) == 3


@pytest.mark.parametrize("given", ["link", "link/tide.md"])
def test_what_was_reached_through_a_link_is_removed_by_the_path_that_search_shows(library, folder, given):
    top = folder({"added/ferry.md": FERRY, "elsewhere/tide.md": TIDE})
    (top / "added/link").symlink_to(top / "elsewhere")
    library.add(top / "added")
    assert remove(library.services(), [str(top / "added" / given)]) == 1
    assert library.texts() == [FERRY]


def test_one_unknown_source_removes_nothing(library, docs):
    with pytest.raises(NotFoundError, match="leadline remove -c c"):
        remove(library.services(), [str(docs), "c"])
    assert library.texts() == [FERRY, TIDE]


def test_a_removed_file_can_be_added_again(library, docs):
    remove(library.services(), [str(docs / "a" / "ferry.md")])
    assert library.add(docs).added == 1


def test_a_collection_is_described_and_dropped_by_its_exact_name(library, docs):
    assert describe(library.services(), "c", "港口").description == library.collection().description == "港口"
    with pytest.raises(NotFoundError, match="Did you mean 'c'"):
        drop(library.services(), "C")
    assert drop(library.services(), "c").documents == 2
    assert library.collection() is None


def test_reindex_changes_the_embedder_without_the_files(library, docs, pool, forbid_work):
    away = docs.rename(docs.with_name("away"))
    collection = reindex(library.services(), "c", MULTILINGUAL_EMBEDDER)
    assert (collection.embedder, collection.documents) == (MULTILINGUAL_EMBEDDER, 2)
    query = pool.embedder(MULTILINGUAL_EMBEDDER).embed_query("渡轮票价")
    assert library.store.dense(query, Scope(("c",)), 1)[0].text == FERRY
    forbid_work()
    assert library.add(away.rename(docs)).unchanged == 2


def test_a_reindex_that_is_stopped_changes_nothing(library, docs):
    stop = threading.Event()
    stop.set()
    assert reindex(library.services(), "c", MULTILINGUAL_EMBEDDER, stop=stop).embedder == ENGLISH_EMBEDDER
    assert library.found("ferry")
