"""Runs every check. One that fails stops no other."""

import os
import platform
import sqlite3
from collections.abc import Awaitable, Callable, Iterable, Sequence
from importlib import metadata
from typing import Any, get_args

from leadline.app.doctor import library, models
from leadline.app.doctor.findings import Diagnosis, Finding, Note
from leadline.core.errors import LeadlineError, SettingsError
from leadline.core.events import Listener, ignore
from leadline.core.records import Collection
from leadline.core.settings import Role, Settings, home_folder
from leadline.core.text.secrets import safe_message
from leadline.core.threads import run_blocking


async def diagnose(
    home: str | os.PathLike[str] | None = None, *, download: bool = False, listener: Listener = ignore, **given: Any
) -> Diagnosis:
    """`examine`, from a client's arguments. If the settings cannot be loaded, the home folder is still looked at."""
    try:
        settings = Settings.load(home, **given)
    except SettingsError as error:
        findings = [Finding("settings", "failed", str(error))]
        findings += await _local(Settings(home=home_folder(home)), [])
        findings += (Finding(name, "skipped", "Mend the settings first.") for name in ("models", "llm"))
        return _diagnosis(findings)
    return await examine(settings, download=download, listener=listener)


async def examine(settings: Settings, *, download: bool = False, listener: Listener = ignore) -> Diagnosis:
    """Check all that these settings rely on. With `download`, the models that are missing are fetched."""
    findings = await _check("settings", _listed, library.configuration, settings)
    collections: list[Collection] = []
    findings += await _local(settings, collections)
    for wanted in models.wanted(settings, collections):
        findings += await _check("models", run_blocking, models.encoder, wanted, settings, download, listener)
    names = dict.fromkeys(filter(None, map(settings.model_for, get_args(Role))))
    for name in names:
        findings += await _check("llm", models.language_model, name, settings)
    if not names:
        findings.append(Finding("llm", "ok", "None is named, so reports are made of quotations. --llm names one."))
    return _diagnosis(findings)


async def _local(settings: Settings, collections: list[Collection]) -> list[Finding]:
    """The checks that need no model. The store's adds what it finds to `collections`."""
    return [
        *await _check("home", _listed, library.home, settings),
        *await _check("store", _listed, library.store, settings, collections),
        *await _check("flows", _listed, library.flows, settings),
        *await _check("runs", _listed, library.runs, settings),
    ]


async def _listed(check: Callable[..., Iterable[Note]], *arguments: Any) -> list[Note]:
    return await run_blocking(lambda: list(check(*arguments)))


async def _check(name: str, check: Callable[..., Awaitable[Sequence[Note]]], *arguments: Any) -> list[Finding]:
    try:
        return [Finding(name, *note) for note in await check(*arguments)]
    except LeadlineError as error:
        return [Finding(name, "failed", str(error))]
    except Exception as error:  # A broken installation can raise anything, and is what the doctor is for.
        cure = " Install Leadline again, in a new virtual environment." if isinstance(error, ImportError) else ""
        return [Finding(name, "failed", f"{type(error).__name__}: {safe_message(str(error)).rstrip('.')}.{cure}")]


def _diagnosis(findings: Sequence[Finding]) -> Diagnosis:
    versions = {
        "leadline": metadata.version("leadline"),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
        "system": f"{platform.system()} {platform.machine()}",
    }
    return Diagnosis(all(finding.status != "failed" for finding in findings), tuple(findings), versions)
