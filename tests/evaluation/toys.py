"""A small labelled set, and systems that give set rankings."""

from pathlib import Path

from leadline.core.records import Document, Hit
from leadline.evaluation import Dataset, System, evaluate
from leadline.evaluation.dataset import Label, Question
from leadline.evaluation.systems import Response

SOURCE = str(Path("/corpus.jsonl").resolve())


def documents(ids):
    return [Document(id=id_, source=SOURCE, title=f"About {id_}", text="") for id_ in ids]


def hits(ids):
    return [Hit(id=f"{id_}:{at}", text="", document_id=id_, source=SOURCE) for at, id_ in enumerate(ids)]


def dataset(grades, answers=None, name="toy"):
    """`grades` maps each question, which is also its id, to its documents' grades."""
    questions = [
        Question(text, text, [Label(*label, "labels:1") for label in graded.items()], (answers or {}).get(text, []))
        for text, graded in grades.items()
    ]
    return Dataset(name=name, folder=Path(), corpus=None, questions=questions, warnings=[])


def ranker(rankings):
    return System(lambda question: Response(hits=hits(rankings[question])))


def scored(grades, systems, ids="abcdef", **options):
    return evaluate(dataset(grades), systems, documents(ids), **options)
