"""Which document a label means. Each document gets one short name, which labels, rankings and run files share.

A label is tried as a record's id (or `people.jsonl#id`), as the end of a path or URL, as that without its extension, as
a title, and as a path from the questions' folder. A label that fits several documents is an error. One that fits none
counts as missed, and is reported with its file and line.
"""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from leadline.core.errors import UsageError, did_you_mean
from leadline.core.records import Document, Hit
from leadline.evaluation.dataset import Label, some

_MOST_TO_SUGGEST_FROM = 20_000

Index = Mapping[str, set[str]]


class Names:
    """A record is named by its id, or by `FILE#ID` if other files use that id. A file is named by its short path."""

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

    def ranking(self, hits: Sequence[Hit], labelled: Mapping[str, int]) -> list[str]:
        """Documents in the order of their first hits. A labelled file of records counts as one document."""
        names = []
        for hit in hits:
            name = self._names.get((hit.source, hit.document_id)) or hit.document_id or hit.source or hit.id
            file = self._files.get(hit.source, name)
            names.append(file if file in labelled and name not in labelled else name)
        return list(dict.fromkeys(names))

    def resolve(self, label: Label) -> dict[str, bool]:
        """The names in a label, and whether each is known. A cell may list several, but a name may hold a comma."""
        if name := self._find(label.document, label.place):
            return {name: True}
        for separators in (r"[;|\n；]", r"[,，、]"):
            parts = [label.replace(document=part.strip()) for part in re.split(separators, label.document)]
            found = [self.resolve(part) for part in parts if part.document] if len(parts) > 1 else []
            names = {name: known for each in found for name, known in each.items()}
            if any(names.values()):
                return names
        return {label.document: False}

    def suggest(self, name: str) -> str:
        return did_you_mean(name, self._known) if len(self) <= _MOST_TO_SUGGEST_FROM else ""

    def examples(self) -> str:
        return some([repr(name) for name in self._known])

    def _find(self, written: str, place: str) -> str | None:
        if written in self._known:
            return written
        for index in self._indexes:
            if found := index.get(_loose(written)):
                if len(found) > 1:
                    raise UsageError(
                        f"{place}: {written!r} could mean {some(sorted(found))}. Write the one that you mean."
                    )
                return next(iter(found))
        if "\0" in written:
            return None
        paths = (os.path.realpath(base / os.path.expanduser(written)) for base in (self._folder, Path()))  # noqa: PTH111
        return next((self._files[path] for path in paths if path in self._files), None)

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
