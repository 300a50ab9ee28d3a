"""The home folder holds the text of every document, whoever may read its file, so it is its owner's alone.

One home folder is one library. `--home` or `LEADLINE_HOME` chooses it. By default it is `~/.local/share/leadline` on
Linux, `~/Library/Application Support/leadline` on macOS and `%LOCALAPPDATA%/leadline/leadline` on Windows.

- `leadline.toml` and `flows/` hold your settings and your flows. You create them.
- `library.db` holds the collections: their text, keyword index and vectors.
- `state.db` holds saved runs, marks, users and the audit log.
- `uploads/` holds files sent to the server, and `links.key` the secret that signs links to them.
- `attached.json` lists the attached indexes.

The folder is closed to other accounts whenever it is opened. If it also holds other things of yours, only Leadline's
own data is closed. On Windows it has the rights of its parent. Models are kept outside it, and all homes share them.
"""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

_DATA = re.compile(r"(library|state)\.db([-.].+)?|attached\.(json|new)|links\.key|locks|runs|uploads")
"""What Leadline writes in a home folder."""

_CONFIGURATION = ("leadline.toml", "flows")
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def belongs_to_library(name: str) -> bool:
    """Whether an entry of the home folder is part of the library, and not something else that the user keeps there."""
    return name in _CONFIGURATION or bool(_DATA.fullmatch(name))


def make_private(home: Path) -> list[Path]:
    """Create the home folder, and close it and its data to other accounts. Returns the data that stays open to them.

    A folder that holds other things too keeps its own mode, since others may need to reach those. A folder that cannot
    be made is no error here: whatever then writes to it can better say what failed.
    """
    with suppress(OSError):
        home.mkdir(0o700, parents=True, exist_ok=True)
        (home / "locks").mkdir(0o700, exist_ok=True)
    try:
        entries = list(home.iterdir())
    except OSError:
        return []
    if all(belongs_to_library(entry.name) for entry in entries):
        _close(home)
    return [entry for entry in entries if _DATA.fullmatch(entry.name) and not _close(entry)]


def _close(path: Path) -> bool:
    """Whether it is now closed. Windows has no such modes, and keeps what is in a user's profile private by itself."""
    if os.name == "nt":
        return True
    try:
        if (mode := path.stat().st_mode) & _OTHERS:
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
        return not path.stat().st_mode & _OTHERS
    except OSError as error:
        return isinstance(error, FileNotFoundError)
