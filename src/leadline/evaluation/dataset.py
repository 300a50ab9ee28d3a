"""Questions with their labels and gold answers, from a BEIR folder or from one file.

A BEIR folder holds `corpus.jsonl` or a folder `corpus/`, `queries.jsonl`, and labels in `qrels/test.tsv`. Only the
questions that the split labels are run, with those that are marked as having no answer. Without a header, a file of
labels has the columns `question document`, `question document grade`, or TREC's `question 0 document grade`.

A corpus is synced into a collection named `eval PATH`, one for each embedder, which other searches leave out. Remove
that collection to free the space.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from leadline.core.errors import LimitError, NotFoundError, UsageError
from leadline.core.records import Record
from leadline.core.settings import Limits
from leadline.core.text.words import normalize
from leadline.evaluation.rows import Row, read_rows

_TABLES = ("", ".jsonl", ".ndjson", ".json", ".tsv", ".csv", ".txt", ".qrels", ".trec")
_SPLITS = ("test", "dev")
_LABEL_LAYOUTS = {2: ("id", "document"), 3: ("id", "document", "grade"), 4: ("id", "", "document", "grade")}
_YES_OR_NO = {"yes": 1, "true": 1, "是": 1, "1": 1, "no": 0, "false": 0, "否": 0, "0": 0}
_HIGHEST_GRADE = 1_000_000
_MOST_NAMED = 3


class Label(Record, frozen=True):
    """A document as the user named it, and where. A grade of 1 or more means relevant."""

    document: str
    grade: int
    place: str


class Question(Record, frozen=True):
    id: str
    text: str
    labels: list[Label]
    answers: list[str]
    answerable: bool = True

    @property
    def scorable(self) -> bool:
        return bool(self.answers) or not self.answerable or any(label.grade > 0 for label in self.labels)


class Dataset(Record, frozen=True, kw_only=True):
    """Labelled questions. `corpus` is the folder's own documents, if it has any, and labels' paths may start from
    `folder`.
    """

    name: str
    folder: Path
    corpus: Path | None
    questions: list[Question]
    warnings: list[str]


def load_dataset(
    path: str | os.PathLike[str],
    *,
    labels: str | os.PathLike[str] | None = None,
    split: str | None = None,
    limit: int | None = None,
    limits: Limits | None = None,
) -> Dataset:
    """The first `limit` questions that can be scored. `labels` is a file that takes the place of the folder's own."""
    limits, given = limits or Limits(), Path(path).expanduser().resolve()
    if not given.exists():
        raise NotFoundError(f"There is no file or folder {path}.")
    if split and (labels or not given.is_dir()):
        raise UsageError("A split is one of the files in a folder's qrels/. Leave it out when you name a file.")
    questions_file, labels_file, corpus = given, Path(labels).expanduser() if labels else None, None
    if given.is_dir():
        if not (found := _named(given, "queries", "questions")):
            raise NotFoundError(f"{given} has no queries.jsonl, queries.tsv or questions.csv.")
        questions_file, corpus = found, _named(given, "corpus")
        labels_file = labels_file or _labels_file(given, split)

    layout = ("id", "question") if labels_file else ("question", "document")
    questions = _questions(read_rows(questions_file, {2: layout}, limits.file_mb), limits, inline=not labels_file)
    warnings: list[str] = []
    if labels_file:
        # A BEIR folder keeps the questions of all its splits in one file.
        questions = _labelled(questions, read_rows(labels_file, _LABEL_LAYOUTS, limits.file_mb), warnings)
    scored = [each for each in questions if each.scorable]
    if not scored:
        raise UsageError(
            f"No question in {questions_file} has a relevant document or a gold answer. "
            "Give it a `document` column, or name a file of labels with --labels."
        )
    if left_out := [each.id for each in questions if not each.scorable]:
        warnings.append(
            f"Questions with no relevant document and no answer are left out: {some(left_out)}. "
            "If one should be refused, give it `no` under `answerable`."
        )
    name = f"{given.name} ({labels_file.stem})" if labels_file and labels_file.parent.name == "qrels" else given.name
    return Dataset(name=name, folder=questions_file.parent, corpus=corpus, questions=scored[:limit], warnings=warnings)


