"""What an uploaded file is called, so that it takes no other file's place by accident."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import PurePosixPath

NAME_BYTES = 240
"""File systems allow 255, and a name may yet get a number."""
OLD_NAME_BYTES = 180
"""Files kept by version 0.1 have no more of their names than this."""
MOST_FOLDERS = 8
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NUMBER = re.compile(r" \(\d+\)(?=(\.[^./]*)?$)")


def safe_name(given: str) -> str:
    """A client's name for a file, as a relative path that stays in its folder and that every system can hold."""
    parts = (_shortened(_UNSAFE.sub("_", part).strip()).rstrip(". ") for part in re.split(r"[/\\]", given))
    kept = [f"_{part}" if _DEVICE.match(part) else part for part in parts if part]
    return "/".join(kept[-MOST_FOLDERS - 1 :]) or "file"


class Names:
    """The names in use in one folder. Case is ignored, as some disks ignore it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self.take(name)
            file = PurePosixPath(name).name.casefold()
            for likeness in {file, _NUMBER.sub("", file)}:
                self._alike[likeness].append(name)

    def take(self, name: str) -> None:
        self._files.add(name.casefold())
        self._folders.update(map(str, PurePosixPath(name.casefold()).parents))

    def free(self, name: str) -> str:
        """The name, with a number on any part of it that is in use."""
        *folders, file = name.split("/")
        path = ""
        for folder in folders:
            path = next(f"{each}/" for each in _numbered(path, folder) if each.casefold() not in self._files)
        files = ((each, each.casefold()) for each in _numbered(path, file))
        return next(each for each, folded in files if folded not in self._files and folded not in self._folders)

    def namesakes(self, name: str) -> list[str]:
        """The earlier files that this may be a new version of. A file chooser leaves out the folders above a file."""
        own, path = name.casefold().split("/")[-2::-1], PurePosixPath(name)
        files = path.name, _cut(path.stem, OLD_NAME_BYTES) + path.suffix
        alike = {each for file in files for each in self._alike.get(file.casefold(), ())}
        return sorted(each for each in alike if all(map(str.__eq__, own, each.casefold().split("/")[-2::-1])))


def _numbered(folder: str, part: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(part)  # noqa: PTH122 - it is a name, and no path
    return (f"{folder}{stem} ({n}){suffix}" if n > 1 else folder + part for n in count(1))


def _shortened(part: str) -> str:
    """A digest stands for what is cut off, so that two long names stay two."""
    if len(part.encode()) <= NAME_BYTES:
        return part
    ending = f"~{hashlib.sha256(part.encode()).hexdigest()[:8]}{_cut(PurePosixPath(part).suffix, 12)}"
    return _cut(part, NAME_BYTES - len(ending.encode())) + ending


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
