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
    model = address.model
    async with httpx.AsyncClient(base_url=base_url.rstrip("/").removesuffix("/v1")) as server:
        if server.base_url.host == "ollama.com":
            return _own_window(await _fetch(server, "/api/show", model))
        if "models" in (loaded := await _fetch(server, "/api/ps")):
            if window := _listed(loaded["models"], "name", "context_length", model):
                return window
            shown = await _fetch(server, "/api/show", model)
            if shown.get("remote_host") or model.endswith((":cloud", "-cloud")):
                return _own_window(shown)
            # Only a loaded model has a window, and a request without a prompt loads it.
            await _fetch(server, "/api/generate", model, load_seconds)
            loaded = await _fetch(server, "/api/ps")
            return _listed(loaded.get("models"), "name", "context_length", model) or OLLAMA_DEFAULT
        if window := _listed((await _fetch(server, "/v1/models")).get("data"), "id", "max_model_len", model):
            return window
        return _size((await _fetch(server, "/props")).get("default_generation_settings"), "n_ctx")


async def _fetch(server: httpx.AsyncClient, path: str, model: str = "", seconds: float = _SECONDS) -> dict[str, Any]:
    """The object at a path, or an empty one. A question about one model is a POST."""
    method, body = ("POST", {"model": model}) if model else ("GET", None)
    try:
        return {**(await server.request(method, path, json=body, timeout=seconds)).json()}
    except (httpx.HTTPError, ValueError, TypeError):
        return {}


def _own_window(shown: dict[str, Any]) -> int | None:
    """Ollama's cloud runs a model with the whole of its window, and never lists it as loaded."""
    facts = shown.get("model_info") or {}
    return next((_size(facts, key) for key in facts if key.endswith(".context_length")), None)


def _listed(models: Any, name_key: str, window_key: str, model: str) -> int | None:
    names = (model.lower(), f"{model.lower()}:latest")
    for entry in models if isinstance(models, list) else ():
        if isinstance(entry, dict) and str(entry.get(name_key)).lower() in names:
            return _size(entry, window_key)
    return None


def _size(entry: Any, key: str) -> int | None:
    size = entry.get(key) if isinstance(entry, dict) else None
    return size if isinstance(size, int) and size > 0 else None
