"""Telling a file or folder that has moved from one that is away, so that it is neither indexed twice nor lost."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from leadline.core.sources import MEMORY, folders_above, is_url, source_of, within
from leadline.index.base import SourceState
from leadline.ingest.manifest import Manifest
from leadline.ingest.visit import SyncRecord, file_digest
from leadline.ingest.walk import walk

SAMPLE = 20
"""How many of a folder's files are compared. More than half must agree, so a shared licence is no sign of a move."""


class Rename(NamedTuple):
    old: str
    new: str
    superseded: list[str]
    """The sources under the old name that should leave the collection."""


def renamed_folders(
    tops: list[str], known: Mapping[str, SourceState], manifest: Manifest, home: Path
) -> Iterator[Rename]:
    """The stored folders that are now one of the folders being added, or lie within one."""
    if not (tops and (vacated := _vacated(tops, known, manifest))):
        return
    walked = (walk(Path(top), manifest.globs(top), home).inodes for top in tops)
    by_inode = {inode: folder for inodes in walked for folder, inode in inodes.items()}
    renamed: set[str] = set()
    for old, sources in sorted(vacated.items()):
        # Inodes are numbered afresh on each drive, so that of one that is away may well be another's too.
        inode = -1 if manifest.is_unmounted(old) else manifest.inodes.get(old, -1)
        candidates = [by_inode[inode], *tops] if inode in by_inode else list(tops)
        if old in manifest.options and any(within(old, top) for top in tops):
            candidates += (str(Path(old).with_name(name)) for name in _names(Path(old).parent))
        for new in candidates if renamed.isdisjoint(folders_above(old)) else ():
            same = _inode(new) == inode
            sample = sources[:: len(sources) // SAMPLE + 1]
            agree = sum(_is_at(new + each.removeprefix(old), known[each], edited=same) for each in sample)
            if new != old and agree > len(sample) / 2:
                renamed.add(old)
                yield Rename(old, new, _superseded(old, new, sources, manifest, same))
                break


def moved_files(digests: Container[str], known: Mapping[str, SourceState], manifest: Manifest) -> Iterator[str]:
    """The stored files that have left a folder that is still there, and whose content has been read elsewhere."""
    names = cache(_names)
    for source, state in known.items():
        if state.documents and not is_url(source) and SyncRecord.of(state).digest in digests:
            beside = names((path := Path(source)).parent)
            if beside and path.name not in beside and not manifest.is_unmounted(source):
                yield source


def _superseded(old: str, new: str, sources: list[str], manifest: Manifest, same: bool) -> list[str]:
    """A file that the new folder lacks has been deleted, unless a drive that is away may still hold it."""
    is_copy = not same and (Path(old).exists() or manifest.is_unmounted(old) or not _names(Path(old).parent))

    def is_away(folder: str) -> bool:
        now = new + folder.removeprefix(old)
        is_bare = os.path.lexists(now) and not _names(now) and _inode(now) != manifest.inodes.get(folder)
        return is_bare or (folder in manifest.drives and not os.path.ismount(now))

    def is_deleted(source: str) -> bool:
        return not (is_copy or any(map(is_away, takewhile(old.__ne__, folders_above(source)))))

    left = (source for source in sources if not _inode(source))
    return [source for source in left if _inode(new + source.removeprefix(old)) or is_deleted(source)]


def _vacated(tops: list[str], known: Mapping[str, SourceState], manifest: Manifest) -> dict[str, list[str]]:
    """The sources under each folder that is missing or empty, or whose name has passed to a new folder."""
    inodes, vacated = set(map(_inode, tops)), defaultdict(list)

    def is_replaced(folder: str) -> bool:
        inode = manifest.inodes.get(folder, -1)
        return inode in inodes and inode != _inode(folder)

    @cache
    def is_vacated(folder: str) -> bool:
        return not _names(folder) or is_replaced(folder)

    # Sources are many and their folders few. One file that is still there shows that its folder is.
    samples = {source.rpartition(os.sep)[0]: source for source in known}.values()
    if all(_inode(each) and not is_replaced(next(folders_above(each))) for each in filter(os.path.isabs, samples)):
        return {}
    for source, state in known.items():
        if state.documents and not is_url(source) and not source.startswith(MEMORY):
            for folder in takewhile(is_vacated, folders_above(source)):
                vacated[folder].append(source)
    return vacated


def _is_at(path: str, state: SourceState, edited: bool) -> bool:
    """Whether a stored file is at this path, with the same content unless it may have been `edited`."""
    with suppress(OSError):
        return Path(path).is_file() and (edited or file_digest(Path(path)) == SyncRecord.of(state).digest)
    return False


def _names(folder: str | Path) -> set[str]:
    with suppress(OSError):
        return set(map(source_of, os.listdir(folder)))  # noqa: PTH208
    return set()


def _inode(path: str) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_ino
    return None
