"""From a model's name to its pydantic-ai model.

Only pydantic-ai's direct interface is used. Its agents print a banner and check for updates over the network.
"""

import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from pydantic_ai.embeddings import EmbeddingModel, infer_embedding_model
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from leadline.core.errors import ModelError, ModelRefusedError, did_you_mean
from leadline.core.extras import install, install_extra
from leadline.core.text.secrets import safe_message
from leadline.models.address import Address

T = TypeVar("T")

_COMMON = (
    *("openai", "anthropic", "google", "azure", "bedrock", "deepseek"),
    *("sambanova", "together", "alibaba", "openrouter", "ollama", "vllm"),
)
_OUR_EXTRAS = {"google": "google", "google-cloud": "google", "bedrock": "bedrock"}
_URL_ARGUMENTS = ("base_url", "azure_endpoint", "api_base")
_THINK = ("<think>", "</think>")
_NO_KEY = "none"
_OLLAMA_URL = "http://localhost:11434"


def chat_model(address: Address) -> Model:
    # To pydantic-ai `openai:` is the Responses API, which most compatible servers lack.
    kind = "openai-chat" if address.provider == "openai" else address.provider

    def build(provider: Provider[Any]) -> Model:
        if kind == "openai-chat" and is_self_hosted(address, provider.base_url):
            from pydantic_ai.models.openai import OpenAIChatModel
            from pydantic_ai.profiles.openai import OpenAIModelProfile

            # Such servers may ignore `max_completion_tokens`, and then a model can run on without end.
            profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
            return OpenAIChatModel(address.model, provider=provider, profile=profile)
        return infer_model(f"{kind}:{address.model}", lambda _: provider)

    model = _build(address, build)
    # pydantic-ai takes any mention of these tags for reasoning. `replies.without_reasoning` tells the two apart.
    if model.profile.get("thinking_tags", _THINK) == _THINK:
        model.profile = {**model.profile, "thinking_tags": ("<\0", "\0>")}
    return model


def is_self_hosted(address: Address, base_url: str) -> bool:
    """Whether the provider's name stands for a protocol, which any server may speak, and not for a company."""
    if address.provider == "openai":
        return urlsplit(base_url).hostname != "api.openai.com"
    return address.provider in ("ollama", "vllm")


def embedding_model(address: Address) -> tuple[EmbeddingModel, Provider[Any]]:
    def build(provider: Provider[Any]) -> tuple[EmbeddingModel, Provider[Any]]:
        if hasattr(provider.client, "max_retries"):
            provider.client.max_retries = 0  # `retrying` owns them.
        model = infer_embedding_model(str(address), provider_factory=lambda _: provider)
        if endpoint := getattr(provider.client, "embeddings", None):  # OpenAI's client has it.
            endpoint.create = partial(_in_order, address, endpoint.create)
        return model, provider

    return _build(address, build)


async def _in_order(address: Address, create: Callable[..., Any], **request: Any) -> Any:
    """A reply with its embeddings in the order of their texts. pydantic-ai drops each one's `index` unread."""
    response = await create(**request)
    places = [each.index or 0 for each in response.data]  # Gemini leaves out a 0, and some servers count nothing.
    if any(places) and len(set(places)) < len(places):
        raise ModelError(f"{address} gave several vectors for one text.")
    response.data.sort(key=lambda each: each.index or 0)
    return response


def _build(address: Address, build: Callable[[Provider[Any]], T]) -> T:
    try:
        return build(_provider(address))
    except ImportError as error:
        extra = _OUR_EXTRAS.get(address.provider)
        cure = install_extra(extra) if extra else install(f"pydantic-ai-slim[{address.provider}]")
        raise ModelRefusedError(f"{address} needs a package that is not installed. Run: {cure}") from error
    except UserError as error:
        # Its messages go on to name constructors, which mean nothing to our users.
        variable = re.search(r"[Ss]et the `([A-Z_]+)`", str(error))
        cause = f"{variable[1]} is not set." if variable else safe_message(str(error))
        raise ModelRefusedError(f"Cannot use {address}: {cause}") from None


def _provider(address: Address) -> Provider[Any]:
    try:
        kind: Any = infer_provider_class(address.provider)
    except ValueError:
        cure = did_you_mean(address.provider, _COMMON) or f" Some that exist: {', '.join(_COMMON)}."
        raise ModelRefusedError(f"There is no provider {address.provider!r}.{cure}") from None
    if not (url := _base_url(address)):
        return infer_provider(address.provider)
    accepted = inspect.signature(kind).parameters
    if not (argument := next((name for name in _URL_ARGUMENTS if name in accepted), None)):
        raise ModelRefusedError(f"The provider {address.provider} takes no URL. Use openai:{address.model} with it.")
    try:
        provider = kind(**{argument: url})
    except UserError:  # A server of one's own may need no key, but the clients insist on one.
        if address.provider == "azure" and not address.url:
            raise
        provider = kind(**{argument: url}, api_key=_NO_KEY)
    return cast("Provider[Any]", provider)


def _base_url(address: Address) -> str | None:
    """The URL as the provider's client wants it, whichever of a server's addresses the user copied."""
    url = address.url
    if address.provider == "ollama":
        url = url or os.environ.get("OLLAMA_BASE_URL") or _OLLAMA_URL
    if address.provider == "azure":
        url = url or os.environ.get("AZURE_OPENAI_ENDPOINT")
    if not url:
        return None
    url = re.sub(r"/(chat/completions|messages|embeddings)$", "", url.rstrip("/"))
    if address.provider == "anthropic":
        return url.removesuffix("/v1")
    if address.provider == "azure" and not url.endswith(("/v1", ".models.ai.azure.com")):
        resource = re.sub(r"(?<!/)/openai(/.*)?$", "", url)
        # Only the v1 API needs no version.
        return resource if os.environ.get("OPENAI_API_VERSION") else f"{resource}/openai/v1"
    return f"{url}/v1" if address.provider in ("openai", "ollama", "vllm") and not urlsplit(url).path else url
