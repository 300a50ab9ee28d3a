"""Marking hits and answers as right or wrong."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from leadline.app.marks import Marks, question_file
from leadline.server.bodies import Body, StrictJson
from leadline.server.replies import as_json, returns
from leadline.server.service import Client
from leadline.state.records import Mark

router = APIRouter(route_class=StrictJson)


class MarkBody(Body):
    question: str
    hit: str
    """The id of the hit, or of the one that the answer comes from."""
    answer: Annotated[str, Field(max_length=2000)] = ""
    """The answer to mark. Without one, the mark is the hit's own."""
    right: bool | None
    """Null takes the mark back."""


@router.put("/marks", responses=returns(list[Mark]))
async def mark(body: MarkBody, client: Client) -> Response:
    """Mark a hit or an answer. It gives all the marks of that question."""
    marks = Marks(client)
    await marks.set(body.question, body.hit, body.answer, body.right)
    return as_json(await marks.all(body.question))


@router.get("/marks", responses=returns(list[Mark]))
async def list_marks(client: Client, question: str | None = None) -> Response:
    """The marks of one question, or of all."""
    return as_json(await Marks(client).all(question))


@router.get("/marks/export", response_class=Response, responses=returns(None, "application/x-ndjson"))
async def export_marks(client: Client) -> Response:
    """The marks as a question file for `eval` and `tune`."""
    return Response(question_file(await Marks(client).all()), media_type="application/x-ndjson")
