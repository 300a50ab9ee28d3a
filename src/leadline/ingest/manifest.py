"""What a collection remembers of the files, folders and URLs that were added to it.

Each source remembers its `--meta`, `--include` and `--exclude`. Giving one again replaces its old values, and `--reset`
clears all three. They also hold when a folder above or within that source is added. Every `--exclude` then applies,
except to the very path that you name, and for the other two the nearest folder decides.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

import msgspec

from leadline.core.errors import command_line
from leadline.core.records import Record
from leadline.core.sources import folders_above, is_url, within
from leadline.index.base import Finished, SourceState, Writable
from leadline.ingest.walk import Globs, NestedGlobs, anchored

SOURCE = "(manifest)"
_MOST_SHOWN = 12


class Options(Record, frozen=True, omit_defaults=True):
    """The flags that a source was added with. With no `metadata` of its own, it takes that of the folder above it."""

    metadata: dict[str, Any] | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def over(self, earlier: "Options") -> "Options":
        """These options, with the earlier one for each that is not given."""
        metadata = earlier.metadata if self.metadata is None else self.metadata
        return Options(metadata, self.include or earlier.include, self.exclude or earlier.exclude)

    def at(self, source: str) -> "Options":
        """These options for one source, in a form that means the same from any working folder."""
        return Options(self.metadata, tuple(anchored(self.include, source)), tuple(anchored(self.exclude, source)))


# It is stored as the sync record of a source that no path or URL can equal, so every store can keep it.
class Manifest(msgspec.Struct, omit_defaults=True, dict=True):
    stored = "{}"
    """What the store holds. It is no field."""

    options: dict[str, Options] = {}
    inodes: dict[str, int] = {}
    """Of each folder that was walked. An empty folder that is not the same one is what a drive leaves behind."""
    drives: set[str] = set()
    """The mount points that files were found under."""
    keys_checked: bool = False
    """Whether the stored text has been searched for the private keys that version 0.1 let in."""

    @classmethod
    def take(cls, known: dict[str, SourceState]) -> Self:
        """The manifest among a collection's sources, which it leaves."""
        record = known.pop(SOURCE, SourceState("", 0)).record or "{}"
        manifest = msgspec.json.decode(record, type=cls)
        manifest.stored = record
        return manifest

    def save(self, store: Writable, collection: str) -> None:
        """Write it, if it has changed."""
        if (record := msgspec.json.encode(self, enc_hook=str, order="deterministic").decode()) != self.stored:
            store.finish_sources(collection, {SOURCE: Finished(record)})
            self.stored = record

    def of(self, source: str) -> Options:
        return self.options.get(key(source), Options())

    def update(self, source: str, given: Options) -> None:
        """Remember the options that were given. New metadata is for every document, so it ends that of those within."""
        if given.metadata not in (None, self.of(source).metadata) and os.path.isdir(source):  # noqa: PTH112
            for inner in self._within(source):
                self.options[inner] = self.options[inner].replace(metadata=None)
        if given != Options():
            self.options[key(source)] = given.over(self.of(source))

    def forget(self, source: str) -> None:
        """Drop the options of a source, and of all within it."""
        for inner in self._within(source):
            del self.options[inner]

    def carry(self, old: str, new: str) -> None:
        """Give a folder the options that it had under its old name."""
        for inner in self._within(old):
            moved = new + inner.removeprefix(old)
            self.options[moved] = self.of(moved).over(self.options[inner])
        if self.metadata(new) is None:
            self.update(new, Options(self.metadata(old)))

    def metadata(self, path: str) -> dict[str, Any] | None:
        """The path's own, or else that of the nearest folder above it that has some."""
        return next((options.metadata for _, options in self._above(path) if options.metadata is not None), None)

    def globs(self, folder: str) -> Globs:
        """Those of the folder, and of the added folders above it and within it."""
        related = dict(self._above(folder)) | {inner: self.options[inner] for inner in self._within(folder)}
        return NestedGlobs(folder, {top: (each.include, each.exclude) for top, each in related.items()})

    def reminders(self, source: str, given: Options) -> Iterator[str]:
        """The flags that apply to a source and were not given, as one line for each source that they come from."""
        nearer = given
        for origin, options in [(source, self.of(source))] if is_url(source) else self._above(source):
            metadata = options.metadata if nearer.metadata is None else None
            flags = [("--meta", f"{name}={value}") for name, value in (metadata or {}).items()]
            flags += [("--include", glob) for glob in options.include if not nearer.include]
            flags += [("--exclude", glob) for glob in options.exclude if glob not in given.exclude]
            nearer = nearer.over(options)
            if shown := [word for flag in flags[:_MOST_SHOWN] for word in flag]:
                yield f"{origin}: {command_line(*shown)}{' …' * (len(flags) > _MOST_SHOWN)}"

    def note_folders(self, top: str, inodes: Mapping[str, int], away: set[str]) -> None:
        """Replace what is known of the folders from `top` down with what a walk found, but for those that are away."""

        def is_news(folder: str) -> bool:
            return within(folder, top) and (not away or away.isdisjoint((folder, *folders_above(folder))))

        found = {folder: inode for folder, inode in inodes.items() if is_news(folder)}
        # Asking about every folder is slow, and one that has kept its inode has had no drive mounted on it since.
        unsure = [folder for folder in found if found[folder] != self.inodes.get(folder) or folder in self.drives]
        self.inodes = {folder: inode for folder, inode in self.inodes.items() if not is_news(folder)} | found
        self.drives = {drive for drive in self.drives if not is_news(drive)}
        self.drives |= set(filter(os.path.ismount, (*unsure, *folders_above(top))))

    def is_unmounted(self, path: str) -> bool:
        """Whether the path was on a drive that is now away."""
        return any(each in self.drives and not os.path.ismount(each) for each in (path, *folders_above(path)))

    def _above(self, path: str) -> Iterator[tuple[str, Options]]:
        paths = (path, *folders_above(path)) if self.options else ()
        return ((each, self.options[each]) for each in paths if each in self.options)

    def _within(self, source: str) -> list[str]:
        top, separator = key(source), "/" if is_url(source) else os.sep
        return [each for each in self.options if within(each, top, separator)]


def key(source: str) -> str:
    """A path itself. Of a URL, what the usual redirects leave as it is."""
    return re.sub(r"^https?://(www\.)?", "url:", source).rstrip("/") if is_url(source) else source
