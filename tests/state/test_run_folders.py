"""The runs that version 0.1 saved. tests/formats checks that each of them reads as it did."""

import os
import shutil
import tarfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

from leadline import Leadline
from leadline.core.errors import NotFoundError
from leadline.state.run_folders import move_runs
from leadline.state.runs import RunStore
from leadline.state.sqlite import SQLiteDatabase
from tests.test_crashes import die_after


@pytest.fixture
def folders(home):
    with tarfile.open(Path(__file__).parents[1] / "formats" / "0.1.0.tar.xz") as frozen:
        for member in frozen:
            if member.isfile() and member.name.startswith("./runs/"):
                (home / member.name).parent.mkdir(parents=True, exist_ok=True)
                (home / member.name).write_bytes(frozen.extractfile(member).read())
    return sorted((home / "runs").iterdir())


def moved(home):
    with closing(SQLiteDatabase(home)) as database:
        store = RunStore(database)
        assert move_runs(home, store) == {}
        return [(run, store.parts(run.id, "event", "memo", "report")) for run in store.newest()]


def test_a_move_that_stops_before_any_deletion_is_finished_by_the_next(folders, home, tmp_path, monkeypatch):
    whole, unlink = moved(shutil.copytree(home, tmp_path / "undisturbed")), Path.unlink
    assert len(whole) == len(folders) == 4
    for nth in range(0, 28, 2):
        copy, calls = shutil.copytree(home, tmp_path / str(nth)), count(-nth)
        with monkeypatch.context() as stopping, suppress(ZeroDivisionError):
            stopping.setattr(Path, "unlink", lambda file, calls=calls, **how: (1 / next(calls), unlink(file, **how)))
            moved(copy)
        assert (copy / "runs").exists()
        assert moved(copy) == whole
        assert not (copy / "runs").exists()


def test_a_move_that_is_killed_between_a_copy_and_its_deletion_loses_and_doubles_nothing(folders, home, tmp_path):
    whole = moved(shutil.copytree(home, tmp_path / "undisturbed"))
    die_after("leadline.state.run_folders", "_copy", 2, "runs", "list")
    assert [folder.exists() for folder in folders] == [False, True, True, True]
    assert moved(home) == whole


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes.")
def test_what_was_moved_is_its_owners_alone_even_in_a_shared_folder(folders, home):
    home.chmod(0o755)
    with Leadline() as client:
        assert len(client.runs()) == 4
        assert [path for path in home.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_run_that_the_older_version_is_still_making_is_moved_when_it_ends(folders):
    with Leadline() as client:
        with FileLock(folders[0] / "lock"), pytest.raises(NotFoundError, match="older Leadline is still running"):
            client.get_run(folders[0].name)
        assert client.get_run(folders[0].name).report


def test_the_user_s_own_files_stay_and_a_damaged_run_is_kept_until_it_is_removed(folders, home):
    mine = [home / "runs" / "keyword.run", folders[0] / "notes.txt"]
    for file in mine:
        file.write_text("mine")
    (folders[1] / "run.json").write_text("{")
    (home / "runs" / "29990101-000000-abcdef").mkdir()
    with Leadline() as client:
        assert [run.run_id for run in client.runs(limit=3)] == [folders[n].name for n in (3, 2, 0)]
        assert client.remove_run(folders[1].name)
    assert {file for file in (home / "runs").rglob("*") if file.is_file()} == set(mine)
