"""`hybrid` search over HTTP under load while an `add` runs, beside the library called in a loop.

    python benchmarks/server.py INDEXES_FOLDER/search-10000

That folder is the library of 10,000 chunks that `search.py` builds; it is copied, not changed. A second process adds
documents to the searched collection throughout. The loop runs for half the time before the load and half after, since
the library grows and a machine's speed drifts. The load comes from this process, so it takes its share of the same
cores. It needs Linux, for the figures in /proc.
"""

import argparse
import asyncio
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from itertools import cycle
from pathlib import Path

import httpx

from leadline import Leadline

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
LEADLINE = Path(sys.executable).with_name("leadline")
TO_ADD = 20_000
WARM_UP_SECONDS = 3


def megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([LEADLINE, *arguments], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def chunks(home):
    with Leadline(home) as client:
        return client.collections()[0].chunks


@contextmanager
def adding(home, texts):
    """Waits until the first new documents are in."""
    before, folder = chunks(home), home.parent / "new"
    folder.mkdir()
    for start in range(0, TO_ADD, 50):
        records = (json.dumps({"id": n, "text": texts[n % len(texts)]}) for n in range(start, start + 50))
        (folder / f"{start}.jsonl").write_text("\n".join(records))
    with running("add", folder, "--home", home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as add:
        while chunks(home) == before and add.poll() is None:
            time.sleep(0.5)
        yield
        assert add.poll() is None, "The add ended before the load did."


class Tally:
    def __init__(self, pid, seconds):
        self.pid, self.seconds, self.began, self.cpu = pid, seconds, time.perf_counter(), cpu_seconds(pid)
        self.times, self.statuses, self.memory = [], Counter(), []

    def going(self):
        elapsed = time.perf_counter() - self.began
        if elapsed >= self.seconds * (len(self.memory) + 1) / 4 and len(self.memory) < 4:
            self.memory.append(megabytes(self.pid))
        return elapsed < self.seconds

    def note(self, began, status):
        self.times.append(1000 * (time.perf_counter() - began))
        self.statuses[status] += 1

    def row(self):
        count, cuts = len(self.times), statistics.quantiles(self.times, n=100)
        rate, cost = count / (time.perf_counter() - self.began), 1000 * (cpu_seconds(self.pid) - self.cpu) / count
        memory = ", ".join(f"{size:.0f}" for size in self.memory)
        failed = count - self.statuses[200]
        return f"{rate:.0f} | {cuts[49]:.0f} | {cuts[98]:.0f} | {cost:.1f} | {failed} of {count:,} | {memory}"


def in_a_loop(client, queries, duration):
    for seconds in WARM_UP_SECONDS, duration:
        tally = Tally(os.getpid(), seconds)
        while tally.going():
            began = time.perf_counter()
            tally.note(began, 0 if client.search(next(queries)).degraded else 200)
    return tally.row()


def over_http(home, queries, arguments):
    async def user(tally):
        """Bare HTTP/1.1, since a full client would take more of the cores than the server's own framework."""
        reader, writer = await asyncio.open_connection(url.host, url.port)
        while tally.going():
            began, body = time.perf_counter(), json.dumps({"query": next(queries)}).encode()
            head = "POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            reply = await reader.readuntil(b"\r\n\r\n")
            found = await reader.readexactly(int(reply.split(b"content-length: ")[1].split()[0]))
            tally.note(began, int(reply.split()[1]) if b'"degraded":false' in found else 0)
        writer.close()

    async def load(tally):
        await asyncio.gather(*(user(tally) for _ in range(arguments.clients)))
        return tally.row()

    with running("serve", "--port", "0", "--home", home, stderr=subprocess.PIPE, text=True) as server:
        url = httpx.URL(server.stderr.readline().split()[3])
        while not httpx.get(url.join("/readyz"), timeout=60, trust_env=False).is_success:
            time.sleep(0.2)
        asyncio.run(load(Tally(server.pid, WARM_UP_SECONDS)))
        return asyncio.run(load(Tally(server.pid, arguments.seconds)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="for each caller")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--no-add", action="store_true", help="measure with nothing else running")
    arguments = parser.parse_args()
    queries = [text for text, _ in json.loads((arguments.library / "queries.json").read_bytes())]
    texts = json.loads((arguments.library / "texts.json").read_bytes())
    print("| Caller | Searches a second | Median ms | p99 ms | CPU ms a search | Failed | MB at each quarter | Added |")
    print("|---|---|---|---|---|---|---|---|")
    queries, half = cycle(queries), arguments.seconds / 2
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch) / "home").mkdir()
        shutil.copy(arguments.library / "library.db", home)
        with Leadline(home) as client, nullcontext() if arguments.no_add else adding(home, texts):
            client.search(next(queries))
            for name, measure in (
                ("The library in a loop, before", lambda: in_a_loop(client, queries, half)),
                (f"HTTP, {arguments.clients} clients", lambda: over_http(home, queries, arguments)),
                ("The library in a loop, after", lambda: in_a_loop(client, queries, half)),
            ):
                before = chunks(home)
                print(f"| {name} | {measure()} | {chunks(home) - before:,} |", flush=True)


if __name__ == "__main__":
    main()
