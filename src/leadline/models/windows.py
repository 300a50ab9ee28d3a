"""Asking a self-hosted server how many tokens its model can read."""

from typing import Any

import httpx

from leadline.models.address import Address

OLLAMA_DEFAULT = 4096
_SECONDS = 5


async def served_window(address: Address, base_url: str, load_seconds: float) -> int | None:
    """The window that Ollama, vLLM or llama.cpp runs the model with; None from any other server.

    It is often far below the model's own, and Ollama cuts a longer prompt without a word.
    """
    root = base_url.rstrip("/").removesuffix("/v1")
    async with httpx.AsyncClient(timeout=_SECONDS) as client:

        async def fetch(path: str, key: str) -> Any:
            try:
                return (await client.get(f"{root}{path}")).json()[key]
            except (httpx.HTTPError, ValueError, LookupError, TypeError):
                return None

        if (loaded := await fetch("/api/ps", "models")) is not None:
            if window := _listed(loaded, "name", "context_length", address.model):
                return window
            try:  # Only a loaded model has a window, and a request without a prompt loads it.
                await client.post(f"{root}/api/generate", json={"model": address.model}, timeout=load_seconds)
            except httpx.HTTPError:
                return OLLAMA_DEFAULT
            return _listed(await fetch("/api/ps", "models"), "name", "context_length", address.model) or OLLAMA_DEFAULT
        if window := _listed(await fetch("/v1/models", "data"), "id", "max_model_len", address.model):
            return window
        return _size(await fetch("/props", "default_generation_settings"), "n_ctx")


def _listed(models: Any, name_key: str, window_key: str, model: str) -> int | None:
    names = (model.lower(), f"{model.lower()}:latest")
    for entry in models if isinstance(models, list) else ():
        if isinstance(entry, dict) and str(entry.get(name_key)).lower() in names:
            return _size(entry, window_key)
    return None


def _size(entry: Any, key: str) -> int | None:
    size = entry.get(key) if isinstance(entry, dict) else None
    return size if isinstance(size, int) and size > 0 else None