def some(names: Sequence[str]) -> str:
    """The first few of a list, and how many more it has."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _tables(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.suffix.lower() in _TABLES and path.name[0] != ".")
    except OSError as error:
        raise UsageError(f"Cannot read {folder}: {error.strerror}.") from error


def _named(folder: Path, *stems: str) -> Path | None:
    found = [path for path in _tables(folder) if path.stem.lower() in stems]
    if len(found) > 1:
        raise UsageError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one, or name the file to use.")
    return found[0] if found else None


def _labels_file(folder: Path, split: str | None) -> Path | None:
    found = _named(folder, "qrels", "labels")
    if not (found and found.is_dir()):
        if split:
            raise NotFoundError(f"{folder} has no qrels/ folder, so it has no split {split!r}.")
        return found
    for name in [split.lower()] if split else _SPLITS:
        if chosen := _named(found, name):
            return chosen
    files = _tables(found)
    if len(files) == 1 and not split:
        return files[0]
    names = ", ".join(file.stem for file in files)
    raise UsageError(f"Choose a split from {found} with --split: {names}." if files else f"{found} holds no labels.")


def _questions(rows: Sequence[Row], limits: Limits, inline: bool) -> list[Question]:
    """Rows that repeat a question add to its labels and answers."""
    questions: dict[str, Question] = {}
    ids: dict[str, str] = {}
    marks: dict[str, bool] = {}
    taken = {row.first("id") for row in rows}
    for row in rows:
        if not (text := row.first("question")):
            raise UsageError(f"{row.place}: The question is missing. It belongs under `text` or `question`.")
        if len(text) > limits.question_chars:
            raise LimitError(f"{row.place}: The question is longer than limits.question_chars allows.")
        spare = (f"q{n}" for n in count(len(questions) + 1) if f"q{n}" not in taken)
        id_ = row.first("id") or ids.get(_loose(text)) or next(spare)
        taken.add(id_)
        ids.setdefault(_loose(text), id_)
        question = questions.setdefault(id_, Question(id_, text, [], []))
        if _loose(question.text) != _loose(text):
            first = next(each for each in rows if each.first("id") == id_)
            raise UsageError(
                f"{row.place}: The id {id_!r} already belongs to another question, at {first.place}. "
                "Give each question its own."
            )
        question.labels.extend(_labels(row) if inline else ())
        answers = (answer.strip() for cell in row.values.get("answers", ()) for answer in re.split(r"[|\n]", cell))
        question.answers.extend(answer for answer in answers if answer and answer not in question.answers)
        if (mark := _answerable(row)) is not None and marks.setdefault(id_, mark) != mark:
            raise UsageError(f"{row.place}: An earlier row says the opposite under `answerable` for this question.")
    # Beside an explicit no, an answer is a placeholder such as "N/A".
    return [q if marks.get(q.id, True) else q.replace(answerable=False, answers=[]) for q in questions.values()]


def _answerable(row: Row) -> bool | None:
    """A blank says nothing, since it may only be a cell that nobody has filled in yet."""
    if not (written := row.first("answerable")):
        return None
    if (mark := _YES_OR_NO.get(written.lower().removesuffix(".0"))) is None:
        raise UsageError(f"{row.place}: `answerable` must be yes, no or blank, not {written!r}.")
    return bool(mark)


def _labelled(questions: Sequence[Question], rows: Sequence[Row], warnings: list[str]) -> list[Question]:
    """The questions that these rows name, by id or by their text, with their labels, and those that need none."""
    known = {_loose(name): each for each in questions for name in (each.text, each.id)}
    known |= {each.id: each for each in questions}
    unknown: dict[str, str] = {}
    for row in rows:
        id_, text = row.first("id"), row.first("question")
        name = id_ or text
        if not (name and row.first("documents")):
            raise UsageError(f"{row.place}: A label needs a question and a document, as in: query-id,corpus-id,score")
        question = known.get(name) or known.get(_loose(name))
        if text and not (question and _loose(question.text) == _loose(text)):
            question = known.get(_loose(text), question)  # The file's `id` may only number its rows.
        if question:
            question.labels.extend(_labels(row))
        elif row is not rows[0] or not row.first("grade").isalpha():  # Else it is a header in words of its own.
            unknown.setdefault(name, f"{name!r} ({row.place})")
    if not any(each.labels for each in questions):
        raise UsageError(
            f"No label names a known question. They name {some(list(unknown.values())) or 'none'}, "
            f"and the questions' ids are {some([repr(each.id) for each in questions])}."
        )
    if unknown:
        warnings.append(f"Labels that name no known question are left out: {some(list(unknown.values()))}.")
    return [each for each in questions if each.labels or not each.answerable]


def _loose(text: str) -> str:
    return " ".join(normalize(text).casefold().split())


def _labels(row: Row) -> list[Label]:
    """A row's grade is that of all its documents, unless it has one for each."""
    documents, grades = row.values.get("documents", []), row.values.get("grade", ["1"])
    if len(grades) < 2:
        grades = (grades or [""]) * len(documents)
    if len(grades) != len(documents):
        raise UsageError(f"{row.place}: This row has {len(grades)} grades. Give it one, or one for each document.")
    return [Label(name, _grade(grade, row.place), row.place) for name, grade in zip(documents, grades, strict=True)]


def _grade(written: str, place: str) -> int:
    with suppress(ValueError):
        number = float(written.replace(",", "."))
        if number.is_integer() and abs(number) <= _HIGHEST_GRADE:
            return int(number)
    if written.lower() not in _YES_OR_NO:
        raise UsageError(f"{place}: The grade {written!r} is not a whole number. 0 is not relevant; 1 or more is.")
    return _YES_OR_NO[written.lower()]
