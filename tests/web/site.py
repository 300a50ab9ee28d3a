"""A web site on loopback, whose pages a test sets and whose requests it can see."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Site(ThreadingHTTPServer):
    """A page is HTML, or `(status, headers, body)`, or a function of the request that gives or writes one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.answers = []

    def asked(self):
        return [path for path, _ in self.answers]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(OSError):
            page = self.server.pages.get(self.path, (404, {}, b""))
            page = page(self) if callable(page) else page
            if isinstance(page, str):
                etag = f'"{hashlib.sha256(page.encode()).hexdigest()}"'
                headers = {"ETag": etag, "Content-Type": "text/html; charset=utf-8"}
                page = (304, {}, b"") if self.headers["If-None-Match"] == etag else (200, headers, page.encode())
            if page:
                status, headers, body = page
                self.server.answers.append((self.path, status))
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def site():
    with serving() as server:
        yield server
