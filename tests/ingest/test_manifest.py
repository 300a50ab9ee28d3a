"""What a collection remembers: each source's flags, and which folders are drives."""

import os
import shutil
import threading

import pytest

from leadline.ingest.upkeep import remove
from tests.ingest.test_crawl import page
from tests.ingest.test_sync import FERRY, TIDE, counts

PAY = "The pilot earns 90 euros."
PORT, QUAY = {"team": "port"}, {"team": "quay"}
posix = pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege")


@pytest.fixture
def docs(folder):
    return folder({"port/ferry.md": FERRY, "port/sub/tide.md": TIDE, "port/sub/pay.txt": PAY}) / "port"


@pytest.mark.parametrize("flags", [{"exclude": ["sub/*.txt"]}, {"include": ["*.md"]}], ids=["exclude", "include"])
def test_flags_hold_for_a_plain_add_of_the_folder_or_of_one_above_or_within(library, docs, flags, forbid_work):
    library.add(docs, metadata=PORT, **flags)
    forbid_work()
    for again in docs, docs.parent, docs / "sub", docs / "ferry.md":
        result = library.add(again)
        assert (result.added, result.updated, result.removed) == (0, 0, 0)
    assert library.labels() == {"ferry.md": PORT, "tide.md": PORT}


@pytest.mark.parametrize(
    ("here", "glob"),
    [
        ("..", "port/sub"),
        ("..", "./port/sub/"),
        ("..", "port/sub/*"),
        ("..", "{docs}/sub"),
        ("..", "~/port/s*"),
        (".", "../port/sub"),
        (".", "./sub"),
        ("sub", "../sub"),
        ("sub", "/sub"),
    ],
)
def test_a_glob_may_be_a_path_into_the_folder_and_holds_from_any_other(library, docs, monkeypatch, here, glob):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(docs.parent))
    monkeypatch.chdir(docs / here)
    for _ in range(2):
        assert library.add(docs, exclude=[glob.format(docs=docs)]).remembered == ()
    library.add(docs, collection="only", include=[glob.format(docs=docs)])
    monkeypatch.chdir(docs.anchor)
    library.add(docs)
    assert (library.texts(), library.texts("only")) == ([FERRY], [PAY, TIDE])


def test_a_path_is_taken_as_it_is_spelt_and_in_both_ways_if_it_has_two(library, docs, folder, monkeypatch):
    folder({"port/old [1]/a.md": "Gulls.", "port/port/sub/b.md": "Terns.", "port/port/c.md": "Auks."})
    monkeypatch.chdir(docs.parent)
    library.add("port", exclude=["port/old [1]", "port/sub"])
    assert library.texts() == ["Auks.", FERRY]


def test_each_flag_changes_by_itself_and_reset_clears_them_all(library, docs):
    library.add(docs, metadata=PORT, exclude=["*.txt"])
    library.add(docs, metadata=QUAY)
    assert library.labels() == {"ferry.md": QUAY, "tide.md": QUAY}
    library.add(docs, metadata={})
    assert library.labels() == {"ferry.md": {}, "tide.md": {}}
    library.add(docs / "sub", metadata=PORT, exclude=["pay*"])
    library.add(docs, reset=True)
    assert library.labels() == {"ferry.md": {}, "tide.md": {}, "pay.txt": {}}


def test_a_subfolder_keeps_its_own_flags_until_the_folder_gets_new_metadata(library, docs):
    library.add(docs, metadata=PORT, exclude=["sub"])
    library.add(docs / "sub", metadata=QUAY, exclude=["*.txt"])
    library.add(docs, metadata=PORT, exclude=["*.tmp"])
    assert library.labels() == {"ferry.md": PORT, "tide.md": QUAY}
    library.add(docs, metadata={"year": 2024})
    assert library.labels() == {"ferry.md": {"year": 2024}, "tide.md": {"year": 2024}}


def test_flags_belong_to_one_collection_and_go_when_their_source_is_removed(library, docs):
    library.add(docs, exclude=["*.txt"])
    assert library.add(docs, collection="other").added == 3
    remove(library.services(), [str(docs / "ferry.md")], "c")
    assert library.add(docs).added == 1
    remove(library.services(), [str(docs)], "c")
    assert library.add(docs).added == 3


def test_flags_outlast_a_first_add_that_is_cut_short(library, docs, monkeypatch):
    stop, write = threading.Event(), library.store.write
    monkeypatch.setattr(library.store, "write", lambda *args: write(*args) or stop.set())
    assert "Stopped" in library.add(docs, metadata=PORT, exclude=["*.txt"], stop=stop).warnings[0]
    library.add(docs)
    assert library.labels() == {"ferry.md": PORT, "tide.md": PORT}


