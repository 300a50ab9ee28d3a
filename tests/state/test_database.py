import random
from contextlib import closing

import pytest

from leadline.core.errors import StoreError
from leadline.state.records import SavedRun
from leadline.state.runs import RunStore
from leadline.state.sqlite import SQLiteDatabase


@pytest.fixture
def store(home):
    with closing(SQLiteDatabase(home)) as database:
        yield RunStore(database)


def on_disk(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_reading_creates_nothing(store, home):
    assert (store.newest(), list(home.iterdir())) == ([], [])


def test_a_removed_run_leaves_no_byte_behind_even_among_the_parts_of_others(store, home):
    chance, names = random.Random(1), [f"run{n}" for n in range(8)]
    for name in names:
        store.save(SavedRun(name, name, f"<{name}>".encode()))
    for name in chance.choices(names, k=300):
        store.append(name, "memo", f"<{name}>".encode() * chance.choice([3, 40, 900]))
    for name in names:
        assert f"<{name}>".encode() in on_disk(home)
        store.remove(name)
        assert f"<{name}>".encode() not in on_disk(home)


def test_an_erasure_that_was_cut_short_is_finished_by_the_next_to_open_the_file(store, home, monkeypatch):
    store.save(SavedRun("a", "a", b"the secret"))
    monkeypatch.setattr(store.database, "_erase", lambda: None)
    store.remove("a")
    with closing(SQLiteDatabase(home)) as database:
        assert RunStore(database).newest() == []
        assert b"the secret" not in on_disk(home)


def test_an_error_names_the_file_and_quotes_none_of_the_data(store):
    with pytest.raises(StoreError, match=r"state\.db") as raised:
        store.append("no such run", "memo", b"the secret")
    assert "secret" not in f"{raised.value} {raised.value.__cause__}"
