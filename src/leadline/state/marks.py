"""What users have marked as right or wrong."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, select

from leadline.state.database import Database
from leadline.state.records import Mark
from leadline.state.schema import marks


class MarkStore:
    """Methods block briefly, and raise `StoreError`. An owner has one mark for each hit and answer of a question."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self, owner: str | None, question: str | None = None) -> list[Mark]:
        """One user's or, with None, everyone's. Oldest first."""
        query = select(*(marks.c[name] for name in Mark.__struct_fields__)).order_by(marks.c.number)
        if owner is not None:
            query = query.where(marks.c.owner == owner)
        if question is not None:
            query = query.where(marks.c.question == question)
        return [Mark(**row._mapping) for row in self.database.read(query)]

    def save(self, owner: str, mark: Mark) -> None:
        with self.database.writing() as db:
            db.execute(marks.delete().where(_is(owner, mark.question, mark.hit, mark.answer)))
            db.execute(marks.insert().values(owner=owner, **mark.to_dict()))

    def remove(self, owner: str, question: str, hit: str, answer: str) -> None:
        with self.database.writing() as db:
            db.execute(marks.delete().where(_is(owner, question, hit, answer)))

    def erase_answers(self, like: Iterable[Mark]) -> int:
        """Delete everyone's marks of these answers, and leave none of their text behind. Returns how many."""
        same = ((marks.c.hit == mark.hit) & (marks.c.answer == mark.answer) for mark in like)
        with self.database.erasing() as db:
            return sum(db.execute(marks.delete().where(each)).rowcount for each in same)

    def clear(self) -> int:
        """Delete every mark, and leave none of their text behind. Returns how many there were."""
        with self.database.erasing() as db:
            return db.execute(marks.delete()).rowcount


def _is(owner: str, question: str, hit: str, answer: str) -> ColumnElement[bool]:
    same_question = (marks.c.owner == owner) & (marks.c.question == question)
    return same_question & (marks.c.hit == hit) & (marks.c.answer == answer)
