"""Leadline under stress, on Linux.

    python benchmarks/stress.py kills [--seed 0]                kill -9 in `add` and in `ask`, and check what is left
    python benchmarks/stress.py uploads [--seed 0]              the same in an upload to `leadline serve`
    python benchmarks/stress.py limits                          input past each limit, under a cap on memory and time
    python benchmarks/stress.py web                             the same for a site, a search engine and a model
    python benchmarks/stress.py server                          the same for requests to `leadline serve`
    python benchmarks/stress.py sizes [--embedder MODEL]        awkward inputs at one and at ten times the size

Time is CPU time, and memory is the peak of the largest process, so a busy machine does not change the figures.
"""

import argparse
import ctypes
import json
import math
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import excess
import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

from leadline import Leadline
from leadline.core.events import ignore
from leadline.core.settings import Settings
from leadline.index.sqlite import SQLiteStore
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.models.checkpoint import download
from leadline.research.runs.archive import Archive
from leadline.state.opening import State
from tests import awkward

LEADLINE = shutil.which("leadline", path=Path(sys.executable).parent)
EXAMPLES = Path(__file__).parents[1] / "examples"
QUESTION = "Who founded the company that built the Marigold?"
CAP = ["prlimit", f"--data={2**30}", "--cpu=20"]
PR_SET_CHILD_SUBREAPER = 36
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import json, resource, subprocess, sys
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([done.returncode, done.stdout + done.stderr, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]))
"""


class Outcome(NamedTuple):
    code: int
    said: str
    seconds: float
    megabytes: float


def measure(*arguments, under=(), **environment):
    command = [sys.executable, "-c", MEASURE, *under, LEADLINE, *arguments]
    return Outcome(*json.loads(subprocess.check_output(command, env=os.environ | environment)))


def require(holds, fault):
    if not holds:
        sys.exit(f"FAILED: {fault}")


def kill_after(seconds, arguments, begun=lambda: True):
    """Run a command until it has used this much CPU time since it has `begun`. Returns its exit code and that time."""
    start = used = None
    with psutil.Popen([LEADLINE, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            used = sum(process.cpu_times()[:4])
            if start is None and begun():
                start = used
            if start is not None and used - start >= seconds:
                process.kill()
            time.sleep(0.005)
    require(process.returncode in (0, -9), f"{arguments} ended with {process.returncode}")
    _, orphans = psutil.wait_procs(psutil.Process().children(recursive=True), timeout=30)
    require(not orphans, f"{orphans} outlived {arguments}")
    return process.returncode, used - (start or 0)


def changes(home):
    """A number that grows with each write of documents."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{home}/library.db?mode=ro", uri=True)) as db:
        return db.execute("SELECT total(generation) FROM collections").fetchone()[0]
    return 0


def checked(home):
    """What a library holds, once it has passed the integrity check."""
    with closing(SQLiteStore(home / "library.db")) as store:
        require(not store.faults(), store.faults())
        return awkward.contents(store)


