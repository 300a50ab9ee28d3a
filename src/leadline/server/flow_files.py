"""Writing a flow into the home folder, without ever replacing what its writer has not seen."""

import hashlib
import re
from pathlib import Path

from filelock import FileLock

from leadline.core.decoding import decode
from leadline.core.errors import LeadlineError, UsageError, unwritable
from leadline.flow.catalogue import Catalogue
from leadline.flow.parsing import is_json
from leadline.ingest.uploads.names import safe_name

ANY_VERSION = "*"
_NAME = re.compile(r"[^\W_][\w -]{0,59}(?<! )")


class FlowConflictError(LeadlineError):
    """The file is not the one that the writer meant to replace."""


def version_of(definition: str) -> str:
    return hashlib.sha256(definition.encode(errors="replace")).hexdigest()[:16]


def write_flow(catalogue: Catalogue, name: str, definition: str, version: str | None) -> None:
    """`version` is that of the text to replace. Other processes may write to the same folder."""
    if not _NAME.fullmatch(name) or safe_name(name) != name:
        raise UsageError(f"A flow cannot be called {name!r}. Use up to 60 letters, digits, spaces, '-' and '_'.")
    if catalogue.is_preset(name.casefold()):
        raise UsageError(f"{name!r} is a preset. Save the flow under a name of its own.")
    try:
        with FileLock(catalogue.folder.with_name("locks") / "flows.lock"):
            old = _replaced(catalogue, name, version)
            fits = old and is_json(definition, old.name) == is_json(definition)
            new = old if old and fits else catalogue.folder / f"{name}.{'json' if is_json(definition) else 'yaml'}"
            catalogue.folder.mkdir(exist_ok=True)
            _write_whole(new.resolve(), definition)
            if old and old != new:
                old.unlink()
    except OSError as error:
        raise unwritable(catalogue.folder, error) from error


def _replaced(catalogue: Catalogue, name: str, version: str | None) -> Path | None:
    for other, (file, *rivals) in catalogue.files().items():
        if other.casefold() != name.casefold():
            continue
        if other != name or rivals:  # Some file systems take names that differ in case for the same.
            raise UsageError(f"The name {name!r} is taken by {file.name}. Choose another.")
        if version not in (ANY_VERSION, version_of(decode(file.read_bytes()))):
            trouble = "has changed since it was opened" if version else "already exists"
            raise FlowConflictError(f"The flow {name!r} {trouble}. Nothing was saved.")
        return file
    return None


def _write_whole(file: Path, text: str) -> None:
    """The server reads the folder at any time, and passes over hidden files."""
    draft = file.with_name(f".{file.name}.new")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
