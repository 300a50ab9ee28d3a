"""What can be known of Milvus without a server. `tests/live` has the rest."""

import sys
from contextlib import closing

import pytest

from leadline.core.errors import SettingsError, StoreError, UsageError
from leadline.core.settings import Settings
from leadline.index.milvus.connection import Address
from leadline.index.milvus.filters import literal
from leadline.index.opening import open_store
from leadline.index.sqlite import SQLiteStore


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("milvus://db.internal", ("db.internal", 19530, False, "", 60)),
        ("MILVUS://10.0.0.7:9000/papers/?timeout=2.5", ("10.0.0.7", 9000, False, "papers", 2.5)),
        ("milvus+tls://db.internal:19530", ("db.internal", 19530, True, "", 60)),
        ("milvus://[::1]:9000", ("[::1]", 9000, False, "", 60)),
        ("https://cluster.example", ("cluster.example", 443, True, "", 60)),
    ],
)
def test_an_address_gives_its_server_database_and_timeout(url, parts):
    address = Address.parse(url)
    assert (address.host, address.port, address.secure, address.database, address.timeout) == parts


@pytest.mark.parametrize(
    ("url", "cure"),
    [
        ("localhost:19530", "milvus://HOST:PORT"),
        ("postgres://db/library", "milvus://HOST:PORT"),
        ("milvus://db:port", "milvus://HOST:PORT"),
        ("milvus://db/a/b", "DATABASE"),
        ("milvus://root:hunter2@db", "LEADLINE_STORE_TOKEN"),
        ("milvus://db?token=hunter2", "no option 'token'"),
        ("milvus://db?timeout=0", "number of seconds"),
        ("milvus://db?ca=ca.pem", r"milvus\+tls://"),
        ("milvus+tls://db?ca=missing.pem", "does not exist"),
        (f"milvus+tls://db?cert={__file__}", "ca, cert and key"),
    ],
)
def test_a_wrong_address_names_the_cure_and_never_the_secret(url, cure):
    with pytest.raises(SettingsError, match=cure) as refusal:
        open_store(Settings.load(store=url))
    assert "hunter2" not in str(refusal.value)


def test_sqlite_can_be_asked_for_over_the_environment(monkeypatch):
    monkeypatch.setenv("LEADLINE_STORE", "milvus://127.0.0.1")
    with closing(open_store(Settings.load(store="sqlite"))) as store:
        assert isinstance(store, SQLiteStore)


def test_a_missing_client_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymilvus", None)
    with pytest.raises(StoreError, match=r"pip install.*pymilvus"):
        open_store(Settings.load(store="milvus://127.0.0.1")).collections()


def test_a_value_cannot_leave_its_literal():
    assert literal(['a" or "\\\n', True, 2, 2.5]) == r'["a\" or \"\\\n", true, 2, 2.5]'


@pytest.mark.parametrize("value", [None, {"a": 1}, float("nan"), 2**63, "\0", "\ud800"])
def test_a_value_that_a_filter_cannot_hold_is_refused(value):
    with pytest.raises(UsageError, match="cannot filter by"):
        literal(value)
