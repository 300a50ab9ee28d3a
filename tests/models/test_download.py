"""Downloads, from a mirror of the hub on loopback that holds one tiny BERT."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

from leadline.core.events import ignore
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.models.cache import prepare

COMMIT = "a" * 40
LOAD = """
import sys
from leadline.core.errors import ModelError
from leadline.models.local import LocalEmbedder
try:
    print(len(LocalEmbedder(sys.argv[1], lambda event: print(event.to_json())).embed_query("tide")))
except ModelError as error:
    print(error)
"""


def tiny_bert(width=16):
    random = np.random.default_rng(0)
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, width) for name, rows in
              {"word": 30522, "position": 64, "token_type": 2}.items()}  # fmt: skip
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (width,), f"{name}.LayerNorm.bias": (width,)}
    attention = [f"attention.{name}" for name in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        shapes |= {f"{layer}.{name}.weight": (width, width), f"{layer}.{name}.bias": (width,)}
    config = {"hidden_size": width, "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 64}
    return {
        "config.json": json.dumps({"model_type": "bert", **config}).encode(),
        "tokenizer.json": prepare(ENGLISH_EMBEDDER, ignore).tokenizer.read_bytes(),
        "model.safetensors": save({name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}),
    }


@pytest.fixture
def mirror():
    files = tiny_bert()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            listing = {"id": "port/tiny", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            body = files.get(self.path.rpartition("/")[2], json.dumps(listing).encode())
            self.send_response(403 if server.refusing else 200 if "port/tiny" in self.path else 404)
            if "port/tiny" not in self.path:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.refusing = [], False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def load(mirror, tmp_path):
    def load(name, **more):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{mirror.server_port}", **more}
        done = subprocess.run([sys.executable, "-c", LOAD, name], env=environment, capture_output=True, text=True)
        assert done.stderr == ""
        return done.stdout.splitlines()

    return load


def test_a_download_reports_its_progress_and_is_never_asked_about_again(mirror, load, tmp_path):
    *events, dimensions = load("port/tiny")
    last = json.loads(events[-1])
    assert (dimensions, last["type"], last["model"], last["done"]) == ("16", "downloading", "port/tiny", last["total"])
    mirror.requests.clear()
    assert (load("port/tiny"), mirror.requests) == (["16"], [])

    mirror.refusing = True
    assert load("port/tiny", HF_ASSETS_CACHE=str(tmp_path / "rebuilt from the hub's cache")) == ["16"]


def test_an_unknown_model_and_a_refusing_hub_are_told_apart(mirror, load):
    assert "There is no model 'port/typo'" in load("port/typo")[0]
    mirror.refusing = True
    assert "set HF_ENDPOINT" in load("port/tiny")[0]
