"""How long `leadline add` takes on a folder in which nothing, or next to nothing, has changed.

    python benchmarks/sync.py SET_FOLDER [--files 100000] [--keep FOLDER]

Each file holds the opening of a passage of the set. A first `add` of so many would take long, and is not what is
measured, so one file is added and the others are written to the store with random vectors and a record like its own.

Each figure is the median of a few runs, taken in turns. Beside them is `find` with `stat`, which gathers the same facts
in C and compares them with nothing.
"""

import argparse
import compileall
import json
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

import numpy as np

import leadline
from leadline import parsers
from leadline.core.records import Chunk, Scope
from leadline.index.base import Entry, Finished
from leadline.index.sqlite import SQLiteStore
from leadline.ingest import chunking
from leadline.ingest.stage import batched, fingerprint
from leadline.ingest.visit import SyncRecord, file_digest
from leadline.ingest.walk import status_of

LEADLINE = shutil.which("leadline", path=Path(sys.executable).parent)
RUNS = 3
PER_FOLDER = 100


def write(path, text):
    """A file from an hour ago. One from the last two seconds would be hashed, since its times cannot be trusted."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    os.utime(path, (time.time() - 3600,) * 2)


def fill(home, files, texts):
    write(files[0], next(texts))
    with leadline.Leadline(home) as client:
        client.add(files[0])
    with closing(SQLiteStore(home / "library.db")) as store:
        [(model, _)], [hit] = store.documents("default"), store.chunks(str(files[0]), Scope(("default",)))
        width, noise = len(store.vectors([hit.id], Scope(("default",)))[hit.id]), np.random.default_rng(0)
        record = SyncRecord.of(store.sources("default")[str(files[0])])
        for batch in batched(files[1:], lambda _: 1, 2000):
            entries = []
            for file, text in zip(batch, texts, strict=False):
                write(file, text)
                document = model.replace(id=str(file), source=str(file), title=file.stem, text=text)
                chunks, vector = [Chunk(text=text, start=0, end=len(text))], noise.normal(size=width)
                entries.append(Entry(document, chunks, vector[None] / np.linalg.norm(vector), fingerprint(document)))
            store.write("default", entries)
            own = {file: record.replace(status=status_of(file.stat()), digest=file_digest(file)) for file in batch}
            store.finish_sources("default", {str(file): Finished(own[file].to_json()) for file in batch})


def timed(work):
    """Seconds on the clock, and of CPU in this process and its children."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - start, sum(os.times()[:4]) - used


def run(folder, texts, count):
    # Other versions would have every file read again.
    docs, home = folder / "docs", folder / f"home-{parsers.VERSION}-{chunking.VERSION}"
    files = [docs / f"shelf{n // PER_FOLDER**2}" / f"box{n // PER_FOLDER}" / f"note{n}.md" for n in range(count)]
    if not home.exists():
        fill(home, files, texts)
    compileall.compile_dir(Path(leadline.__file__).parent, quiet=1)  # as pip does
    client = leadline.Leadline(home)

    def find(*action):
        subprocess.run(["find", docs, "-type", "f", *action], check=True, stdout=subprocess.DEVNULL)

    def add(unchanged):
        done = subprocess.run([LEADLINE, "add", docs, "--home", home, "--json"], check=True, stdout=subprocess.PIPE)
        assert json.loads(done.stdout)["unchanged"] == unchanged, done.stdout

    def edit():
        """Another file each time, since one that was just stored is cheaper to erase."""
        write(random.choice(files), f"Edited at {time.time()}.")
        add(count - 1)

    works = {
        "`find -exec stat {} +`": lambda: find("-exec", "stat", "-c", "%n %s %.Y %.Z", "{}", "+"),
        "`find -printf`, which calls `stat` itself": lambda: find("-printf", r"%p %s %T@ %C@\n"),
        "`leadline add`, nothing changed": lambda: add(count),
        "`client.add` in a running program, nothing changed": lambda: client.add(docs),
        "`leadline add`, one file edited": edit,
    }
    with client:
        assert client.add(docs).unchanged == count
        runs = [{label: timed(work) for label, work in works.items()} for _ in range(RUNS)]
    print(f"{count:,} files; {os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Command | Seconds | CPU seconds |\n|---|---|---|")
    for label in works:
        wall, cpu = map(statistics.median, zip(*(each[label] for each in runs), strict=True))
        print(f"| {label} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a set in BEIR's layout")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="keep the files and their index in this folder, for the next run")
    arguments = parser.parse_args()
    records = map(json.loads, (arguments.folder / "corpus.jsonl").read_bytes().splitlines())
    with tempfile.TemporaryDirectory() as scratch:
        run(
            (arguments.keep or Path(scratch)).resolve(),
            cycle(each["text"][:100].strip() for each in records),
            arguments.files,
        )
