"""A language model, through pydantic-ai: one request in, one reply out, whatever the server lacks."""

import asyncio
import re
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from genai_prices import calc_price
from pydantic_ai import UnsupportedSettingWarning
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart, TextPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from leadline.core.errors import ContextOverflowError, RequestRejectedError
from leadline.core.records import Record
from leadline.core.settings import Settings
from leadline.core.text.secrets import without_keys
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

# What a request asks of a server, from most to least. A rejected one is sent again a level lower.
_EVERYTHING, _NO_SCHEMA_OR_STREAM, _MESSAGES_ONLY = range(3)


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
        self._levels = {True: _EVERYTHING, False: _EVERYTHING}  # by whether the reply is watched
        self._served: int | None = None
        self._asked_at: float | None = None
        self._listed = self._model.context_window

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
        watched = watch is not None
        level = self._levels[watched]

        async def attempt() -> ModelResponse:
            loop = asyncio.get_running_loop()
            # Entering the model opens its connections and leaving closes them, so nothing is left to close later.
            async with self._slots.setdefault(loop, asyncio.Semaphore(self._hosted.concurrency)), self._model:
                return await self._request(prompt, max_tokens, watch, level)

        while True:
            try:
                response = await retrying(attempt, self.address, self._hosted)
            except ContextOverflowError as error:
                raise ContextOverflowError(f"{error} Set --context-window.") from None
            except RequestRejectedError:
                if level == _MESSAGES_ONLY:
                    raise
                level += 1
            else:
                self._levels[watched] = level
                return self._read(prompt, response)

    async def _request(self, prompt: Prompt, max_tokens: int, watch: Watcher | None, level: int) -> ModelResponse:
        first, *others = prompt.turns
        messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(prompt.system), UserPromptPart(first)])]
        for at, turn in enumerate(others):
            messages.append(ModelRequest([UserPromptPart(turn)]) if at % 2 else ModelResponse([TextPart(turn)]))
        settings = ModelSettings(max_retries=0, timeout=self._hosted.timeout)
        if level < _MESSAGES_ONLY:
            settings["max_tokens"] = max_tokens
            if not self._model.profile.get("supports_thinking"):  # Reasoning models refuse it, or do worse with it.
                settings["temperature"] = _TEMPERATURE
        parameters = ModelRequestParameters()
        if prompt.schema and level == _EVERYTHING and self._model.profile.get("supports_json_schema_output"):
            output = OutputObjectDefinition(dict(prompt.schema), name="reply")
            parameters = ModelRequestParameters(output_mode="native", output_object=output)
        options: Any = {"model_settings": settings, "model_request_parameters": parameters, "instrument": False}
        async with asyncio.timeout(self._hosted.timeout) as silence:
            if watch is None or level > _EVERYTHING:
                return await model_request(self._model, messages, **options)
            async with model_request_stream(self._model, messages, **options) as stream:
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
                return stream.get()

    def _read(self, prompt: Prompt, response: ModelResponse) -> Reply:
        reply = self._count(prompt, response)
        if self._served and response.usage.input_tokens >= self._served:
            raise ContextOverflowError(f"{self.address} cut the prompt to its window of {self._served:,} tokens.")
        return reply

    def _count(self, prompt: Prompt, response: ModelResponse) -> Reply:
        """The reply, with estimates in the place of counts that the server left out."""
        usage = response.usage
        reply = Reply(
            text=_visible(response),
            input_tokens=usage.input_tokens or prompt.tokens(),
            output_tokens=usage.output_tokens or estimate_tokens(f"{response.thinking or ''}{response.text or ''}"),
            cost=self._cost(response),
            cut=response.finish_reason == "length",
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


def _visible(response: ModelResponse) -> str:
    text = "".join(part.content for part in response.parts if isinstance(part, TextPart))
    return without_keys(without_reasoning(text.encode(errors="ignore").decode()))
