"""Awkward inputs, for the tests and for benchmarks/stress.py."""

import json
import random
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from leadline.core.records import Scope
from tests.parsers.samples import column, pdf

CARGOES = ("timber", "salt", "wool", "slate", "herring", "barley", "copper", "glass")
CHINESE_CARGOES = ("木材", "食盐", "羊毛", "石板", "鲱鱼", "大麦", "铜矿", "玻璃")


def sentence(n):
    return f"Crane {n} lifted {n * 7 % 90 + 2} tonnes of {CARGOES[n % 8]} onto the quay."


def _write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def small_files(folder, count):
    for n in range(count):
        _write(folder / f"quay{n % 50}" / f"note{n}.md", sentence(n))


def long_line(folder, size):
    _write(folder / "line.txt", " ".join(map(sentence, range(size // 45 + 1)))[:size])


def long_chinese_line(folder, size):
    clauses = (f"{n}号吊车把{CHINESE_CARGOES[n % 8]}吊上码头" for n in range(size // 11 + 1))
    _write(folder / "line.txt", "".join(clauses)[:size])


def long_word(folder, size):
    _write(folder / "line.txt", random.Random(0).randbytes(size // 2).hex())


def long_pdf(folder, pages):
    contents = (column(50, 60, [sentence(n * 40 + line) for line in range(40)]) for n in range(pages))
    _write(folder / "long.pdf", pdf(*contents))


GROWING = {
    "One line of {} characters, English": (long_line, 1_000_000),
    "One line of {} characters, Chinese without stops": (long_chinese_line, 300_000),
    "One word of {} characters": (long_word, 1_000_000),
    "A PDF of {} pages": (long_pdf, 100),
    "{} small files": (small_files, 1000),
}
"""Each with the smaller of the two sizes at which it is measured."""


def contents(store):
    """All that a store holds of each document, in a form that compares."""
    held = {}
    for collection in store.collections():
        scope = Scope((collection.name,))
        for document, fingerprint in store.documents(collection.name):
            hits = store.chunks(document.source, scope, document.id)
            vectors = {hit: vector.tobytes() for hit, vector in store.vectors([hit.id for hit in hits], scope).items()}
            held[collection.name, document.source, document.id] = document, fingerprint, hits, vectors
    return held


def _huge(file, start):
    """Five gigabytes that take no room on the disk."""
    with _write(file, start).open("r+b") as opened:
        opened.truncate(5 * 10**9)
    return file


def _bomb(file, megabytes):
    package = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with package, package.open("word/document.xml", "w") as part:
        for _ in range(megabytes):
            part.write(bytes(2**20))
    return file


class _Endless(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        with suppress(OSError):
            for _ in range(5000):
                self.wfile.write(b"tide " * 200_000)

    def log_message(self, *_):
        pass


@contextmanager
def past_the_limits(folder):
    """For each case: the limit, what the input is, a command's arguments and its environment."""

    def flow(name, nodes=2, rule=""):
        names = [f"n{n}" for n in range(nodes)]
        spec = {
            "nodes": [{"name": each, "processor": "keyword"} for each in names],
            "edges": [{"source": "n0", "target": "n1", "condition": rule}],
        }
        return ["flow", "check", _write(folder / name, json.dumps(spec))]

    deep = "[" * 400_000 + "]" * 400_000
    long_pdf(folder, 2000)
    cases = [
        ("file_mb", "A text file of 5 GB", ["add", _huge(folder / "huge.txt", "The tide turns. " * 1000)]),
        ("unpacked_mb", "A DOCX that unpacks to 1.1 GB", ["add", _bomb(folder / "bomb.docx", 1100)]),
        ("json_depth", "A JSON file 400,000 deep", ["add", _write(folder / "deep.json", deep)]),
        ("json_depth", "A JSON flow 400,000 deep", ["flow", "check", folder / "deep.json"]),
        ("json_depth", "A YAML flow 400,000 deep", ["flow", "check", _write(folder / "deep.yaml", deep)]),
        ("question_chars", "A question of 100,000 characters", ["ask", "Why? " * 20_000]),
        ("flow_mb", "A flow of 5 GB", ["flow", "check", _huge(folder / "huge.json", "{")]),
        ("flow_nodes", "A flow of 20,000 nodes", flow("wide.json", nodes=20_000)),
        ("rule_chars", "A rule of 900,000 characters", flow("long.json", rule="1 + " * 225_000 + "1 > 0")),
        ("rule_depth", "A rule 660 deep", flow("nested.json", rule="!(" * 660 + "true" + ")" * 660)),
    ]
    hurried = {"LEADLINE_LIMITS_READ_SECONDS": "0.05"}
    with HTTPServer(("127.0.0.1", 0), _Endless) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield [
            ("limits.file_mb", "A download of 5 GB", ["add", f"http://127.0.0.1:{server.server_port}/"], {}),
            *((f"limits.{limit}", what, arguments, {}) for limit, what, arguments in cases),
            ("limits.read_seconds", "A PDF of 2,000 pages, given 0.05 s", ["add", folder / "long.pdf"], hurried),
        ]
        server.shutdown()
