"""The CPU time that reading a folder's files takes, once the parsers are loaded.

python benchmarks/reading.py FOLDER [--without '*scan*']
"""

import argparse
import time
from collections import Counter
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from leadline import Leadline, LeadlineError

RUNS = 3


def seconds(client: Leadline, file: Path) -> float:
    began = time.process_time()
    with suppress(LeadlineError):
        client.read(file)
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without", default="", help="A glob of the files to leave out, such as scans.")
    arguments = parser.parse_args()
    files = [file for file in sorted(arguments.folder.iterdir()) if not fnmatch(file.name, arguments.without)]
    times: Counter[str] = Counter()
    with TemporaryDirectory() as home, Leadline(home) as client:
        for file in files:
            times[file.suffix.lower()] += min(seconds(client, file) for _ in range(RUNS))
    for suffix, spent in [*times.most_common(), (f"all {len(files)}", times.total())]:
        print(f"{suffix:8} {spent:6.3f} s")


if __name__ == "__main__":
    main()
