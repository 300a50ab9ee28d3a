"""How fast `add` is beside fastembed with the same model, how soon it can be searched, and what int8 costs in recall.

    python benchmarks/indexing.py SET_FOLDER... --peer PYTHON_WITH_FASTEMBED [--recall]

`add` takes a folder of Markdown files with ten passages each. The embedders alone take a sample of those passages that
is spread evenly over their lengths. fastembed runs in an environment of its own.
"""

import argparse
import compileall
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SAME_MODEL_AS_ONNX = "Xenova/all-MiniLM-L6-v2"
PER_FILE = 10


def clocks():
    """Seconds on the clock, and of CPU in this process and its children."""
    return time.perf_counter(), sum(os.times()[:4])


def between(start, end):
    return [after - before for before, after in zip(start, end, strict=True)]


def rates(count, work):
    start = clocks()
    work()
    return [count / seconds for seconds in between(start, clocks())]


def fastembed_rates(folder):
    """Runs in the peer's environment."""
    from fastembed import TextEmbedding

    texts = json.loads((folder / "texts.json").read_bytes())
    local = {"specific_model_path": str(folder), "cache_dir": str(folder), "local_files_only": True}
    model, on_one_core = TextEmbedding(MODEL, **local), TextEmbedding(MODEL, threads=1, **local)
    for each in model, on_one_core:
        list(each.embed(texts[:4]))
    by_length = sorted(texts, key=len, reverse=True)
    with ThreadPoolExecutor(os.cpu_count()) as cores:
        works = {
            "as it comes": lambda: list(model.embed(texts)),
            "sorted by length in batches of 8": lambda: list(model.embed(by_length, 8)),
            "one passage at a time on each core": lambda: list(cores.map(list, map(on_one_core.embed, by_length))),
        }
        return {f"fastembed, {label}": rates(len(texts), work) for label, work in works.items()}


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


def add(records, folder):
    """The seconds until every document can be searched by keyword, and those that the vectors then take."""
    import leadline

    compileall.compile_dir(Path(leadline.__file__).parent, quiet=1)  # as pip does
    (docs := folder / "docs").mkdir()
    for at in range(0, len(records), PER_FILE):
        sections = (f"## {each['title']}\n\n{each['text']}\n\n" for each in records[at : at + PER_FILE])
        (docs / f"{at // PER_FILE}.md").write_text("".join(sections), encoding="utf-8")
    searchable = []

    def note(event):
        if getattr(event, "unembedded", 0):
            searchable.append(clocks())

    with leadline.Leadline(home=folder / "home") as client:
        start = clocks()
        client.add(docs, listener=note)
        end = clocks()
    if not searchable:
        sys.exit("So few passages are stored together with their vectors. Give more --passages.")
    return between(start, searchable[0]), between(searchable[0], end)


def speeds(records, peer, sample):
    from leadline.models.local import LocalEmbedder

    by_length = sorted(map(passage, records), key=len)
    texts = [by_length[(2 * at + 1) * len(by_length) // (2 * sample)] for at in range(sample)]
    random.Random(0).shuffle(texts)
    embedder = LocalEmbedder(MODEL)
    embedder.embed_passages(texts[:4])
    found = {"Leadline, embedding": rates(len(texts), lambda: embedder.embed_passages(texts))}
    with tempfile.TemporaryDirectory() as scratch:
        words, vectors = add(records, folder := Path(scratch))
        found["Leadline, all of `add`"] = [len(records) / sum(both) for both in zip(words, vectors, strict=True)]
        peer_model(folder)
        (folder / "texts.json").write_text(json.dumps(texts))
        done = subprocess.run([peer, __file__, scratch, "--as-peer"], stdout=subprocess.PIPE, check=True)
    print("| | Passages a second | Passages a CPU-second |\n|---|---|---|")
    for label, (wall, cpu) in (found | json.loads(done.stdout)).items():
        print(f"| {label} | {wall:.1f} | {cpu:.1f} |")
    print(f"\n| `add` of {len(records):,} passages | Seconds | CPU seconds |\n|---|---|---|")
    for label, (wall, cpu) in {"Until it can be searched by keyword": words, "Its vectors": vectors}.items():
        print(f"| {label} | {wall:.1f} | {cpu:.1f} |")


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
    parser.add_argument("folders", type=Path, nargs="+", help="sets in BEIR's layout")
    parser.add_argument("--peer", help="the Python of an environment that has fastembed")
    parser.add_argument("--passages", type=int, help="how many to add, if not all")
    parser.add_argument("--sample", type=int, default=200, help="how many of them the embedders alone take")
    parser.add_argument("--recall", action="store_true", help="embed the whole set in int8 and in float32")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        json.dump(fastembed_rates(arguments.folders[0]), sys.stdout)
        return
    if not (arguments.peer or arguments.recall):
        parser.error("give --peer, --recall or both")
    sets = {each: (each / "corpus.jsonl").read_bytes().splitlines() for each in arguments.folders}
    if arguments.peer:
        records = [json.loads(line) for lines in sets.values() for line in lines]
        speeds(records[: arguments.passages], arguments.peer, arguments.sample)
    for folder, lines in sets.items() if arguments.recall else ():
        recalls(list(map(json.loads, lines)), folder)


if __name__ == "__main__":
    main()
