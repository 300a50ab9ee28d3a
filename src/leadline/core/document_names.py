"""Which document a person means by an id, a path, a file's name or a title. Each document has one short name."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from leadline.core.errors import did_you_mean
from leadline.core.records import Document

_MOST_TO_SUGGEST_FROM = 20_000

Index = Mapping[str, set[str]]


class DocumentNames:
    """A record is named by its id, or by `FILE#ID` if other files use that id. A file is named by its short path.

    A relative path may start from `folder`.
    """

    def __init__(self, documents: Iterable[Document], folder: Path) -> None:
        self._folder = folder
        self._titles = {(each.source, each.id): each.title for each in documents}
        sources = {source for source, _ in self._titles}
        shared = os.path.commonprefix([source for source in sources if "://" not in source])  # noqa: RUF071
        root = shared[: shared.rfind(os.sep) + 1]
        self._files = {source: source.removeprefix(root).replace(os.sep, "/") for source in sources}
        uses = Counter([*(id_ for source, id_ in self._titles if id_ != source), *self._files.values()])

        def short(source: str, id_: str) -> str:
            if id_ == source:
                return self._files[source]
            return id_ if uses[id_] == 1 else f"{self._files[source]}#{id_}"

        self._names = {key: short(*key) for key in self._titles}
        self._known = {name: self._titles[key] for key, name in self._names.items()}

    def __len__(self) -> int:
        return len(self._known)

    def title(self, name: str) -> str:
        return self._known.get(name, "")

    def find(self, written: str) -> list[str]:
        """The names of the documents or files that this could mean."""
        if written in self._known:
            return [written]
        for index in self._indexes:
            if found := index.get(_loose(written)):
                return sorted(found)
        if "\0" in written:
            return []
        paths = (os.path.realpath(base / os.path.expanduser(written)) for base in (self._folder, Path()))  # noqa: PTH111
        return [self._files[path] for path in paths if path in self._files][:1]

    def locate(self, name: str) -> tuple[str, str | None]:
        """The source and id behind a name from `find`. A whole file of records has no id."""
        files = ((source, None) for source, short in self._files.items() if short == name)
        return next((key for key, short in self._names.items() if short == name), None) or next(files)

    def suggest(self, name: str) -> str:
        return did_you_mean(name, self._known) if len(self) <= _MOST_TO_SUGGEST_FROM else ""

    @cached_property
    def _indexes(self) -> list[Index]:
        """From the surest way of naming a document to the loosest: id, end of path, that without suffix, title."""
        ids, paths, stems, titles = indexes = [defaultdict[str, set[str]](set) for _ in range(4)]
        for (source, id_), name in self._names.items():
            titles[_loose(self._known[name])].add(name)
            if id_ != source:
                for written in id_, f"{source}#{id_}", f"{_loose(source).rpartition('/')[2]}#{id_}":
                    ids[_loose(written)].add(name)
        for source, name in self._files.items():
            parts = _loose(source).split("/")
            for at in range(len(parts)):
                ending = "/".join(parts[at:])
                paths[ending].add(name)
                stems[re.sub(r"\.\w+$", "", ending)].add(name)
        return list(indexes)


def _loose(name: str) -> str:
    """A name without what differs between systems and typists: case, composition, the kind of slash."""
    folded = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")
    return " ".join(folded.split()).removeprefix("./").rstrip("/")
