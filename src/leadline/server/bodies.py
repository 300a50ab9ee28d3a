"""The JSON and the form that requests bring."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Request, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field

from leadline.server.failures import Refusal

MOST_HITS = 1000
"""The largest `k` of a search over HTTP."""
MOST_PLACES = 100


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Scoped(Body):
    collections: list[str] | None = None
    """Keep to these collections. By default, all but those made by `ask --from`."""
    where: dict[str, Any] | None = None
    """Keep to documents with this metadata. A value may be a test, as in `{"year": {"$gte": 2024}}`."""
    within: Annotated[list[str], Field(max_length=MOST_PLACES)] | str | None = None
    """Keep to these documents or folders, each by its source or by as much of its name as is unambiguous."""
    flow: str | dict[str, Any] | None = None
    """A flow's name. A flow itself needs `--allow-dynamic-flows`."""


class SearchBody(Scoped):
    query: Annotated[str, Field(min_length=1, examples=["Who built the ferry?"])]
    k: Annotated[int, Field(ge=1, le=MOST_HITS)] = 10
    """How many hits to give."""
    exhaustive: bool = False
    """Give every passage that holds all of the query's words, whatever `k` is."""
    syntax: bool = True
    """Require a "quoted phrase" and exclude a -word, unless the query is a question."""
    variables: dict[str, Any] | None = None
    """Values for variables that the flow declares."""
    definition: str | None = None
    """A flow as JSON or YAML text, in place of `flow`, so that its faults have lines."""
    explain: bool = False
    """Also give the hits of every node, and the flow's drawing coloured by this run."""
    why_not: str | None = None
    """Like `explain`, and it follows this document or hit through the flow."""


class Turn(Body):
    question: Annotated[str, Field(min_length=1)]
    answer: str = ""


class RunBody(Body):
    stream: bool = False
    """Reply with server-sent events."""
    detach: bool = False
    """Let the run go on if the connection closes. It is then found under `/v1/runs`, and stopped there."""


class AskBody(RunBody, Scoped):
    question: Annotated[str, Field(min_length=1, examples=["Who built the ferry?"])]
    history: list[Turn] | None = None
    """The earlier turns that the question may follow up, oldest first."""
    after: str | None = None
    """In place of `history`, the id of a saved run to follow up, within its scope."""
    max_rounds: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """Like the two budgets, it can lower the server's setting and never raise it."""
    token_budget: Annotated[int, Field(ge=1, le=10**9)] | None = None
    time_budget: Annotated[float, Field(gt=0, le=10**9)] | None = None


class DefinitionBody(Body):
    definition: str
    """A flow as JSON or YAML text."""


class DescriptionBody(Body):
    description: Annotated[str, Field(max_length=2000)]


class UploadBody(Body):
    file: list[UploadFile]
    """One or more files."""
    collection: Annotated[str, Field(max_length=200)] = "default"
    description: Annotated[str | None, Field(max_length=2000)] = None
    replace: bool | Literal["ask"] = False
    """What to do with a different file of the same name. False keeps both, the new one as `minutes (2).txt`. True
    replaces the earlier one. With `ask`, the file is left out, and a `namesake` event gives the stored names.
    """
    create: bool = True
    """Make the collection if there is none. With false, a series of uploads cannot bring a removed one back."""
    stream: bool = False
    """Reply with server-sent events."""


class StrictJson(APIRoute):
    """Refuses what Python's own parser lets by and later steps choke on: NaN, half a surrogate pair, deep nesting."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            return await handle(_StrictRequest(request.scope, request.receive))

        return strictly


class _StrictRequest(Request):
    async def json(self) -> Any:
        most = self.app.state.service.settings.limits.json_depth
        too_deep = Refusal(422, "limit", f"The JSON nests more than {most} deep (limits.json_depth).")
        try:
            value = msgspec.json.decode((await self.body()).removeprefix(b"\xef\xbb\xbf"))
        except RecursionError:
            raise too_deep from None
        except ValueError as error:
            raise Refusal(400, "invalid_json", f"The body is not JSON in UTF-8: {error}.") from None
        level = [value]
        for _ in range(most + 1):
            nests = [each.values() if isinstance(each, dict) else each for each in level if type(each) in (dict, list)]
            if not nests:
                return value
            level = [inner for nest in nests for inner in nest]
        raise too_deep
