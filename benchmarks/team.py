"""One server for a team: what a second worker gains, many users at once, and one user who takes all that they can.

    python benchmarks/team.py DATA_FOLDER/scifact/corpus.jsonl workers|crowd|neighbour

Each line of the file has a `title` and a `text`. The first few hundred make the library, and their titles the queries.
Every request has a user's key and goes into the audit log. The load comes from this process, on the same cores. It
needs psutil.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

from leadline import Leadline
from leadline.state.opening import State

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
LEADLINE = Path(sys.executable).with_name("leadline")
DOCUMENTS = 300
USERS = 50
THINKING_SECONDS = 10
MIX = {"search": 80, "read": 15.5, "upload": 3, "ask": 1.5}
REQUESTS_A_CONNECTION = 50
"""A connection stays with the worker that accepted it, so clients that kept theirs could all be on one."""


class Team:
    def __init__(self, home, file):
        with file.open(encoding="utf-8") as lines:
            self.home, self.rows = home, [json.loads(line) for line in islice(lines, 10 * DOCUMENTS)]
        shared = [{"id": n, "title": row["title"], "text": row["text"]} for n, row in enumerate(self.rows[:DOCUMENTS])]
        self.queries = [row["title"] for row in shared]
        with Leadline(home) as client, closing(State(client.settings)) as state:
            client.add(shared, "shared")
            self.keys = [state.users.add(f"user{n}", read=["shared"], write=[f"group{n % 5}"]) for n in range(USERS)]

    @contextmanager
    def served(self, workers):
        command = [LEADLINE, "serve", "--port", "0", "--home", self.home, "--workers", str(workers)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                self.url, self.server = httpx.URL(server.stderr.readline().split()[3]), psutil.Process(server.pid)
                while not all(self.is_ready() for _ in range(20)):  # Any worker may be the one to answer.
                    time.sleep(0.5)
                yield
            finally:
                server.terminate()
                sys.stderr.write(server.communicate()[1])

    def is_ready(self):
        return httpx.get(self.url.join("/readyz"), timeout=300, trust_env=False).is_success

    def processes(self):
        """The server and its workers, without the passing ones that read an upload."""
        return [self.server, *self.server.children()]

    def cpu_seconds(self):
        return sum(sum(each.cpu_times()[:4]) for each in self.processes())

    def client(self, user):
        headers = {"Authorization": f"Bearer {self.keys[user]}"}
        return httpx.AsyncClient(base_url=self.url, headers=headers, timeout=600, trust_env=False)


def outcome_of(reply):
    if not reply.is_success:
        return "busy" if reply.status_code == 429 else "failed"
    return "failed" if reply.json().get("failed") else "warned" if reply.json().get("warnings") else "ok"


class Tally:
    def __init__(self):
        self.times, self.outcomes = defaultdict(list), defaultdict(Counter)

    async def note(self, kind, request):
        began = time.perf_counter()
        try:
            reply = await request
            outcome = outcome_of(reply)
            cause = reply.text[:300]
        except httpx.HTTPError as error:
            outcome, cause = "failed", repr(error)
        self.outcomes[kind][outcome] += 1
        if outcome in ("ok", "warned"):
            self.times[kind].append(1000 * (time.perf_counter() - began))
        elif outcome == "failed":
            print(kind, cause, file=sys.stderr)
        return outcome

    def show(self):
        print("| Request | Answered | With a warning | Busy | Failed | Median ms | Slowest ms |")
        print("|---" * 7 + "|")
        for kind, counts in sorted(self.outcomes.items()):
            times = self.times[kind]
            figures = [len(times), counts["warned"], counts["busy"], counts["failed"]]
            figures += statistics.median(times or [0]), max(times, default=0)
            print(f"| {kind} | {' | '.join(f'{each:,.0f}' for each in figures)} |")


def workers(team, seconds):
    async def search(key, queries, until, statuses):
        """Bare HTTP/1.1, since a full client would take a good part of a core."""
        head = f"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        while time.monotonic() < until:
            reader, writer = await asyncio.open_connection(team.url.host, team.url.port)
            for query in islice(queries, REQUESTS_A_CONNECTION):
                body = json.dumps({"query": query, "flow": "keyword"}).encode()
                writer.write(
                    f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
                )
                reply = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(reply.split(b"content-length: ")[1].split()[0]))
                if time.monotonic() >= until:
                    break
                statuses[int(reply.split()[1])] += 1
            writer.close()

    async def load(seconds):
        statuses, until, queries = Counter(), time.monotonic() + seconds, cycle(team.queries)
        await asyncio.gather(*(search(key, queries, until, statuses) for key in team.keys[:24]))
        return statuses

    print("| Workers | Keyword searches a second | Gain | CPU ms a search | Failed |\n|---|---|---|---|---|")
    rates = []
    for count in 1, 2:
        with team.served(count):
            asyncio.run(load(3))
            before, statuses = team.cpu_seconds(), asyncio.run(load(seconds))
            cost = 1000 * (team.cpu_seconds() - before) / statuses.total()
        rates.append(statuses[200] / seconds)
        failed = statuses.total() - statuses[200]
        print(f"| {count} | {rates[-1]:.0f} | {rates[-1] / rates[0]:.2f} | {cost:.1f} | {failed} |", flush=True)


def request(team, http, user, kind, chance):
    query = chance.choice(team.queries)
    if kind == "upload":
        files = {"file": (f"{chance.getrandbits(40)}.txt", chance.choice(team.rows)["text"].encode())}
        return http.post("/v1/uploads", files=files, data={"collection": f"group{user % 5}"})
    if kind == "read":
        return http.get("/v1/text", params={"document": chance.randrange(len(team.queries)), "collection": "shared"})
    return http.post(f"/v1/{kind}", json={"question" if kind == "ask" else "query": query})


def crowd(team, seconds):
    async def user(number):
        chance = random.Random(number)
        async with team.client(number) as http:
            while (pause := chance.expovariate(1 / THINKING_SECONDS)) < until - time.monotonic():
                await asyncio.sleep(pause)
                [kind] = chance.choices(list(MIX), list(MIX.values()))
                await tally.note(kind, request(team, http, number, kind, chance))

    async def memory():
        sizes = []
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            sizes.append(f"{sum(each.memory_info().rss for each in team.processes()) / 2**20:,.0f}")
        return sizes

    async def everyone():
        return (await asyncio.gather(memory(), *map(user, range(USERS))))[0]

    with team.served(2):
        tally, before, until = Tally(), team.cpu_seconds(), time.monotonic() + seconds
        sizes = asyncio.run(everyone())
        tally.show()
        print(f"\nMB at each tenth: {'; '.join(sizes)}. Cores used: {(team.cpu_seconds() - before) / seconds:.2f}.")


def neighbour(team, seconds):
    async def search(kind):
        until = time.monotonic() + seconds
        async with team.client(0) as http:
            while time.monotonic() < until:
                await tally.note(kind, request(team, http, 0, "search", chance))
                await asyncio.sleep(0.2)

    async def flood(http):
        while True:
            if await tally.note("the neighbour's questions", request(team, http, 1, "ask", chance)) == "busy":
                await asyncio.sleep(1)

    async def both():
        async with team.client(1) as http:
            await request(team, http, 1, "ask", chance)  # It loads the models.
            await search("search, alone")
            large = {"file": ("large.jsonl", "\n".join(map(json.dumps, team.rows)).encode())}
            jobs = [asyncio.create_task(http.post("/v1/uploads", files=large, data={"collection": "group1"}))]
            await asyncio.sleep(1)
            jobs += [asyncio.create_task(flood(http)) for _ in range(80)]
            await search("search, beside the neighbour")
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)

    with team.served(1):
        tally, chance = Tally(), random.Random(0)
        asyncio.run(both())
        tally.show()


def main():
    scenes = {"workers": (workers, 20), "crowd": (crowd, 600), "neighbour": (neighbour, 20)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("scenes", nargs="+", choices=scenes)
    parser.add_argument("--seconds", type=float, help="for each measurement")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        team = Team(Path(home), arguments.file)
        for measure, seconds in map(scenes.get, arguments.scenes):
            print(f"\nLoad average beforehand: {psutil.getloadavg()[0]:.1f}\n")
            measure(team, arguments.seconds or seconds)


if __name__ == "__main__":
    main()
