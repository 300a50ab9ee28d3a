"""Labelled sets in BEIR's layout, indexed once, with the models' answers kept on disk between runs."""

import hashlib
import json
import math
import sqlite3
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leadline import Leadline
from leadline.core.records import Scope
from leadline.core.settings import Settings
from leadline.core.text.words import content_terms
from leadline.flow.services import Services
from leadline.index.sqlite import SQLiteStore
from leadline.models.base import MULTILINGUAL_EMBEDDER, Extract
from leadline.models.pool import ModelPool

SCOPE = Scope(("default",))
STEPS = "musique-steps"
SINGLE_HOP = (STEPS, "scifact", "cmrc2018", "xquad-zh-en")
SETS = ("2wiki", "2wiki-untitled", "hotpotqa", "musique", *SINGLE_HOP)


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    gold: frozenset[str]
    held_out: bool
    """Half of the questions, by a hash of their text. Nothing is fitted to them."""


def questions(folder):
    if folder.name == STEPS:
        return _steps(folder.with_name("musique"))
    gold = {}
    for line in next((folder / "qrels").glob("*.tsv")).read_text(encoding="utf-8").splitlines()[1:]:
        query, document, grade = line.split("\t")
        if int(grade) > 0:
            gold.setdefault(query, set()).add(document)
    return [
        Question(
            row["_id"],
            row["text"],
            frozenset(gold[row["_id"]]),
            hashlib.sha256(row["text"].encode()).digest()[0] % 2 == 1,
        )
        for row in _rows(folder / "queries.jsonl")
        if row["_id"] in gold
    ]


def _steps(folder):
    """Each hop of each question, as a question of its own. It needs that one of the whole question's passages which
    holds its answer and most of its words. A step of any held-out question is held out.
    """
    passages = {row["_id"]: f"{row['title']} {row['text']}" for row in _rows(folder / "corpus.jsonl")}
    steps = {row["_id"]: row["metadata"]["steps"] for row in _rows(folder / "queries.jsonl")}
    found = {}
    for whole in sorted(questions(folder), key=lambda question: question.held_out):
        for number, step in enumerate(steps[whole.id], 1):
            text = step["question"].replace(" >>", "")
            for earlier, other in enumerate(steps[whole.id], 1):
                text = text.replace(f"#{earlier}", other["answer"])
            shared = {
                document: len(set(content_terms(text)) & set(content_terms(passages[document])))
                for document in sorted(whole.gold)
                if step["answer"].lower() in passages[document].lower()
            }
            if shared:
                gold = frozenset([max(shared, key=shared.get)])
                found[text] = Question(f"{whole.id}/{number}", text, gold, whole.held_out)
    return list(found.values())


def _rows(file):
    return map(json.loads, file.read_text(encoding="utf-8").splitlines())


def indexed(folder, indexes):
    """The services of a library that holds the set. Only the first call embeds it."""
    folder = folder.with_name("musique") if folder.name == STEPS else folder
    home = indexes / folder.name
    if not (home / "complete").exists():
        with Leadline(home=home) as client:
            # Its passages are English and its questions are not, which `add` cannot know.
            embedder = MULTILINGUAL_EMBEDDER if folder.name == "xquad-zh-en" else None
            client.add(folder / "corpus.jsonl", embedder=embedder)
        (home / "complete").touch()
    return remembering(home)


def remembering(home):
    settings = Settings.load(home)
    return Services(SQLiteStore(home / "library.db"), RememberingPool(settings, home.parent / "answers.db"), settings)


def measure(name, hits, gold):
    """nDCG@10 for a single-hop set and recall@5 for any other, over documents."""
    ranked = list(dict.fromkeys(hit.document_id for hit in hits))
    if name not in SINGLE_HOP:
        return len(gold.intersection(ranked[:5])) / len(gold)
    gain = sum(1 / math.log2(place + 2) for place, document in enumerate(ranked[:10]) if document in gold)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(10, len(gold))))


class RememberingPool(ModelPool):
    """The real models, asked each thing once. Delete the file after changing one."""

    def __init__(self, settings, file: Path):
        super().__init__(settings)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(file, timeout=60, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; "
            "CREATE TABLE IF NOT EXISTS answers (request BLOB PRIMARY KEY, answer BLOB)"
        )

    def embedder(self, name):
        return _Remembering(super().embedder(name), self)

    def ranker(self, name=None):
        return _Remembering(super().ranker(name), self)

    def reader(self, name=None):
        return _Remembering(super().reader(name), self)

    def recall(self, about, texts, compute, dtype):
        keys = {text: hashlib.sha256(repr((about, text)).encode()).digest() for text in texts}
        with self._lock:
            sql = "SELECT answer FROM answers WHERE request = ?"
            known = {text: row[0] for text in keys if (row := self._db.execute(sql, (keys[text],)).fetchone())}
        if missing := [text for text in keys if text not in known]:
            for text, answer in zip(missing, compute(missing), strict=True):
                known[text] = np.asarray(answer, dtype).tobytes()
            with self._lock, self._db:
                self._db.executemany("REPLACE INTO answers VALUES (?, ?)", [(keys[t], known[t]) for t in missing])
        return [np.frombuffer(known[text], dtype) for text in texts]


class _Remembering:
    def __init__(self, model, pool):
        self._model, self._pool = model, pool

    def __getattr__(self, name):
        return getattr(self._model, name)

    def embed_query(self, text):
        return self._pool.recall(self.name, [text], lambda _: [self._model.embed_query(text)], np.float32)[0]

    def score(self, query, texts):
        scores = self._pool.recall((self.name, query), texts, lambda new: self._model.score(query, new), np.float64)
        return [float(score[0]) for score in scores]

    def read(self, question, texts):
        def read(new):
            return [[(e.start, e.end, e.margin, e.share) for e in found] for found in self._model.read(question, new)]

        kept = self._pool.recall((self.name, question), texts, read, np.float64)
        return [[Extract(int(a), int(b), *scores) for a, b, *scores in each.reshape(-1, 4).tolist()] for each in kept]
