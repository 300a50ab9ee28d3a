"""The state's contract, and servers that share it, on a real PostgreSQL on loopback: Debian's."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from leadline.core.errors import StoreError
from tests.live.programs import free_port, postgresql
from tests.research.harbour import library, server  # noqa: F401
from tests.server.test_users import (  # noqa: F401
    test_another_server_stops_and_resumes_a_run_and_stops_an_upload,
    test_runs_are_their_askers_and_close_with_a_grant_as_do_their_follow_ups,
)
from tests.state.test_contract import *  # noqa: F403
from tests.state.test_contract import FIRST

pytestmark = pytest.mark.live
PASSWORD = "p@ss:w/rd"


class Postgres:
    """It refuses to run as root, and no other account can enter pytest's folders, so it has one of its own."""

    def __init__(self, folder):
        self.programs, self.folder, self.port = postgresql(), Path(folder), free_port()
        self.account = None if os.geteuid() else "nobody"
        if self.account:
            shutil.chown(folder, self.account)
        (self.folder / "password").write_text(PASSWORD)
        self.run("initdb", "-D", "data", "-U", "leadline", "--pwfile", "password", "-A", "scram-sha-256", "--no-sync")

    def run(self, program, *arguments):
        environment = {"PGHOST": "127.0.0.1", "PGPORT": str(self.port), "PGUSER": "leadline", "PGPASSWORD": PASSWORD}
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.account, env=environment, check=True)

    def start(self):
        self.run("pg_ctl", "-D", "data", "-l", "log", "-t", "600", "-o", "-h 127.0.0.1 -k '' -F", "start")

    def stop(self):
        self.run("pg_ctl", "-D", "data", "-t", "600", "stop")

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


@pytest.fixture(scope="module")
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        (running := Postgres(folder)).start()
        yield running
        running.stop()


@pytest.fixture(autouse=True)
def database(postgres, home, monkeypatch):
    postgres.run("createdb", name := f"test_{secrets.token_hex(4)}")
    monkeypatch.setenv("LEADLINE_STATE", f"postgresql://leadline@127.0.0.1:{postgres.port}/{name}")
    monkeypatch.setenv("LEADLINE_STATE_PASSWORD", PASSWORD)
    yield
    assert not (home / "state.db").exists()


def test_a_claim_ends_with_its_connection(state):
    gone, other = state(), state().runs
    other.save(FIRST)
    with gone.runs.holding(FIRST.id):
        gone.close()
        assert other.at_rest(FIRST.id) == FIRST


def test_it_says_when_the_server_is_down_and_goes_on_with_its_claims_once_it_is_back(state, postgres):
    store, other = state().runs, state().runs
    store.save(FIRST)
    with store.holding(FIRST.id):
        with postgres.stopped(), pytest.raises(StoreError, match=r"Cannot use postgresql://.*Check that it runs"):
            store.newest()
        assert (store.newest(), store.at_rest("another")) == ([FIRST], None)
        assert other.at_rest(FIRST.id) is None


def test_an_error_quotes_neither_the_password_nor_the_data(state, monkeypatch):
    with pytest.raises(StoreError) as raised:
        state().runs.append("no such run", "memo", b"the secret")
    assert "secret" not in str(raised.value)
    monkeypatch.setenv("LEADLINE_STATE_PASSWORD", "a wrong one")
    with pytest.raises(StoreError, match="password authentication failed") as raised:
        state().users.any()
    assert "a wrong one" not in str(raised.value)


def test_tls_is_never_given_up(state, monkeypatch):
    monkeypatch.setenv("LEADLINE_STATE", os.environ["LEADLINE_STATE"].replace("://", "+tls://"))
    with pytest.raises(StoreError, match="SSL"):
        state().users.any()
