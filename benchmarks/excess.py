"""A site that gives too much and clients that ask too much, for stress.py. All is on loopback."""

import json
import select
import socket
import threading
import time
import zlib
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, repeat
from urllib.parse import parse_qs

MEGABYTE = b"tide " * 200_000
FORM = "multipart/form-data; boundary=b"
FILE = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'


class Site(ThreadingHTTPServer):
    """Also a SearXNG, whose query is the path of its results, and a language model that never answers."""

    def __init__(self, robots):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.url, self.robots = f"http://127.0.0.1:{self.server_port}", robots
        self.asked, self.lock, self.closing = Counter(), threading.Lock(), threading.Event()
        self.at_once = self.most_at_once = 0


@contextmanager
def site(robots=""):
    with Site(robots) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield running
        finally:
            running.closing.set()
            running.shutdown()


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        site, (_, kind, *rest) = self.server, self.path.split("/")
        with site.lock:
            site.asked[kind] += 1
            site.at_once += 1
            site.most_at_once = max(site.most_at_once, site.at_once)
        time.sleep(0.02)  # so that requests overlap if they may
        with site.lock:
            site.at_once -= 1
        match kind:
            case "robots.txt":
                self.send(repeat(MEGABYTE, 5000) if site.robots is None else [site.robots.encode()])
            case "page":
                n = int(rest[0])
                links = "".join(f'<a href="/page/{n * 50 + m}">Quay {m}</a> ' for m in range(1, 51))
                self.send([f"<html><p>Crane {n} lifted timber onto the quay.</p>{links}".encode()], "text/html")
            case "endless":
                self.send(repeat(MEGABYTE, 5000))
            case "gzip":
                packer = zlib.compressobj(wbits=31)
                first, later = (packer.compress(bytes(10**7)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
                self.send([first + later * 499], **{"Content-Encoding": "gzip"})
            case "slow":
                self.send(iter(lambda: b"" if site.closing.wait(1) else b"t", b""))
            case "loop":
                self.send([], status=302, Location=f"/loop/{site.asked[kind]}")
            case "busy":
                self.send([], status=503)
            case _:
                self.send([], status=404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/search" and (path := parse_qs(body.decode())["q"][0]) != "silent":
            results = ({"url": f"{self.server.url}/{path}/{n}", "content": "The tide turns."} for n in range(1000))
            self.send([json.dumps({"results": list(results)}).encode()], "application/json")
        else:
            self.server.closing.wait()

    def send(self, parts, kind="text/plain", status=200, **headers):
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for part in parts:
                self.wfile.write(part)

    def log_message(self, *_):
        pass


def begin(port, path, length, kind="application/json"):
    """A connection that has sent the head of a POST. With no length, its body is to come in chunks."""
    size = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    connection = socket.create_connection(("127.0.0.1", port), timeout=120)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\n{size}\r\n\r\n".encode())
    return connection


def reply(connection):
    response = HTTPResponse(connection)
    response.begin()
    return f"{response.status} {response.read().decode()}"


def post(port, path, parts, length=None, kind="application/json"):
    """The reply's status and text. Like curl, it stops sending once the server has answered."""
    with begin(port, path, length, kind) as connection:
        for part in parts if length else (b"%x\r\n%s\r\n" % (len(part), part) for part in chain(parts, [b""])):
            if select.select([connection], [], [], 0)[0]:
                break
            connection.sendall(part)
        return reply(connection)


def search(port, **body):
    return post(port, "/v1/search", [json.dumps({"query": "ferry", **body}).encode()])


def flood(path, length=None, kind="application/json"):
    return lambda port: post(port, path, chain([FILE], repeat(MEGABYTE, 5000)), length, kind)


def crowd(port):
    """Each request holds its place, since its body never comes."""
    with ExitStack() as stack:
        held = [stack.enter_context(begin(port, "/v1/search", 100)) for _ in range(500)]
        refused = [reply(connection) for connection in held[64:]]
        waiting = not select.select(held[:64], [], [], 0)[0]
        return refused[0] if waiting and len(set(refused)) == 1 else "The wrong number was let in."


def stall(port):
    with begin(port, "/v1/search", 100) as connection:
        return reply(connection)


def idle(port):
    with socket.create_connection(("127.0.0.1", port), timeout=90) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        reply(connection)
        with suppress(TimeoutError):
            connection.recv(1)
            return "closed"
        return "still open"


def chained(*processors, rule=""):
    """A flow of `keyword` and then these."""
    nodes = [{"name": f"n{n}", "processor": each} for n, each in enumerate(("keyword", *processors))]
    edges = [{"source": f"n{n}", "target": f"n{n + 1}", "condition": rule} for n in range(len(processors))]
    return {"nodes": nodes, "edges": edges}


def searching(**body):
    return lambda port: search(port, **body)


# The limit, the input, how to send it to a port, the reply's status, and words that the reply must hold.
REQUESTS = [
    ("`server.body_mb`", "A body of 5 GB", flood("/v1/search", 5 * 10**9), 413, "server.body_mb"),
    ("`server.body_mb`", "The same in chunks, with no length", flood("/v1/search"), 413, "server.body_mb"),
    ("`limits.file_mb`", "An upload of 5 GB", flood("/v1/uploads", 5 * 10**9, FORM), 413, "limits.file_mb"),
    ("`limits.file_mb`", "The same in chunks, with no length", flood("/v1/uploads", None, FORM), 413, "limits.file_mb"),
    (
        "1,000 files",
        "An upload of 100,000 files",
        lambda port: post(port, "/v1/uploads", repeat((FILE + b"tide\r\n") * 1000, 100), None, FORM),
        400,
        "1000",
    ),
    ("60 silent seconds", "A body that never comes", stall, 408, "60 seconds"),
    ("`server.concurrency`", "500 searches at once", crowd, 429, "server.concurrency"),
    (
        "`limits.json_depth`",
        "A body 1,000,000 deep",
        lambda port: post(port, "/v1/search", [b"[" * 10**6 + b"]" * 10**6]),
        422,
        "limits.json_depth",
    ),
    ("`limits.question_chars`", "A query of 2,000,000 characters", searching(query="Why? " * 400_000), 422, "_chars"),
    ("1,000 hits", "A `k` of 1,000,000,000", searching(k=10**9), 422, "1000"),
    (
        "50,000 characters",
        "A dynamic flow of 1,000 nodes, with a rule of 800 characters on each edge",
        searching(flow=chained(*["limit"] * 999, rule="len(Hits) > 0 && " * 47 + "true")),
        422,
        "50,000 characters",
    ),
    (
        "32 nodes",
        "One of 50 such nodes, which must be loaded first",
        searching(flow=chained(*["limit"] * 49, rule="len(Hits) > 0 && " * 47 + "true")),
        422,
        "32 nodes",
    ),
    ("28,000 hits", "1,000 hits through 31 nodes", searching(flow=chained(*["limit"] * 30), k=1000), 422, "28,000"),
    ("200 to rank", "A dynamic flow that ranks 30 times", searching(flow=chained(*["rank"] * 30)), 422, "200 passages"),
    ("60 seconds", "A dynamic flow whose model is silent", searching(flow=chained("llm_rank")), 200, '"timeout"'),
]
