"""Every failure as `{"error": {"code", "message"}}`, with its HTTP status.

Every error is `{"error": {"code", "message"}}`, and a common cause also has a `subcode`, such as `disk_full`. The table
has the errors that any route can give. HTTP itself adds 400 `invalid_json` and `bad_request`, 401 `unauthorized`, 403
`wrong_host`, `wrong_origin` and `unknown_user`, 405 `method_not_allowed`, 408 `request_timeout`, 413 `too_large`, 415
`not_json`, 429 `busy` with `Retry-After`, 500 `internal` and `failed`, and 503 `not_ready`.
"""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from leadline.core import errors
from leadline.core.records import Record
from leadline.core.text.secrets import without_keys
from leadline.flow.faults import SHOWN, Fault, InvalidFlowError
from leadline.server.flow_files import FlowConflictError
from leadline.server.flows import DynamicFlowError

_STATUSES: dict[type[Exception], tuple[int, str]] = {
    DynamicFlowError: (403, "dynamic_flows_refused"),
    errors.ForbiddenError: (403, "forbidden"),
    errors.NotFoundError: (404, "not_found"),
    FlowConflictError: (409, "flow_conflict"),
    errors.RunError: (409, "conflict"),
    errors.StoppedError: (409, "stopped"),
    errors.LimitError: (422, "limit"),
    errors.UsageError: (422, "invalid_request"),
    InvalidFlowError: (422, "invalid_flow"),
    errors.FlowError: (502, "flow_failed"),
    errors.SearchError: (502, "search_failed"),
    errors.ModelError: (502, "model_failed"),
    errors.SourceError: (502, "source_failed"),
    errors.StoreError: (503, "store_unavailable"),
}
_LONGEST_MESSAGE = 2000


class Cause(Record, frozen=True, omit_defaults=True):
    """`code` is for programs and `message` for people. `subcode` narrows the code down.

    `faults` are those of a flow that cannot be loaded.
    """

    code: str
    message: str
    faults: tuple[Fault, ...] = ()
    subcode: str = ""


class Failure(Record, frozen=True):
    error: Cause


class Refusal(HTTPException):
    """A failure that only HTTP has."""

    def __init__(self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, message, headers)
        self.code = code


def explain(error: Exception) -> tuple[int, Cause]:
    """The status and the cause of an error. What was not raised on purpose is told to the log only."""
    if type(error) is HTTPException and error.status_code == HTTPStatus.NOT_FOUND:
        return 404, Cause("not_found", "There is no such route. /openapi.json lists them.")
    if isinstance(error, HTTPException):
        code = error.code if isinstance(error, Refusal) else HTTPStatus(error.status_code).name.lower()
        return error.status_code, Cause(code, _sendable(error.detail))
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        return 415, Cause("not_json", "Send JSON, with the header `Content-Type: application/json`.")
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: {each['msg']}." for each in error.errors()[:SHOWN])
        return 422, Cause("invalid_request", _sendable(" ".join(faults)))
    if not isinstance(error, errors.LeadlineError):
        return 500, Cause("internal", "The server met an error of its own. Its log has the details.")
    status, code = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), (500, "failed"))
    found = error.faults[:SHOWN] if isinstance(error, InvalidFlowError) else ()
    return status, Cause(code, _sendable(str(error)), found, error.code)


def reply_to(error: Exception) -> Response:
    status, cause = explain(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    return Response(Failure(cause).to_json(), status, headers, "application/json")


async def handle(request: Request, error: Exception) -> Response:
    return reply_to(error)


def _sendable(message: str) -> str:
    return without_keys(message)[:_LONGEST_MESSAGE].encode(errors="replace").decode()
