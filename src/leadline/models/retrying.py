"""Calls to a model's service: which failures are tried again, and what each is called when it stays.

A refused key or an unknown model ends the run at once. After a 429, a 5xx or a dropped connection, the call waits for
`Retry-After` or backs off, and is tried again. A silent server is tried once more. While `add` embeds, the waits are
long enough to outlast a limit on requests a minute.
"""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic_ai import exceptions as api

from leadline.core.errors import (
    ContextOverflowError,
    LeadlineError,
    ModelError,
    ModelRefusedError,
    ModelUnavailableError,
    RequestRejectedError,
)
from leadline.core.settings import Hosted
from leadline.core.text.secrets import safe_message
from leadline.models.address import Address

T = TypeVar("T")

FIRST_WAIT = 0.5
LONGEST_WAIT = 60
"""Seconds that a `Retry-After` may ask for. A service that asks for more is treated as down."""
_PATIENT_GROWTH = 16
"""Rate limits are counted by the minute, and waits that grow by this much have outlasted one by the third."""

# The wordings of servers whose errors pydantic-ai does not sort.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|too many tokens|max_model_len|maximum model length"
    r"|range of input length|`inputs` tokens|must have less than \d+ tokens|too large to process",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model\b.{0,80}\b(not (found|exist)|does ?n.t exist)|(invalid|unknown|no such|not a valid) model"
    r"|model identifier is invalid",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"flagged|moderation|guardrail|request blocked|content[ _](filter|policy|management)|inappropriate content",
    re.IGNORECASE,
)


async def retrying(call: Callable[[], Awaitable[T]], address: Address, hosted: Hosted, *, patient: bool = False) -> T:
    """The call's result, or a `ModelError` that holds no key. A stall is a `TimeoutError` in the call.

    A `patient` call waits out a rate limit even if the service does not say for how long.
    """
    attempts = stalls = 0
    while True:
        try:
            return await call()
        except LeadlineError:
            raise
        except Exception as error:  # Each provider's client lets failures of its own through.
            failure = _explain(error, address, hosted)
            stalls += _stalled(error)
            wait = getattr(error, "retry_after", None)
            growth = _PATIENT_GROWTH if patient and getattr(error, "status_code", 0) == 429 else 2
        if wait is None:
            wait = min(FIRST_WAIT * growth ** min(attempts, 6) * random.uniform(0.75, 1.25), LONGEST_WAIT)
        attempts += 1
        passing = isinstance(failure, ModelUnavailableError)
        if not passing or attempts > hosted.retries or stalls > 1 or wait > LONGEST_WAIT:
            raise failure  # Outside the handler, so that no traceback shows the service's own words.
        await asyncio.sleep(wait)


def _stalled(error: Exception) -> bool:
    return isinstance(error, TimeoutError | api.ModelTimeoutError)


def _explain(error: Exception, address: Address, hosted: Hosted) -> ModelError:
    name = f"{address} at {address.url}" if address.url else str(address)
    status: int = getattr(error, "status_code", 0)
    words = safe_message(_words(error))
    said = f"(HTTP {status}: {words})" if status else f"({words})"
    if _filtered(error, status, words):
        return ModelError(f"{name} would not take this text {said}.")
    if isinstance(error, api.ModelUnavailableError):  # Bedrock says so with a 403.
        return ModelUnavailableError(f"{name} is failing {said}.")
    if isinstance(error, api.ModelAuthenticationError) or status in (401, 403):
        return ModelRefusedError(f"{name} refused the key {said}. Check the provider's key in the environment.")
    if type(error).__name__ in ("NoCredentialsError", "DefaultCredentialsError"):  # from Bedrock's and Google's clients
        return ModelRefusedError(f"{name} has no credentials {said}.")
    if isinstance(error, api.ModelNotFoundError) or status == 404 or (status == 400 and _UNKNOWN_MODEL.search(words)):
        cure = f"Run `ollama pull {address.model}`." if address.provider == "ollama" else "Check its name and URL."
        return ModelRefusedError(f"The model {name} was not found {said}. {cure}")
    if isinstance(error, api.ModelQuotaExceededError) or status == 402:
        return ModelError(f"{name} is out of quota {said}.")
    if isinstance(error, api.ModelContextWindowExceededError) or status == 413 or _overflowed(status, words):
        return ContextOverflowError(f"The request is too long for {name} {said}.")
    if _stalled(error):
        return ModelUnavailableError(f"{name} was silent for too long (hosted.timeout is {hosted.timeout:g} s).")
    if isinstance(error, api.ModelConnectionError):
        return ModelUnavailableError(f"Cannot reach {name} {said}. Is the server running?")
    if status in (408, 409, 429) or status >= 500 or (not status and getattr(error, "in_stream", False)):
        return ModelUnavailableError(f"{name} is {'busy' if status == 429 else 'failing'} {said}.")
    if status or isinstance(error, api.ModelEmptyResponseError | api.UserError):
        return RequestRejectedError(f"{name} did not take the request {said}.")
    return ModelError(f"{name} gave a reply that cannot be read {said}.")


def _filtered(error: Exception, status: int, words: str) -> bool:
    """Whether a content filter stopped this one request. OpenRouter's gives 403, as others do for a bad key."""
    flagged = isinstance(error, api.ModelRequestRejectedError) and not isinstance(error, api.ModelAuthenticationError)
    return (status == 403 and flagged) or (status in (400, 403) and bool(_FILTERED.search(words)))


def _overflowed(status: int, words: str) -> bool:
    return status not in (0, 429) and bool(_OVERFLOW.search(words))  # A rate limit also speaks of too many tokens.


def _words(error: Exception) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    return str(body or error) or type(error).__name__
