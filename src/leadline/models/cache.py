"""Models made ready to run, kept beside the hub's cache. Loading a ready model makes no request."""

import hashlib
import re
import shutil
from pathlib import Path

import msgspec
from filelock import FileLock

from leadline.core.errors import ModelError
from leadline.core.events import Listener
from leadline.core.records import Record
from leadline.models import checkpoint, tokenizer
from leadline.models.base import REVISIONS
from leadline.models.card import Card, read_card

_BUILD_VERSION = 7
"""Raise it when `bert` or `Card` changes, and models are made ready again."""


class Ready(Record, frozen=True):
    """A model's files. `table` holds the word vectors of a graph that was built here, and is None for any other."""

    card: Card
    tokenizer: Path
    graph: Path
    table: Path | None


class _Manifest(Record, frozen=True):
    card: Card
    published_graph: str | None


def prepare(name: str, listener: Listener, *, int8: bool = True) -> Ready:
    """Find, download and build the model with this hub name or folder, as far as that is still to do."""
    source, folder = _places(name, int8)
    if ready := _load(folder):
        return ready
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _load(folder):
                _make(name, source or checkpoint.download(name, listener), folder, int8)
    except OSError as error:
        raise ModelError(
            f"Cannot keep the model {name} in {folder.parent}: {error.strerror or error}. "
            "Set HF_HOME to a writable folder with free space."
        ) from error
    if not (ready := _load(folder)):
        raise ModelError(f"The model {name} went missing from {folder} as it was loaded. Try again.")
    return ready


def is_ready(name: str) -> bool:
    """Whether a model can be loaded without the network."""
    source, folder = _places(name, int8=True)
    return bool(source or _load(folder) or checkpoint.downloaded(name))


def _places(name: str, int8: bool) -> tuple[Path | None, Path]:
    """The model's own folder, if it is named by one, and the folder that holds it once it is ready."""
    source = Path(name).expanduser()
    local = source.is_dir()
    if not local and (source.is_absolute() or name.startswith((".", "~"))):
        raise ModelError(f"The model folder {source} does not exist.")
    identity = f"{_BUILD_VERSION} {int8} {_state(source) if local else (name, REVISIONS.get(name))}"
    label = re.sub(r"[^\w.-]+", "--", source.name if local else name)[:80]
    folder = _root() / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    return source.resolve() if local else None, folder


def _root() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "leadline"


def _state(source: Path) -> str:
    """Changes when the model in a folder does."""
    files = sorted(
        file for pattern in ("*", "onnx/*", "1_Pooling/*") for file in source.glob(pattern) if file.is_file()
    )
    return repr((source.resolve(), [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]))


def _load(folder: Path) -> Ready | None:
    try:
        manifest = msgspec.json.decode((folder / "manifest.json").read_bytes(), type=_Manifest)
    except (OSError, msgspec.DecodeError):
        return None
    tokens = folder / "tokenizer.json"
    if manifest.published_graph:
        ready = Ready(manifest.card, tokens, Path(manifest.published_graph), None)
    else:
        ready = Ready(manifest.card, tokens, folder / "graph.onnx", folder / "words.npy")
    return ready if all(file.is_file() for file in (ready.tokenizer, ready.graph, ready.table) if file) else None


def _make(name: str, source: Path, folder: Path, int8: bool) -> None:
    """Built apart and then renamed, so an interrupted build is never taken for a finished one."""
    from safetensors import SafetensorError

    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)  # of a process that was killed
    draft.mkdir()
    try:
        try:
            weights = checkpoint.local_weights(name, source)
            card = read_card(name, source)
            tokenizer.rewrite(source / "tokenizer.json", draft / "tokenizer.json", card.max_tokens)
            if built := weights.name == checkpoint.SAFETENSORS:
                from leadline.models import bert

                config = checkpoint.read_json(source / "config.json")
                bert.build(weights, config, draft / "graph.onnx", draft / "words.npy", task=card.task, int8=int8)
        except (ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
            raise ModelError(
                f"The files of the model {name} in {source} are damaged or incomplete ({error!r}). Get them again."
            ) from error
        manifest = _Manifest(card, None if built else str(weights))
        (draft / "manifest.json").write_text(manifest.to_json(), encoding="utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
