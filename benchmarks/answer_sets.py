"""Questions with labelled answers, or with none, each with the library and the scope that it is asked of."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import debian
from labelled import SCOPE, indexed, questions, remembering

from leadline import Leadline
from leadline.core.records import Scope

ARTICLES = Path(__file__).with_name("articles.jsonl")
FOLDERS = Path(__file__).with_name("folders")
UNSEEN_FOLDERS = ("agency", "carer", "student")


@dataclass(frozen=True)
class Example:
    """`answers` are alternatives, each a list of parts. `sentences` explain. With neither, there is no answer."""

    question: str
    kind: str
    answers: tuple = ()
    sentences: tuple = ()
    pattern: str = ""
    scope: Scope = SCOPE
    documents: frozenset = frozenset()
    """Those that hold the answer, where the answer itself is not labelled."""
    number: float | None = None
    """The answer, where it takes arithmetic."""
    folder: str = ""
    file: str = ""
    """The one of that folder that holds the answer."""

    @property
    def held_out(self):
        """The same half as in `labelled`, or whole folders. Nothing is fitted to it."""
        if self.folder:
            return self.folder in UNSEEN_FOLDERS
        return hashlib.sha256(self.question.encode()).digest()[0] % 2 == 1

    @property
    def table_held_out(self):
        """Questions on one table are alike, so answers from tables are developed on half of the files."""
        return hashlib.sha256(self.scope.collections[0].encode()).digest()[0] % 2 == 1

    def is_in_hit(self, hit):
        if not hit.source.endswith(self.file):
            return False
        return hit.document_id in self.documents or self.is_in(" ".join((hit.title, *hit.headings, hit.text)))

    def is_in(self, text):
        """Whether a text holds the answer, or a sentence that explains."""
        if self.pattern:
            return bool(re.search(self.pattern, text))
        held = squeeze(text)
        return any(squeeze(each)[:40] in held for each in self.sentences) or any(
            all(squeeze(part) in held for part in parts) for parts in self.answers
        )

    def is_answered_by(self, text):
        """Whether a short answer is the labelled one, give or take a unit or a few words."""
        given = squeeze(text)
        if self.number is not None:  # Signs and scales are labelled unevenly, so only the digits are compared.
            found, wanted = re.search(r"\d[\d,]*(\.\d+)?", text), abs(self.number)
            return bool(found) and abs(float(found[0].replace(",", "")) - wanted) <= max(0.051, wanted / 500)
        if self.pattern:
            return self.is_in(text) and len(text) < 80
        return bool(given) and any(
            (all(squeeze(part) in given for part in parts) and len(given) <= 2 * len(gold) + 12)
            or (given in gold and 2 * len(given) >= len(gold))
            for parts in self.answers
            for gold in [squeeze("".join(parts))]
        )


def squeeze(text):
    return re.sub(r"[\W_]+", "", text.lower())


def load(name, data, indexes):
    """The set's services, and its examples."""
    if name == "articles":
        rows = _rows(ARTICLES)
        examples = [
            Example(row["question"], f"{row['hops']} hop" if row["answer"] else "unanswerable", pattern=row["answer"])
            for row in rows
        ]
        return _library(indexes, name, {"default": data / name}), examples
    if name == "debian":
        sources = {path.name: path for path in debian.fetch(indexes / "debian-pdfs").iterdir()}
        return _library(indexes, name, sources), list(map(_labelled, _rows(debian.QUESTIONS)))
    if name == "folders":
        examples = [
            Example(scope=Scope((row["folder"],)), **row | {"answers": tuple(row.get("answers", ()))})
            for row in _rows(FOLDERS / "questions.jsonl")
        ]
        return _library(indexes, name, _written(indexes / "folders-files")), examples
    if (folder := data / "questions" / name).is_dir():
        rows, documents = _rows(folder / "questions.jsonl"), folder / "documents"
        sources = {row.get("file", "default"): documents / row.get("file", "") for row in rows}
        return _library(indexes, f"questions-{name}", sources), list(map(_labelled, rows))
    if name == "xquad-zh-en":
        return indexed(data / name, indexes), [
            Example(q.text, "stated", documents=q.gold) for q in questions(data / name)
        ]
    rows = _rows(data / name.removesuffix("-steps") / "queries.jsonl")
    if name.endswith("-steps"):
        return indexed(data / name, indexes), list(
            {each.question: each for row in rows for each in _steps(row)}.values()
        )
    examples = [Example(row["text"], "stated", tuple([each] for each in row["metadata"]["answers"])) for row in rows]
    return indexed(data / name, indexes), examples


def _labelled(row):
    example = Example(row["question"], row["kind"], tuple(row.get("answers", ())), tuple(row.get("sentences", ())))
    example = replace(example, number=float(row["number"])) if "number" in row else example
    return replace(example, scope=Scope((row["file"],))) if "file" in row else example


def _written(root):
    """The path of each of the model-written folders, with its files in it."""
    folders = {}
    for row in _rows(FOLDERS / "documents.jsonl"):
        folder = folders.setdefault(row["folder"], root / row["folder"])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / row["file"]).write_text(row["text"], encoding="utf-8")
    return folders


def _steps(row):
    """Each hop of a MuSiQue question, as a question of its own."""
    steps = row["metadata"]["steps"]
    for step in steps:
        text = re.sub(r"#(\d)", lambda earlier: steps[int(earlier[1]) - 1]["answer"], step["question"])
        yield Example(re.sub(r"(.+) >> (.+)", r"What is the \2 of \1?", text), "stated", ([step["answer"]],))


def _library(indexes, name, sources):
    if not (done := indexes / name / "complete").exists():
        with Leadline(indexes / name) as client:
            for collection, source in sources.items():
                client.add(source, collection)
        done.touch()
    return remembering(indexes / name)


def _rows(file):
    return list(map(json.loads, file.read_text("utf-8").splitlines()))
