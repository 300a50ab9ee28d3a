"""Moving runs from the folders in which version 0.1 saved them into the database.

A folder goes only once its run is safely on disk in the database, and its `run.json` goes first. So a move that is
killed at any point is finished by the next.
"""

import re
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from leadline.state.records import Kind, SavedRun
from leadline.state.runs import RunStore

FOLDER = "runs"
_LONGEST_MOVE = 3600
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_PARTS: dict[Kind, str] = {"event": "events.jsonl", "memo": "memo.jsonl", "report": "report.json"}
_FILES = ("run.json", *_PARTS.values(), "run.json.new", "report.json.new", "lock")


def move_runs(home: Path, store: RunStore) -> dict[str, str]:
    """Returns the ids of the runs that stay in their folders, each with the reason."""
    root = home / FOLDER
    try:
        folders = sorted(folder for folder in root.iterdir() if _ID.fullmatch(folder.name) and folder.is_dir())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        return {"": f"Cannot list the runs in {root}: {error.strerror}."}
    faults = _move(folders, store) if folders else {}
    with suppress(OSError):  # Whatever else the user keeps there stays.
        root.rmdir()
    return faults


def _move(folders: list[Path], store: RunStore) -> dict[str, str]:
    faults = {}
    store.database.prepare()
    with store.database.claim("run-folders", seconds=_LONGEST_MOVE):
        for folder in filter(Path.exists, folders):  # Another process may have been quicker.
            try:
                _copy(folder, store)
                store.database.flush()
                _delete(folder)
            except Timeout:
                faults[folder.name] = f"An older Leadline is still running the run in {folder}."
            except OSError as error:
                faults[folder.name] = f"Cannot move {folder} into the database: {error.strerror}."
    return faults


def _copy(folder: Path, store: RunStore) -> None:
    with FileLock(folder / "lock", timeout=0):
        if (folder / "run.json").exists() and not store.get(folder.name):
            parts = [(kind, line) for kind, name in _PARTS.items() for line in _lines(folder / name)]
            store.save(SavedRun(folder.name, folder.name, (folder / "run.json").read_bytes()), *parts)


def _delete(folder: Path) -> None:
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _lines(file: Path) -> list[bytes]:
    return file.read_bytes().strip().splitlines() if file.exists() else []
