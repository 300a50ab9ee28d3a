"""What users have marked as right or wrong."""

from sqlalchemy import ColumnElement, select

from leadline.state.database import Database
from leadline.state.records import Mark
from leadline.state.schema import marks


class MarkStore:
    """Methods block briefly, and raise `StoreError`. A question has one mark for each hit and each answer in it."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self, question: str | None = None) -> list[Mark]:
        """Oldest first."""
        query = select(*(marks.c[name] for name in Mark.__struct_fields__)).order_by(marks.c.number)
        if question is not None:
            query = query.where(marks.c.question == question)
        return [Mark(**row._mapping) for row in self.database.read(query)]

    def save(self, mark: Mark) -> None:
        with self.database.writing() as db:
            db.execute(marks.delete().where(_is(mark.question, mark.hit, mark.answer)))
            db.execute(marks.insert().values(mark.to_dict()))

    def remove(self, question: str, hit: str, answer: str) -> None:
        with self.database.writing() as db:
            db.execute(marks.delete().where(_is(question, hit, answer)))

    def clear(self) -> int:
        """Delete every mark, and leave none of their text behind. Returns how many there were."""
        with self.database.erasing() as db:
            return db.execute(marks.delete()).rowcount


def _is(question: str, hit: str, answer: str) -> ColumnElement[bool]:
    return (marks.c.question == question) & (marks.c.hit == hit) & (marks.c.answer == answer)
