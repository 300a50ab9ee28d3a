"""Passages embedded a second, beside fastembed with the same model on the same cores, and what int8 costs in recall.

    python benchmarks/indexing.py SET_FOLDER --peer PYTHON_WITH_FASTEMBED [--recall]

fastembed needs an older `tokenizers` than Leadline does, so it runs in an environment of its own.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SAME_MODEL_AS_ONNX = "Xenova/all-MiniLM-L6-v2"


def rate(count, work):
    start = time.perf_counter()
    work()
    return count / (time.perf_counter() - start)


def fastembed_rates(folder):
    """Runs in the peer's environment."""
    from fastembed import TextEmbedding

    texts = json.loads((folder / "texts.json").read_bytes())
    model = TextEmbedding(MODEL, specific_model_path=str(folder), cache_dir=str(folder), local_files_only=True)
    list(model.embed(texts[:4]))
    by_length = sorted(texts, key=len)
    return {
        "fastembed, as it comes": rate(len(texts), lambda: list(model.embed(texts))),
        "fastembed, sorted by length in batches of 8": rate(len(texts), lambda: list(model.embed(by_length, 8))),
    }


def peer_model(folder):
    """The published graph, set to read the same 256 tokens and to pad no more than a batch needs."""
    from leadline.core.events import ignore
    from leadline.models.checkpoint import download

    source = download(SAME_MODEL_AS_ONNX, ignore)
    shutil.copyfile(source / "onnx" / "model.onnx", folder / "model.onnx")
    (folder / "special_tokens_map.json").write_text("{}")
    changes = {
        "config.json": {},
        "tokenizer.json": {"padding": None},
        "tokenizer_config.json": {"model_max_length": 256},
    }
    for file, change in changes.items():
        (folder / file).write_text(json.dumps(json.loads((source / file).read_bytes()) | change))


def speeds(records, peer):
    from leadline import Leadline
    from leadline.models.local import LocalEmbedder

    texts = [passage(record) for record in records]
    embedder = LocalEmbedder(MODEL)
    embedder.embed_passages(texts[:4])
    rates = {"Leadline, embedding": rate(len(texts), lambda: embedder.embed_passages(texts))}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus = folder / "corpus.jsonl"
        corpus.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        with Leadline(home=folder / "home") as client:
            rates["Leadline, all of add"] = rate(len(texts), lambda: client.add(corpus))
        peer_model(folder)
        (folder / "texts.json").write_text(json.dumps(texts))
        done = subprocess.run([peer, __file__, scratch, "--as-peer"], stdout=subprocess.PIPE, check=True)
    return rates | json.loads(done.stdout)


def recalls(records, folder):
    """Recall@5 and @10 of plain nearest-neighbour search over the whole set."""
    import numpy as np
    from labelled import questions

    from leadline.models.local import LocalEmbedder

    asked = questions(folder)
    for label, int8 in (("int8", True), ("float32", False)):
        embedder = LocalEmbedder(MODEL, int8=int8)
        vectors = embedder.embed_passages([passage(record) for record in records])
        found = np.zeros(2)
        for question in asked:
            best = np.argsort(-np.vecdot(vectors, embedder.embed_query(question.text)))[:10]
            needed = np.cumsum([records[place]["_id"] in question.gold for place in best])
            found += needed[[4, 9]] / len(question.gold)
        print(f"{label}: recall@5 {100 * found[0] / len(asked):.2f}, recall@10 {100 * found[1] / len(asked):.2f}")


def passage(record):
    return f"{record['title']}\n{record['text']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a set in BEIR's layout")
    parser.add_argument("--peer", help="the Python of an environment that has fastembed")
    parser.add_argument("--passages", type=int, default=1000, help="how many to time")
    parser.add_argument("--recall", action="store_true", help="embed the whole set in int8 and in float32")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        json.dump(fastembed_rates(arguments.folder), sys.stdout)
        return
    if not (arguments.peer or arguments.recall):
        parser.error("give --peer, --recall or both")
    records = list(map(json.loads, (arguments.folder / "corpus.jsonl").read_bytes().splitlines()))
    if arguments.peer:
        for label, speed in speeds(records[: arguments.passages], arguments.peer).items():
            print(f"{label}: {speed:.1f} passages a second")
    if arguments.recall:
        recalls(records, arguments.folder)


if __name__ == "__main__":
    main()