def test_a_crawl_remembers_its_flags_also_for_a_page_that_is_named_later(library, site):
    site.pages = {"/": page("Home.", "/a", "/blog/b"), "/a": page("A."), "/blog/b": page("B."), "/c": page("C.")}
    library.add(site.url, depth=1, metadata=PORT, exclude=["blog"])
    assert counts(library.add(site.url, f"{site.url}/c", depth=1)) == (1, 0, 2, 0)
    assert counts(library.add(f"{site.url}/a")) == (0, 0, 1, 0)
    assert (library.labels()["a"], library.labels()["c"]) == (PORT, {})


def test_a_renamed_folder_takes_the_place_and_the_flags_of_the_old_one(library, docs, folder):
    folder({"port/old.md": "Gulls."})
    library.add(docs, metadata=PORT, exclude=["*.txt"])
    renamed = docs.rename(docs.with_name("harbour"))
    (renamed / "old.md").unlink()
    (renamed / "ferry.md").write_text("The ferry is free.")
    assert counts(library.add(renamed)) == (2, 0, 0, 3)
    assert library.texts() == ["The ferry is free.", TIDE]
    assert library.labels() == {"ferry.md": PORT, "tide.md": PORT}


def test_a_folder_that_was_moved_into_the_one_that_is_added_is_not_doubled(library, docs, folder):
    library.add(docs, metadata=PORT, exclude=["*.txt"])
    archive = folder({"archive/2023/gulls.md": "Gulls."}) / "archive"
    docs.rename(archive / "2023" / "harbour")
    assert counts(library.add(archive)) == (3, 0, 0, 2)
    assert library.labels() == {"ferry.md": PORT, "tide.md": PORT, "gulls.md": {}}


def test_a_renamed_folder_keeps_its_flags_when_a_new_one_takes_its_name(library, docs, folder):
    library.add(docs, metadata=PORT, exclude=["*.txt"])
    renamed = docs.rename(docs.with_name("port 2023"))
    folder({"port/ferry.md": "The ferry is free."})
    library.add(renamed, docs)
    assert library.texts() == [FERRY, "The ferry is free.", TIDE]
    assert len(library.found("ferry", **PORT)) == 2


def test_a_drive_that_is_away_is_not_taken_for_another_with_its_inode_and_names(library, docs, folder, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(docs) and docs.exists())
    library.add(docs)
    folder({"port/ferry.md": "The ferry is free.", "port/sub/tide.md": "Low water."})
    (docs / "sub" / "pay.txt").unlink()
    assert counts(library.add(docs.rename(docs.with_name("other drive")))) == (2, 0, 0, 0)


def test_an_add_that_makes_no_collection_says_that_its_flags_are_not_remembered(library, docs):
    assert "remember the flags" in library.add(docs, include=["*.pdf"]).warnings[0]


def test_a_folder_that_was_moved_to_another_disk_is_known_by_its_content(library, docs):
    library.add(docs, exclude=["*.txt"])
    moved = shutil.copytree(docs, docs.with_name("harbour"))
    shutil.rmtree(docs)
    assert counts(library.add(moved)) == (2, 0, 0, 2)


def test_a_folder_that_is_renamed_while_a_drive_in_it_is_away_loses_nothing(library, docs, folder, tmp_path):
    folder({"port/a.md": "A.", "port/b.md": "B."})
    library.add(docs)
    away = (docs / "sub").rename(tmp_path / "away")
    (docs / "sub").mkdir()
    renamed = docs.rename(docs.with_name("harbour"))
    assert counts(library.add(renamed)) == (3, 0, 0, 3)
    (renamed / "sub").rmdir()
    away.rename(renamed / "sub")
    assert counts(library.add(renamed)) == (2, 0, 3, 2)


def test_a_renamed_subfolder_keeps_its_own_flags(library, docs):
    library.add(docs / "sub", metadata=QUAY, exclude=["*.txt"])
    (docs / "sub").rename(docs / "renamed")
    library.add(docs)
    assert library.labels() == {"ferry.md": {}, "tide.md": QUAY} and len(library.texts()) == 2


def test_a_renamed_file_is_not_doubled_and_a_copy_replaces_nothing(library, docs):
    library.add(docs / "ferry.md", docs / "sub")
    assert counts(library.add((docs / "ferry.md").rename(docs / "fares.md"))) == (1, 0, 0, 1)
    assert counts(library.add(shutil.copytree(docs / "sub", docs / "copy"))) == (2, 0, 0, 0)