class Kills:
    """Each command runs on a new copy of one home folder, which is checked after the kill."""

    def __init__(self, folder, seed):
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # An orphan then becomes a child of this process.
        self.noise, self.tally = random.Random(seed), Counter()
        self.docs, self.home, self.base = folder / "docs", folder / "home", folder / "base"
        shutil.copytree(EXAMPLES / "harbour", self.docs)
        shutil.copy(EXAMPLES / "suppliers" / "contracts.pdf", self.docs)
        awkward.small_files(self.docs / "notes", 120)
        self.base.mkdir()
        self.imports = measure("collections", "--home", folder / "empty").seconds * 0.8

    def restore(self):
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(self.base, self.home)

    def repeat(self, times, arguments, earliest=0.0, begun=lambda: True):
        """Yields after each kill. There is one in each equal part of the command's time."""
        arguments = [*arguments, "--home", self.home]
        self.restore()
        _, whole = kill_after(math.inf, arguments, begun)
        for n in range(times):
            moment = earliest + (whole - earliest) * (n + self.noise.random()) / times
            while True:
                self.restore()
                if kill_after(moment, arguments, begun)[0]:
                    break
                moment *= 0.9  # It ended first.
            yield

    def add(self, label, times):
        """Most of a small add goes in loading, so four kills in five wait for its first write."""
        self.restore()
        before, unwritten = checked(self.home), changes(self.home)
        with Leadline(self.home) as client:
            client.add(self.docs)
        after, command = checked(self.home), ["add", self.docs]
        anywhere = self.repeat(times // 5, command, self.imports)
        writing = self.repeat(times - times // 5, command, begun=lambda: changes(self.home) > unwritten)
        for _ in chain(anywhere, writing) if times else ():
            left = checked(self.home)
            require(before.keys() & after.keys() <= left.keys(), f"{label}: a document was lost")
            require(all(each in (before.get(key), after.get(key)) for key, each in left.items()), f"{label}: torn")
            with Leadline(self.home) as client:
                client.add(self.docs)
            require(checked(self.home) == after, f"{label}: the resumed index differs")
            self.tally[
                label, "before any change" if left == before else "after all" if left == after else "midway"
            ] += 1
        shutil.copytree(self.home, self.base, dirs_exist_ok=True)

    def edit(self):
        for n, file in enumerate(sorted((self.docs / "notes").rglob("*.md"))):
            if n % 4 == 0:
                file.unlink()
            elif n % 4 == 1:
                file.rename(self.docs / file.name)
            else:
                file.write_text(f"Gull {n} left the quay.", encoding="utf-8")

    def ask(self, times):
        self.restore()
        library = checked(self.home)
        with Leadline(self.home) as client:
            wanted = client.ask(QUESTION)
        for _ in self.repeat(times, ["ask", QUESTION], self.imports):
            require(
                checked(self.home) == library and not Archive(State(Settings.load(self.home))).faults(), "ask: damage"
            )
            with Leadline(self.home) as client:
                for run in (runs := client.runs()):
                    require(run.state in ("interrupted", "finished"), f"ask: the run is {run.state}")
                    client.events(run.run_id)
                    report = client.resume(run.run_id)
                    require((report.markdown, report.citations) == (wanted.markdown, wanted.citations), "ask: differs")
            self.tally["ask", runs[0].state if runs else "before the run was saved"] += 1


def kills(folder, seed, adds, asks):
    trial = Kills(folder, seed)
    trial.add("first add", adds // 2)
    trial.edit()
    trial.add("add of edits", adds - adds // 2)
    trial.ask(asks)
    print("| Command | Killed | Times |\n|---|---|---|")
    print("\n".join(f"| {label} | {when} | {count} |" for (label, when), count in trial.tally.items()))
    print("\nEvery check passed.")


@contextmanager
def upload_server(home):
    """A new server that waits for nothing at SIGTERM, and a client for it."""
    command, environment = [LEADLINE, "serve", "--home", home, "--port", "0"], {"LEADLINE_SERVER_DRAIN_SECONDS": "0"}
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                http.get("/v1/collections")
                yield process, http
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def uploaded(home):
    """Each listed document's text by its file's name, once the disk is seen to hold just those."""
    with closing(SQLiteStore(home / "library.db")) as store:
        require(not store.faults(), store.faults())
        listed = {each.source: each.text for each, _ in store.documents("default")}
    files = {str(file): file.read_text("utf-8") for file in (home / "uploads").rglob("*") if file.is_file()}
    require(listed == files, f"The list and the disk differ: {sorted(listed.items() ^ files.items())}")
    return {Path(source).name: text for source, text in listed.items()}


def uploads(home, seed, times):
    """Six files are uploaded, and then 80, of which six replace them. Every other stop waits for the commit."""
    old, new = ({f"{n}.txt": f"Gull {n} is {what}." for n in range(size)} for what, size in (("old", 6), ("new", 80)))
    noise, tally, pool = random.Random(seed), Counter(), ThreadPoolExecutor(1)

    def send(http, files):
        http.post("/v1/uploads", files=[("file", each) for each in files.items()], data={"replace": "true"})

    def begin(http, at_commit):
        http.delete("/v1/collections/default")
        send(http, old)
        sending = pool.submit(send, http, new)
        while at_commit and not (sending.done() or any(home.glob("uploads/.*/commit.json"))):
            time.sleep(0.001)
        return sending

    def duration(http, at_commit):
        sending, began = begin(http, at_commit), time.monotonic()
        sending.result()
        return time.monotonic() - began

    with upload_server(home) as (_, http):
        seconds = [duration(http, at_commit) for at_commit in (False, True)]
    stopped = None
    for n, signal in enumerate(["kill"] * times + ["terminate"] * (times // 5) + [None]):
        if opener := stopped and noise.choice(["command line", "server"]):
            left = "a journal" if any(home.glob("uploads/.*")) else "no journal"
        if opener == "command line":
            require(measure("collections", "--home", home).code == 0, "The home does not open.")
            found = uploaded(home)
        with upload_server(home) as (process, http):
            if opener:
                found = uploaded(home) if opener == "server" else found
                require(found in (old, new), "The upload is torn.")
                tally[stopped, left, opener, "undone" if found == old else "whole"] += 1
            if stopped := signal:
                moment = noise.random() * seconds[n % 2]
                while wait([sending := begin(http, n % 2)], moment).done:
                    moment *= noise.random()  # It ended first.
                getattr(process, signal)()
                process.wait(60)
                sending.exception()
    print("| Stop | Left | Next opened by | The upload is | Times |\n|---|---|---|---|---|")
    print("\n".join(f"| {' | '.join(row)} | {count} |" for row, count in sorted(tally.items())))
    print("\nEvery check passed.")


def limits(folder):
    print("| Limit | Input | Exit code | CPU seconds | MB |\n|---|---|---|---|---|")
    with awkward.past_the_limits(folder) as cases:
        for limit, what, arguments, environment in cases:
            done = measure(*arguments, "--home", folder / "home", under=CAP, **environment)
            require(done.code > 0 and limit in done.said and "Traceback" not in done.said, (what, done))
            print(f"| `{limit}` | {what} | {done.code} | {done.seconds:.1f} | {done.megabytes:.0f} |", flush=True)


def web(folder, only):
    """`asked` is how many requests of each kind the site must get."""
    flow = folder / "web.json"
    flow.write_text(json.dumps({"nodes": [{"name": "web", "processor": "web_search"}]}), encoding="utf-8")
    crawl, engine = "add URL/page/0 --depth 9", f"search --json --flow {flow.name}"
    cases = [
        ("`web.max_pages`, `web.concurrency`", "A site without end", crawl, "", "web.max_pages", {"page": 200}),
        ("`web.timeout`", "A page that gives a byte a second", "add URL/slow", "", "web.timeout", {"slow": 1}),
        ("`web.timeout`", "A `Crawl-delay` of a day", crawl, "User-agent: *\nCrawl-delay: 86400", "web.timeout", {}),
        ("`limits.file_mb`", "5 GB in 5 MB of gzip", "add URL/gzip", "", "limits.file_mb", {}),
        ("`limits.file_mb`", "A `robots.txt` of 5 GB", crawl, None, "robots.txt", {}),
        ("10 redirects", "Redirects without end", "add URL/loop", "", "more than 10 times", {"loop": 11}),
        ("2 retries", "A page that always answers 503", "add URL/busy", "", "503", {"busy": 3}),
        ("`web.results`", "An engine that gives 1,000 results", f"{engine} page", "", "Crane", {"page": 5}),
        ("`web.result_timeout`", "Results that give a byte a second", f"{engine} slow", "", "web.result_timeout", {}),
        ("10 MB a result", "Results of 5 GB each", f"{engine} endless", "", "10 MB", {}),
        ("10 MB a result", "The same in gzip", f"{engine} gzip", "", "10 MB", {}),
        ("A connection's `timeout`", "A silent engine", f"{engine} silent", "", "connections.engine.timeout", {}),
        ("`hosted.timeout`", "A silent embedder, given 5 s", "add URL/page/0 --embedder openai:m@URL", "", "5 s", {}),
    ]
    print("| Limit | Input | Seconds | CPU seconds | MB |\n|---|---|---|---|---|")
    for limit, what, command, robots, words, asked in (case for case in cases if only in case[1]):
        with excess.site(robots) as site, tempfile.TemporaryDirectory(dir=folder) as home:
            settings = f'[connections.engine]\nkind = "searxng"\nurl = "{site.url}"\n[web]\nprivate_results = true'
            Path(home, "leadline.toml").write_text(settings, encoding="utf-8")
            arguments = [flow if word == flow.name else word.replace("URL", site.url) for word in command.split()]
            began = time.monotonic()
            done = measure(*arguments, "--home", home, under=CAP, LEADLINE_HOSTED_TIMEOUT="5")
            seconds = time.monotonic() - began
        require(done.code >= 0 and words in " ".join(done.said.split()) and "Traceback" not in done.said, (what, done))
        require(asked.items() <= site.asked.items(), (what, site.asked))
        require(command != crawl or site.most_at_once <= 4, (what, site.most_at_once))
        print(f"| {limit} | {what} | {seconds:.0f} | {done.seconds:.1f} | {done.megabytes:.0f} |", flush=True)


@contextmanager
def serving(home, limit, what):
    """A new server under the cap, once it is ready. Prints a row of what the block has cost it."""
    with excess.site() as site, (home / "log").open("w") as log:
        arguments = ["--home", home, "--port", "0", "--allow-dynamic-flows", "--llm", f"openai:m@{site.url}"]
        with psutil.Popen([*CAP, LEADLINE, "serve", *arguments], stderr=log) as process:
            try:
                while not (found := re.search(r"127.0.0.1:(\d+)", (home / "log").read_text("utf-8"))):
                    require(process.poll() is None, (home / "log").read_text("utf-8"))
                    time.sleep(0.1)
                require(excess.search(port := int(found[1])).startswith("200"), "The server does not search.")
                began, used = time.monotonic(), sum(process.cpu_times()[:2])
                yield process, port
                seconds = time.monotonic() - began
                if process.poll() is None:
                    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text("utf-8"))
                    cost = f"{sum(process.cpu_times()[:2]) - used:.2f} | {int(peak[1]) / 1024:.0f}"
                    require(excess.search(port).startswith("200"), f"{what}: the server searches no more.")
                else:
                    cost = " | "
                print(f"| {limit} | {what} | {seconds:.2f} | {cost} |", flush=True)
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def server(home, only):
    with Leadline(home) as client:
        client.add(EXAMPLES / "harbour")
    print("| Limit | Input | Seconds | CPU seconds | MB |\n|---|---|---|---|---|")
    for limit, what, send, status, words in excess.REQUESTS:
        if only in what:
            with serving(home, limit, what) as (_, port):
                said = send(port)
                require(said.startswith(str(status)) and words in said, (what, said[:2000]))
    if only in (what := "A connection left idle after a request"):
        with serving(home, "75 seconds", what) as (_, port):
            require(excess.idle(port) == "closed", what)
    if only in (what := "SIGTERM during a request whose body never comes"):
        with serving(home, "`server.drain_seconds`", what) as (process, port), excess.begin(port, "/v1/search", 100):
            excess.search(port)  # By its end the server has taken up the other request.
            process.terminate()
            process.wait(30)


def without_layers(folder):
    """The default embedder with its layers taken out. They cost the same for each chunk, and would hide all else."""
    shutil.copytree(download(ENGLISH_EMBEDDER, ignore), folder)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 0}), encoding="utf-8")
    return folder


def sizes(folder, embedder, only):
    if not embedder:
        embedder = without_layers(folder / "model")
        ranker = download(Leadline(folder).settings.ranker, ignore)
        os.environ.update(HF_ASSETS_CACHE=str(folder / "assets"), LEADLINE_RANKER=str(ranker))
    measure("ask", QUESTION, "--from", EXAMPLES / "harbour", "--home", folder / "warm", LEADLINE_EMBEDDER=str(embedder))
    print("| Input | `add`: CPU seconds | MB | `ask`: CPU seconds | MB |\n|---|---|---|---|---|")
    inputs = [("{} small file", awkward.small_files, [1])]
    inputs += [(label, make, [size, size * 10]) for label, (make, size) in awkward.GROWING.items() if only in label]
    for label, make, counts in inputs:
        for count in counts:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                make(docs := Path(scratch, "docs"), count)
                add = measure("add", docs, "--embedder", embedder, "--home", Path(scratch, "home"))
                ask = measure("ask", "Which crane lifted the most timber?", "--home", Path(scratch, "home"))
                require(add.code == ask.code == 0, (add, ask))
            figures = " | ".join(f"{each.seconds:.1f} | {each.megabytes:.0f}" for each in (add, ask))
            print(f"| {label.format(f'{count:,}')} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=["kills", "uploads", "limits", "web", "server", "sizes"])
    parser.add_argument("--adds", type=int, default=50, help="for kills: how many in `add`")
    parser.add_argument("--asks", type=int, default=50, help="for kills: how many in `ask`")
    parser.add_argument("--uploads", type=int, default=50, help="for uploads: how many kills")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--embedder", help="for sizes; unset, the default one without its layers")
    parser.add_argument("--only", default="", help="for web, server and sizes: the inputs whose names hold this")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        if given.trial == "kills":
            kills(Path(top).resolve(), given.seed, given.adds, given.asks)
        elif given.trial == "uploads":
            uploads(Path(top).resolve(), given.seed, given.uploads)
        elif given.trial == "limits":
            limits(Path(top))
        elif given.trial == "web":
            web(Path(top), given.only)
        elif given.trial == "server":
            server(Path(top), given.only)
        else:
            sizes(Path(top), given.embedder, given.only)
