"""A real server on loopback, in a thread of the test's own process."""

import json
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
from click.testing import CliRunner

from leadline import AsyncLeadline
from leadline.cli.main import leadline
from leadline.ingest.progress import Progress
from leadline.server import listening
from leadline.server.access import Access
from leadline.server.app import Application

KEYWORD = {"nodes": [{"name": "words", "processor": "keyword"}]}


@contextmanager
def serving(*, key="", dynamic=False, saving=False, probe="/readyz", port=0, watched=(), **settings):
    """An HTTP client for a server on the test's home folder. Its `stop` begins the shutdown."""
    settings["server"] = {"drain_seconds": 100, **settings.get("server", {})}
    client = AsyncLeadline(**settings)
    access = Access.of("127.0.0.1", key, client.settings.server.hosts, client._state.users.any())
    server = listening.server(Application(client, access, dynamic_flows=dynamic, saving_flows=saving, watched=watched))
    with listening.bind("127.0.0.1", port) as listener:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        with httpx.Client(base_url=listening.url(listener), headers=headers, timeout=120, trust_env=False) as http:
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            http.stop = lambda: setattr(server, "should_exit", True)
            try:
                eventually(lambda: http.get(probe).is_success)
                yield http
            finally:
                http.stop()
                thread.join()


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(0.05)
    return value


@contextmanager
def held_uploads(monkeypatch, after=0):
    """Uploads but for the first few wait just before their commit, until they are stopped or `release` is set."""
    held, finish = SimpleNamespace(reached=0, release=threading.Event()), Progress.finish

    def wait(progress):
        held.reached += 1
        while held.reached > after and not held.release.wait(0.02):
            progress.advance()
        finish(progress)

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "finish", wait)
        try:
            yield held
        finally:
            held.release.set()


def events(reply):
    return (json.loads(line[6:]) for line in reply.iter_lines() if line.startswith("data: "))


def failure(reply):
    return reply.status_code, reply.json()["error"]["code"]


def upload(http, files, headers=None, **fields):
    return http.post("/v1/uploads", files=[("file", each) for each in files.items()], data=fields, headers=headers)


def users(*arguments):
    """Runs `leadline users`, and gives what it prints."""
    done = CliRunner().invoke(leadline, ["users", *arguments], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout.strip()


def signed_in(name, *grants):
    """The headers of a new user."""
    return {"Authorization": f"Bearer {users('add', name, *grants)}"}