def test_a_folder_that_is_away_is_not_taken_for_another_that_shares_a_file(library, docs, folder):
    library.add(docs / "sub")
    (docs / "sub").rename(docs / "away")
    assert counts(library.add(folder({"other/tide.md": TIDE, "other/pay.txt": "Unpaid."}) / "other")) == (2, 0, 0, 0)


def test_a_copy_of_most_of_a_drive_that_is_away_leaves_the_rest_indexed(library, docs, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(docs) and docs.exists())
    library.add(docs)
    copy = shutil.copytree(docs, docs.with_name("copy"), ignore=shutil.ignore_patterns("pay.txt"))
    docs.rename(docs.with_name("away"))
    library.add(copy)
    assert library.texts() == [FERRY, PAY, TIDE]


@pytest.mark.parametrize("leaves", ["an empty folder", "nothing", "a stray file"])
def test_a_drive_that_is_away_below_the_folder_keeps_its_documents(library, docs, tmp_path, monkeypatch, leaves):
    drive = docs / "sub"
    if leaves != "an empty folder":  # That is noticed even of a bind mount, which the system does not own up to.
        monkeypatch.setattr(os.path, "ismount", lambda path: path == str(drive) and (drive / "tide.md").exists())
    library.add(docs)
    away = drive.rename(tmp_path / "away")
    if leaves != "nothing":
        drive.mkdir()
    if leaves == "a stray file":
        (drive / "empty.log").touch()
    for _ in range(2):
        result = library.add(docs)
        assert result.removed == 0 and [each.split(" is ")[0] for each in result.warnings] == [str(drive)]
    shutil.rmtree(drive, ignore_errors=True)
    away.rename(drive)
    assert (counts(result := library.add(docs)), result.warnings) == ((0, 0, 3, 0), ())
    drive.rename(away)
    assert library.add(docs, prune=True).removed == 2


@posix
@pytest.mark.parametrize("emptied", [True, False], ids=["empty", "missing"])
def test_a_linked_drive_keeps_its_documents_while_the_link_is_there(library, docs, tmp_path, emptied):
    drive = (docs / "sub").rename(tmp_path / "drive")
    (docs / "sub").symlink_to(drive)
    library.add(docs)
    for file in list(drive.iterdir()):
        file.unlink()
    if not emptied:
        drive.rmdir()
    result = library.add(docs)
    assert result.removed == 0 and "--prune" in result.warnings[0]
    (docs / "sub").unlink()
    assert library.add(docs).removed == 2


def test_deleting_the_last_files_of_a_subfolder_removes_their_documents(library, docs):
    library.add(docs)
    for file in list((docs / "sub").iterdir()):
        file.unlink()
    assert (counts(result := library.add(docs)), result.warnings) == ((0, 0, 1, 2), ())


@pytest.mark.parametrize("glob", ["sub", "*/*.*", "{docs}/sub"])
def test_what_is_excluded_leaves_the_collection_even_if_the_add_is_cut_short(library, docs, glob):
    library.add(docs)
    (stop := threading.Event()).set()
    result = library.add(docs, exclude=[glob.format(docs=docs)], stop=stop)
    assert "Stopped" in result.warnings[0] and result.removed == 2
    assert library.texts() == [FERRY]


def test_an_exclude_reaches_hidden_files_and_no_other_folder(library, docs, folder):
    root = folder({"port/.pay.txt": PAY, "quay/pay.txt": "Unpaid."})
    library.add(docs, docs / ".pay.txt", root / "quay")
    assert library.add(docs, exclude=["*.txt"]).removed == 2
    assert library.texts() == [FERRY, TIDE, "Unpaid."]


def test_what_is_named_in_spite_of_an_exclude_stays_until_that_is_given_again(library, docs):
    library.add(docs, exclude=["sub"])
    library.add(docs / "sub")
    assert library.add(docs).removed == library.add(docs, docs / "sub", exclude=["sub"]).removed == 0
    assert library.add(docs, exclude=["sub"]).removed == 2


@pytest.mark.parametrize("depth", [0, 1])
def test_excluded_pages_leave_the_collection_but_for_one_that_is_named(library, site, depth):
    site.pages = {
        "/": page("Home.", "/a", "/hr/b", "/hr/c"),
        "/a": page("A."),
        "/hr/b": page("B."),
        "/hr/c": page("C."),
    }
    library.add(site.url, depth=1)
    assert library.add(site.url, f"{site.url}/hr/c", depth=depth, exclude=["hr"]).removed == 1
    assert library.texts() == ["A.", "C.", "Home."]
