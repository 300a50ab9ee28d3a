import os
import shutil
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline import AsyncLeadline, Leadline
from leadline.core.errors import StoreError
from leadline.index.sqlite import SQLiteStore
from leadline.ingest.uploads import removal
from leadline.ingest.uploads.folder import Folder
from leadline.ingest.uploads.names import Names, safe_name
from leadline.ingest.uploads.upload import Upload
from leadline.ingest.workers import Workers

OLD = {"a.txt": "The fare is 12 euros.", "old/b.txt": "The tide turns at noon."}
NEW = {"a.txt": "The fare is 13 euros.", "new/c.txt": "The quay is long.", "d.txt": "Gulls nest here."}
WRITES = {
    SQLiteStore: ("save_collection", "write", "finish_sources", "remove_sources", "drop_collection"),
    Path: ("replace", "unlink", "write_bytes"),
    shutil: ("copyfileobj", "rmtree"),
}


@pytest.fixture
def services(home, monkeypatch):
    """Files are read in this process, since starting another for each upload would take most of the time."""
    monkeypatch.setattr(Workers, "call", lambda _, function, *arguments, on_scan: function(*arguments))
    opened = AsyncLeadline()._services
    yield opened
    opened.close()


def send(services, files, **options):
    return Upload("port", [(name, BytesIO(text.encode())) for name, text in files.items()], **options).run(services)


def found(home):
    """What the next to open the home finds: each listed document's text, which must be just what the disk holds."""
    with Leadline(home) as client:
        listed = [client.get_document("port", each.source) for each in client.documents()]
        prefix = Folder(client.settings, "port").prefix
    on_disk = {str(file): file.read_text("utf-8") for file in (home.resolve() / "uploads").rglob("*") if file.is_file()}
    assert {each.source: each.text for each in listed} == on_disk
    return {Path(source.removeprefix(prefix)).as_posix(): text for source, text in on_disk.items()}


class Killed(BaseException):
    pass


def killed_at(step, change, monkeypatch):
    """Whether the change had this many writes. From that one on none happens, so nothing can clear up."""
    steps = count()

    def mortal(write):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return write(*arguments, **options)

        return call

    with monkeypatch.context() as patch, suppress(Killed):
        for owner, names in WRITES.items():
            for name in names:
                patch.setattr(owner, name, mortal(getattr(owner, name)))
        change()
        return False
    return True


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ({}, lambda services: send(services, NEW), NEW),
        (OLD, lambda services: send(services, NEW, replace=True), OLD | NEW),
        (
            OLD,
            lambda it: removal.remove(it, "port", Folder(it.settings, "port").source("old/b.txt")),
            {"a.txt": OLD["a.txt"]},
        ),
        (OLD, lambda services: removal.drop(services, "port"), {}),
    ],
    ids=["first upload", "upload that replaces", "remove", "drop"],
)
def test_a_change_that_is_killed_before_any_write_is_whole_or_undone(
    home, services, monkeypatch, before, change, after
):
    outcomes = []
    for step in count():
        if not outcomes or outcomes[-1] != before:
            if services.store.collections():
                removal.drop(services, "port")
            send(services, before)
        killed = killed_at(step, lambda: change(services), monkeypatch)
        outcomes.append(found(home))
        if not killed:
            break
    undone = outcomes.count(before)
    assert 0 < undone < len(outcomes) - 1
    assert outcomes == [before] * undone + [after] * (len(outcomes) - undone)


def test_opening_the_home_leaves_an_upload_under_way_alone(home, services):
    def look(event):
        with Leadline(home) as other:
            seen.append(other.collections())

    seen = []
    assert send(services, NEW, listener=look).added == 3
    assert seen[-1] == []
    assert found(home) == NEW


@pytest.mark.parametrize("before", [{}, OLD], ids=["new collection", "old collection"])
def test_an_upload_that_the_store_refuses_is_not_made_later(home, services, monkeypatch, before):
    def full(*_):
        raise StoreError("The disk is full.")

    send(services, before)
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(services.store, "write", full)
        send(services, NEW, replace=True)
    assert found(home) == before
    assert len(services.store.collections()) == bool(before)


def test_a_new_version_drops_the_records_that_it_no_longer_has(services):
    records = [f'{{"id": "{name}", "text": "The {name} is green."}}' for name in ("buoy", "ferry")]
    send(services, {"a.jsonl": "\n".join(records)})
    result = send(services, {"a.jsonl": records[1]}, replace=True)
    assert (result.unchanged, result.removed, services.store.collections()[0].documents) == (1, 1, 1)


def test_long_names_and_a_file_named_as_a_folder_take_no_other_files_place(home, services):
    for number, name in enumerate(
        ["长" * 60 + "甲.txt", "长" * 60 + "乙.txt", "长" * 99 + "甲.txt", "长" * 99 + "乙.txt"]
    ):
        send(services, {name: f"Text {number}."}, replace=True)
    for number, name in enumerate(["x/a.txt", "x", "y", "y/a.txt"], 4):
        send(services, {name: f"Text {number}."}, replace=True)
    assert sorted(found(home).values()) == [f"Text {number}." for number in range(8)]


def test_what_the_first_release_left_when_it_was_killed_is_undone_and_no_more(home, services):
    send(services, OLD)
    folder, spare = Folder(services.settings, "port").path, home / "uploads" / ".0123456789abcdef"
    (folder / "removed last year.txt").write_text("Nothing else has this.")
    os.utime(folder / "removed last year.txt", (0, 0))
    spare.mkdir()
    shutil.copy2(folder / "a.txt", spare / "0")
    for name in "a.txt", "d.txt":
        (folder / name).write_text(NEW[name])
    (spare / "incoming").write_text("Half a f")
    with Leadline(home) as client:
        client.collections()
    (folder / "removed last year.txt").unlink()
    assert found(home) == OLD


@given(st.text() | st.lists(st.sampled_from(["..", "/", "\\", "C:", " ", ".", "NUL", "a", "长" * 99])).map("".join))
def test_any_name_becomes_a_relative_path_that_every_system_can_hold(given):
    name = safe_name(given)
    for path in map(PureWindowsPath, (name, Names([name]).free(name))):
        assert path.parts
        assert not path.anchor
        assert all(part.strip(". ") and len(part.encode()) < 255 and part.upper() != "NUL" for part in path.parts)


@pytest.mark.parametrize(
    ("name", "namesakes"),
    [
        ("Report.txt", ["a/2024/report (2).txt", "a/2025/report.txt"]),
        ("2025/report.txt", ["a/2025/report.txt"]),
        ("b/2025/report.txt", []),
        ("report (3).txt", []),
        ("长" * 60 + "甲.txt", ["长" * 60 + ".txt"]),
    ],
)
def test_a_namesake_has_the_same_name_and_no_folder_that_differs(name, namesakes):
    stored = ["a/2024/report (2).txt", "a/2025/report.txt", "长" * 60 + ".txt", "长" * 60 + "乙.txt"]
    assert Names(stored).namesakes(name) == namesakes
