"""A model's published files: finding them in a folder or on the hub."""

import errno
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from leadline.core.errors import DownloadError, ModelError, disk_is_full
from leadline.core.events import Downloading, Listener
from leadline.models.base import REVISIONS

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # The hub's client reads it on import.

SAFETENSORS = "model.safetensors"
ONNX_FILES = ("onnx/model.onnx", "model.onnx")
_SMALL_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
    "README.md",
)
_DEBERTA_V3 = {
    "model_type": "deberta-v2",
    "position_biased_input": False,
    "position_buckets": 256,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}


def read_json(file: Path) -> Any:
    """A configuration file's content, or an empty table if the model has no such file."""
    return json.loads(file.read_bytes()) if file.is_file() else {}


def weights_file(name: str, config: dict[str, Any], files: Collection[str]) -> str:
    """Which file to run: safetensors where the architecture is one that `bert` builds, else the published graph."""
    buildable = (
        (config.get("model_type") in ("bert", "roberta", "xlm-roberta") or _is_deberta_v3(config))
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )
    if "tokenizer.json" not in files:
        raise ModelError(f"The model {name} has no tokenizer.json. Save it again with a fast tokenizer.")
    for file in ((SAFETENSORS,) if buildable else ()) + ONNX_FILES:
        if file in files:
            return file
    raise ModelError(
        f"Cannot run the model {name} (type {config.get('model_type', 'unknown')}). Name a BERT or RoBERTa checkpoint "
        f"with {SAFETENSORS}, a DeBERTa V3, or a model that publishes {ONNX_FILES[0]}."
    )


def _is_deberta_v3(config: dict[str, Any]) -> bool:
    """V2 has the same `model_type`, and a convolution."""
    return _DEBERTA_V3.items() <= config.items() and not config.get("conv_kernel_size")


def local_weights(name: str, folder: Path) -> Path:
    """The file to run, of a model in a folder."""
    files = [file for file in (SAFETENSORS, *ONNX_FILES, *_SMALL_FILES) if (folder / file).is_file()]
    return folder / weights_file(name, read_json(folder / "config.json"), files)


def download(name: str, listener: Listener) -> Path:
    """Bring a model into the hub's cache, and return its folder. If the hub is out of reach, a cached copy will do."""
    from huggingface_hub import hf_hub_download

    fetch = partial(hf_hub_download, name, revision=REVISIONS.get(name), tqdm_class=_progress_class(name, listener))
    try:
        files = published_files(name)
        with _asking_the_hub(name):
            config = Path(fetch("config.json"))
            weights = weights_file(name, read_json(config), files)
            # The weights come last, so a cache that has them has the rest.
            for file in (*_SMALL_FILES, f"{weights}_data", f"{weights}.data", weights):
                if file in files:
                    fetch(file)
    except DownloadError:
        if folder := downloaded(name):
            return folder
        raise
    return config.parent


def published_files(name: str) -> set[str]:
    """The files that the hub has for a model."""
    from huggingface_hub import model_info

    with _asking_the_hub(name):
        return {file.rfilename for file in model_info(name, revision=REVISIONS.get(name), timeout=20).siblings or ()}


def downloaded(name: str) -> Path | None:
    """The model's folder in the hub's cache, if it is there."""
    from huggingface_hub import errors, try_to_load_from_cache

    with suppress(errors.HFValidationError, OSError):
        for file in (SAFETENSORS, *ONNX_FILES):
            if isinstance(cached := try_to_load_from_cache(name, file, revision=REVISIONS.get(name)), str):
                return Path(cached).parents[file.count("/")]
    return None


@contextmanager
def _asking_the_hub(name: str) -> Iterator[None]:
    from huggingface_hub import constants, errors

    try:
        yield
    except ModelError:
        raise
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError) as error:
        raise ModelError(
            f"There is no model {name!r}, as a folder or on the hub. Check the name; a private model needs HF_TOKEN."
        ) from error
    except Exception as error:  # the hub's client lets its transport's errors through, and changes transports
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        cure = (
            f"It is needed once. Check the network, set HF_ENDPOINT to a mirror, or copy {constants.HF_HOME} from a "
            "machine that has it."
        )
        if disk_is_full(error) or (isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS)):
            cure = "Set HF_HOME to a writable folder with free space."
        raise DownloadError(f"Cannot download the model {name}: {reason}. {cure}") from error


def _progress_class(name: str, listener: Listener) -> Any:
    """What the hub's client takes for a progress bar. It draws nothing, and reports files of a megabyte or more."""

    class Progress:
        def __init__(self, total: int | None = None, initial: int = 0, **style: Any) -> None:
            self.total, self.n = total, initial

        def update(self, n: int = 1) -> None:
            self.n += n
            if self.total and self.total >= 1 << 20:
                listener(Downloading(model=name, done=min(self.n, self.total), total=self.total))

        def __enter__(self) -> "Progress":
            return self

        def __exit__(self, *error: object) -> None:
            pass

        def update_transfer(self, n: int = 1) -> None:
            """Its presence keeps the client from opening a second bar for the same file."""

        def __getattr__(self, method: str) -> Any:
            return lambda *args, **kwargs: None

    return Progress
