"""A language model, through pydantic-ai: one request in, one reply out, whatever the server lacks.

The context window is `context_window`, or what Ollama, vLLM or llama.cpp says that it runs the model with, whichever is
smaller. Failing both, it is the model's published window, or else 8,192 tokens. A quarter of it is kept for the reply.
The temperature is 0.2, except for a model that can reason, which keeps the server's default.

If a server rejects a JSON schema, the temperature, streaming or the output limit, the request is sent again without it,
and that is remembered. If it says that the prompt is too long, or Ollama cuts the prompt, less is packed. Tool calls
are never used. Reasoning in `<think>` tags is dropped. If a server echoes a key, it is replaced by `(hidden)` before
anything is shown or saved.
"""

import asyncio
import re
import time
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from genai_prices import calc_price
from pydantic_ai import UnsupportedSettingWarning
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from leadline.core.errors import ContextOverflowError, RequestRejectedError
from leadline.core.records import Record
from leadline.core.settings import Settings
from leadline.core.text.secrets import safe_message, without_keys
from leadline.models.address import Address
from leadline.models.providers import chat_model, is_self_hosted
from leadline.models.replies import Reply, meter, without_reasoning
from leadline.models.retrying import retrying
from leadline.models.tokens import estimate_tokens
from leadline.models.windows import served_window

Watcher = Callable[[str], None]
"""Is given the whole of a reply so far. A retry, or a late `</think>`, makes it start over."""

UNKNOWN_WINDOW = 8192
"""Any server but Ollama says so when a prompt is too long, and the caller then packs a smaller one."""
_WINDOW_SECONDS = 300
_WATCH_SECONDS = 0.08
_TEMPLATE_TOKENS = 16
# Low enough to keep small models to their evidence; at zero they fall into loops.
_TEMPERATURE = 0.2
_UNFINISHED_WORD = re.compile(r"(?<![!-~])[!-~]+\Z")
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "normal")
"""What servers call a natural end. They have far more words for the other ends, so any other word is one of those."""
_MOST_KEPT_TOKENS = 64
"""Of the start of a prompt that it cuts, Ollama keeps `num_keep` tokens: 4 by default, and 24 for Llama 3."""

# What a request can do without, in the order in which it is given up, and how a server's refusal names it.
_OPTIONS = {
    "schema": re.compile(r"response_format|schema", re.IGNORECASE),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "stream": re.compile(r"\bstream", re.IGNORECASE),
    "limit": re.compile(r"max_(completion_)?tokens"),
}
_LIMIT_NAME = "limit's name"
"""Some servers take only `max_tokens`, and OpenAI's reasoning models only `max_completion_tokens`, on any host."""


# Every provider is offered the same settings, and one that ignores some is no concern of the user's.
warnings.filterwarnings("ignore", category=UnsupportedSettingWarning)


class Prompt(Record, frozen=True):
    """`turns` alternate between the user and the model. A server that can do so holds the reply to `schema`."""

    system: str
    turns: tuple[str, ...]
    schema: Mapping[str, Any] | None = None

    def tokens(self) -> int:
        return sum(estimate_tokens(text) + _TEMPLATE_TOKENS for text in (self.system, *self.turns))


