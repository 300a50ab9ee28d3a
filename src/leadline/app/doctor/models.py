"""Checks of the models. Each is given a few fixed words, and never a document."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from leadline.app.doctor.findings import Note
from leadline.core.errors import DownloadError
from leadline.core.events import Listener
from leadline.core.records import Collection
from leadline.core.settings import Settings
from leadline.core.threads import run_blocking
from leadline.models.address import is_hosted

_PATIENCE_SECONDS = 60
_PROBE = "Reply with OK."
_REPLY_TOKENS = 16


class Wanted(NamedTuple):
    """A model that is not `needed` is one that a new collection, another language or a disputed answer may call for."""

    role: Literal["embedder", "ranker", "reader", "entailment model"]
    name: str
    needed: bool


def wanted(settings: Settings, collections: Iterable[Collection]) -> list[Wanted]:
    from leadline.models import base

    needed = [name for name in (*(each.embedder for each in collections), settings.embedder) if name]
    defaults = () if settings.embedder else (base.ENGLISH_EMBEDDER, base.MULTILINGUAL_EMBEDDER)
    needed = needed or [base.ENGLISH_EMBEDDER]
    embedders = [Wanted("embedder", name, name in needed) for name in dict.fromkeys((*needed, *defaults))]
    entailers = [Wanted("entailment model", settings.entailment_model or base.ENGLISH_ENTAILER, True)]
    if not settings.entailment_model:
        entailers.append(Wanted("entailment model", base.MULTILINGUAL_ENTAILER, False))
    rankers = dict.fromkeys((settings.ranker, base.MULTILINGUAL_RANKER))
    return [
        *embedders,
        *(Wanted("ranker", name, name == settings.ranker) for name in rankers),
        Wanted("reader", settings.qa_model, True),
        *entailers,
    ]


def encoder(model: Wanted, settings: Settings, download: bool, listener: Listener) -> list[Note]:
    """Run an encoder once. Of one that is not here yet, the hub is only asked whether it has it."""
    from leadline.models import cache, checkpoint
    from leadline.models.pool import ModelPool

    if not (download or is_hosted(model.name) or cache.is_ready(model.name)):
        try:
            checkpoint.published_files(model.name)
        except DownloadError as error:
            return [("failed" if model.needed else "warning", str(error))]
        return [
            ("ok", f"The {model.role} {model.name} is downloaded on first use, or by `leadline doctor --download`.")
        ]
    pool = ModelPool(_impatient(settings), listener)
    if model.role == "embedder":
        pool.embedder(model.name).embed_query(_PROBE)
    elif model.role == "reader":
        pool.reader(model.name).read(_PROBE, [_PROBE])
    elif model.role == "entailment model":
        ModelPool(settings.but(entailment_model=model.name), listener).entailer().infer(_PROBE, _PROBE)
    else:
        pool.ranker(model.name).score(_PROBE, [_PROBE])
    return [("ok", f"The {model.role} {model.name} runs.")]


async def language_model(name: str, settings: Settings) -> list[Note]:
    """One short request, which tries the address, the key and the model's name."""
    from leadline.models.chat import Chat, Prompt

    chat = await run_blocking(Chat, name, _impatient(settings))
    await chat.reply(Prompt("This is a test of the connection.", (_PROBE,)), _REPLY_TOKENS)
    window = await chat.window(settings.context_window)
    notes: list[Note] = [("ok", f"{chat.address} answers, with a window of {window:,} tokens.")]
    if chat.deprecation:
        notes.append(("warning", f"{chat.address} is being retired by its maker. See {chat.deprecation.source_url}"))
    return notes


def _impatient(settings: Settings) -> Settings:
    return settings.but(hosted={"retries": 0, "timeout": min(settings.hosted.timeout, _PATIENCE_SECONDS)})
