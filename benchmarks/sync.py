"""How long `leadline add` takes on a folder in which nothing, or next to nothing, has changed.

    python benchmarks/sync.py [--files 5000] [--keep FOLDER]

Each figure is the median of whole commands, start-up included. Beside them is `git status` on the same folder: it
answers the same question from the same facts, in C, and so marks the floor.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LEADLINE = shutil.which("leadline", path=Path(sys.executable).parent)
RUNS = 3


def measure(label, command, before=lambda run: None, expect=None):
    walls, cpus = [], []
    for run in range(RUNS):
        before(run)
        start, used = time.perf_counter(), os.times()
        output = subprocess.run(command, check=True, capture_output=True).stdout
        walls.append(time.perf_counter() - start)
        cpus.append(sum(os.times()[2:4]) - sum(used[2:4]))
        if expect and not expect.items() <= json.loads(output).items():
            sys.exit(f"{label}: expected {expect}, and got {output}")
    print(f"| {label} | {statistics.median(walls):.2f} | {statistics.median(cpus):.2f} |", flush=True)


def write(path, text):
    """A file from an hour ago. One from the last two seconds would be hashed, since its times cannot be trusted."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    os.utime(path, (time.time() - 3600,) * 2)


def run(folder, count):
    docs = folder / "docs"
    files = [docs / f"quay{n % 50}" / f"note{n}.md" for n in range(count)]
    for n, file in enumerate(files):
        if not file.exists():
            write(file, f"Crane {n} lifted its load.")
    add = [LEADLINE, "add", docs, "--home", folder / "home", "--json"]
    subprocess.run(add, check=True, stdout=subprocess.DEVNULL)

    def touch_all(_):
        for file in files:
            write(file, file.read_text(encoding="utf-8"))

    print(f"{count:,} files; {os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Command | Seconds | CPU seconds |\n|---|---|---|")
    measure("`add`, nothing changed", add, expect={"unchanged": count})
    measure("`add`, every file saved again unchanged", add, touch_all, {"unchanged": count})
    measure("`add`, one file edited", add, lambda _: write(files[0], f"Edited at {time.time()}."), {"updated": 1})
    if shutil.which("git"):
        git = ["git", f"--git-dir={folder / 'git'}", f"--work-tree={docs}"]
        for step in (["init", "--quiet"], ["add", "--all"]):
            subprocess.run([*git, *step], check=True, capture_output=True)
        measure("`git status`, nothing changed", [*git, "status", "--porcelain"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--keep", type=Path, help="keep the files and their index in this folder, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run((arguments.keep or Path(scratch)).resolve(), arguments.files)