class Chat:
    """The model with this name. One instance serves all runs, and caps their requests together."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.address = Address.parse(name)
        self._model = chat_model(self.address)
        self._hosted = settings.hosted
        self._slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()
        self._refused: set[str] = set()
        self._served: int | None = None
        self._asked_at: float | None = None
        self._listed = self._model.context_window
        self.deprecation = self._model.profile.get("deprecation")

    async def window(self, wanted: int | None = None) -> int:
        """How many tokens a prompt and its reply may take. `wanted` holds unless the server is known to have fewer."""
        self_hosted = self.address.url or is_self_hosted(self.address, self._model.base_url or "")
        if self_hosted and (self._asked_at is None or time.monotonic() - self._asked_at > _WINDOW_SECONDS):
            self._served = await served_window(self.address, self._model.base_url or "", self._hosted.timeout)
            self._asked_at = time.monotonic()
        known = [size for size in (wanted, self._served) if size]
        return min(known) if known else self._listed or UNKNOWN_WINDOW

    async def reply(self, prompt: Prompt, max_tokens: int, watch: Watcher | None = None) -> Reply:
        """Raises a `ModelError`. The reply is streamed if someone watches it."""
        response = await self._negotiate(prompt, max_tokens, watch)
        reply = self._count(prompt, response)
        if await self._truncated(prompt, response.usage.input_tokens):
            raise ContextOverflowError(f"{self.address} cut the prompt to fit its window of {self._served:,} tokens.")
        return reply

    async def _negotiate(self, prompt: Prompt, max_tokens: int, watch: Watcher | None) -> ModelResponse:
        """A rejected request is sent again without one of its options. What then worked is remembered."""
        profile = self._model.profile
        wanted = {
            "schema": prompt.schema and profile.get("supports_json_schema_output"),
            "temperature": not profile.get("supports_thinking"),  # Reasoning models refuse it, or do worse with it.
            "stream": watch,
        }
        offered = {name for name in (*_OPTIONS, _LIMIT_NAME) if wanted.get(name, True)}
        options = offered - self._refused

        async def attempt() -> ModelResponse:
            loop = asyncio.get_running_loop()
            # Entering the model opens its connections and leaving closes them, so nothing is left to close later.
            async with self._slots.setdefault(loop, asyncio.Semaphore(self._hosted.concurrency)), self._model:
                return await self._request(prompt, max_tokens, watch if "stream" in options else None, options)

        while True:
            try:
                response = await retrying(attempt, self.address, self._hosted)
            except ContextOverflowError as error:
                raise ContextOverflowError(f"{error} Set --context-window.") from None
            except RequestRejectedError as error:
                if not (option := _to_give_up(options, str(error).replace(str(self.address), ""))):
                    raise
                options.remove(option)
            else:
                self._refused |= offered - options
                return response

    async def _request(
        self, prompt: Prompt, max_tokens: int, watch: Watcher | None, options: Collection[str]
    ) -> ModelResponse:
        first, *others = prompt.turns
        messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(prompt.system), UserPromptPart(first)])]
        for at, turn in enumerate(others):
            messages.append(ModelRequest([UserPromptPart(turn)]) if at % 2 else ModelResponse([TextPart(turn)]))
        settings = ModelSettings(max_retries=0, timeout=self._hosted.timeout)
        if "temperature" in options:
            settings["temperature"] = _TEMPERATURE
        if "limit" in options and _LIMIT_NAME in options:
            settings["max_tokens"] = max_tokens
        elif "limit" in options:
            tried_newer = self._model.profile.get("openai_chat_supports_max_completion_tokens", True)
            settings["extra_body"] = {"max_tokens" if tried_newer else "max_completion_tokens": max_tokens}
        parameters = ModelRequestParameters()
        if prompt.schema and "schema" in options:
            output = OutputObjectDefinition(dict(prompt.schema), name="reply")
            parameters = ModelRequestParameters(output_mode="native", output_object=output)
        arguments: Any = {"model_settings": settings, "model_request_parameters": parameters, "instrument": False}
        async with asyncio.timeout(self._hosted.timeout) as silence:
            if watch is None:
                return await model_request(self._model, messages, **arguments)
            async with model_request_stream(self._model, messages, **arguments) as stream:
                loop, shown_at = asyncio.get_running_loop(), 0.0
                try:
                    async for _ in stream:
                        silence.reschedule(loop.time() + self._hosted.timeout)
                        if loop.time() - shown_at > _WATCH_SECONDS:
                            shown_at = loop.time()
                            # An unfinished word could be the start of a key or of a tag.
                            watch(_UNFINISHED_WORD.sub("", _visible(stream.get())))
                except asyncio.CancelledError:
                    self._count(prompt, stream.get())  # What has arrived is paid for.
                    raise
                response = stream.get()
        # pydantic-ai takes a Chat Completions stream that merely ends for a finished one.
        if isinstance(self._model, OpenAIChatModel) and response.finish_reason == "stop" and not _said(response):
            response.finish_reason = None
        return response

    async def _truncated(self, prompt: Prompt, counted: int) -> bool:
        """Whether the server read only part of the prompt, going by the tokens that it counted.

        Ollama cuts a prompt to the window or, in later versions, to just over half of it, and first drops whole turns.
        """
        if not (self._served and counted):
            return False
        if counted >= self._served - 1:
            return True
        first, *others = prompt.turns
        halved = 0 <= counted - self._served // 2 <= _MOST_KEPT_TOKENS // 2
        if not (halved or (others and counted < estimate_tokens(first) / 2)):
            return False
        # A whole prompt may have such a count too, but only a cut one keeps it when words are added.
        longer = prompt.replace(turns=(f"{first}\nThank you.", *others), schema=None)
        response = await self._negotiate(longer, 1, None)
        self._count(longer, response)
        return response.usage.input_tokens == counted

    def _count(self, prompt: Prompt, response: ModelResponse) -> Reply:
        """The reply, with estimates in the place of counts that the server left out."""
        usage, broken_off = response.usage, _broken_off(response)
        reply = Reply(
            text=_visible(response),
            input_tokens=usage.input_tokens or prompt.tokens(),
            output_tokens=usage.output_tokens or estimate_tokens(f"{response.thinking or ''}{response.text or ''}"),
            cost=self._cost(response),
            cut=bool(broken_off) or response.finish_reason == "length",
            broken_off=broken_off,
        )
        if record := meter.get():
            record(reply)
        return reply

    def _cost(self, response: ModelResponse) -> float | None:
        with suppress(LookupError, ValueError):
            if not response.usage.input_tokens:
                return None
            # A model on the user's own server does not cost what its namesake does.
            if url := self.address.url:
                return float(calc_price(response.usage, self.address.model, provider_api_url=url).total_price)
            return float(response.cost().total_price)
        return None


def _to_give_up(options: Collection[str], refusal: str) -> str | None:
    """The option that a refusal names, or else the first that is left."""
    left = [name for name in _OPTIONS if name in options]
    named = next((name for name in left if _OPTIONS[name].search(refusal)), None)
    # A server may ignore the limit's other name in silence, so that is tried only when it objects to this one.
    if named == "limit" and _LIMIT_NAME in options:
        return _LIMIT_NAME
    return named or next(iter(left), None)


def _said(response: ModelResponse) -> str:
    """The finish reason in the provider's own word."""
    return str((response.provider_details or {}).get("finish_reason") or "")


def _broken_off(response: ModelResponse) -> str:
    if response.finish_reason in ("stop", "length") or _said(response).lower() in _FINISHED:
        return ""
    return safe_message(_said(response)) or response.finish_reason or "no finish reason"


def _visible(response: ModelResponse) -> str:
    text = "".join(part.content for part in response.parts if isinstance(part, TextPart))
    return without_keys(without_reasoning(text.encode(errors="ignore").decode()))
