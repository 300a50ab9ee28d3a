"""A real Ollama on loopback, with small models built from their Hugging Face weights. Everything is kept in `.live/`.

It uses an installed `ollama`, or else gets conda-forge's with micromamba. To keep one running for your own questions:

    python -m tests.live.ollama HuggingFaceTB/SmolLM2-1.7B-Instruct
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.live import programs
from tests.live.programs import LIVE

CHAT = "HuggingFaceTB/SmolLM2-360M-Instruct"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ["*.json", "1_Pooling/config.json", "model.safetensors", "merges.txt", "vocab.txt"]
CHATML = '''TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''
# Its threads spin while they wait for each other, which on a busy machine costs far more than they gain.
THREADS = f"PARAMETER num_thread {max(1, (os.cpu_count() or 1) // 2)}\n"
# Over the Anthropic protocol no temperature is sent, and a model this small must not be left to chance.
GREEDY = "PARAMETER top_k 1\n"


def name_of(repository):
    return repository.rpartition("/")[2].lower()


@contextmanager
def serving(*repositories, window=2048):
    """The address of a new server that has these models."""
    LIVE.mkdir(exist_ok=True)
    ollama, host = programs.ollama(), f"127.0.0.1:{programs.free_port()}"
    environment = os.environ | {
        "HOME": str(LIVE),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(LIVE / "models"),
        "OLLAMA_CONTEXT_LENGTH": str(window),
        "OLLAMA_NO_CLOUD": "1",
    }
    with (LIVE / "ollama.log").open("a") as log:
        server = subprocess.Popen([ollama, "serve"], env=environment, stdout=log, stderr=log)
    try:
        present = _models(f"http://{host}", server)
        for repository in repositories:
            if f"{name_of(repository)}:latest" not in present:
                _create(ollama, repository, environment)
        yield f"http://{host}"
    finally:
        server.terminate()
        server.wait(60)


def _models(url, server):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            return [model["name"] for model in httpx.get(f"{url}/api/tags", trust_env=False).json()["models"]]
        time.sleep(0.2)
    raise RuntimeError(f"Ollama did not start. See {LIVE / 'ollama.log'}.")


def _create(ollama, repository, environment):
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    snapshot = snapshot_download(repository, allow_patterns=FILES, ignore_patterns=["onnx/*", "runs/*"])
    chats = repository != EMBEDDER
    with tempfile.TemporaryDirectory(dir=LIVE) as scratch:
        shutil.copytree(snapshot, Path(scratch) / "weights")  # Ollama does not follow the hub cache's links.
        if not chats:
            _flatten(Path(scratch) / "weights")
        (Path(scratch) / "Modelfile").write_text(f"FROM ./weights\n{THREADS}{GREEDY + CHATML if chats else ''}")
        create = [ollama, "create", name_of(repository), *(["-q", "q8_0"] if chats else [])]
        done = subprocess.run(create, cwd=scratch, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Ollama could not import {repository}: {done.stderr[-500:]}")


def _flatten(folder):
    """Ollama imports no subfolder, so an embedder's pooling settings move up into its own."""
    config, pooling, modules = (folder / name for name in ("config.json", "1_Pooling/config.json", "modules.json"))
    config.write_text(json.dumps(json.loads(config.read_text()) | json.loads(pooling.read_text())))
    modules.write_text(modules.read_text().replace("1_Pooling", "."))
    shutil.rmtree(pooling.parent)  # Its config.json would be taken for the model's.


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    wanted = sys.argv[1:] or [CHAT]
    with suppress(KeyboardInterrupt), serving(*wanted) as address:
        for each in wanted:
            print(f"--llm ollama:{name_of(each)} --llm-url {address}", flush=True)
        while True:
            time.sleep(3600)
