"""What any database must do for saved runs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from leadline.core.errors import RunError, StoreError
from leadline.state import schema
from leadline.state.database import Database
from leadline.state.records import SavedRun
from leadline.state.runs import RunStore

FIRST, SECOND, APART = SavedRun("1-aa", "1-aa", b"one"), SavedRun("2-ab", "1-aa", b"two"), SavedRun("3-bb", "3-bb", b"")


@pytest.fixture
def connect(home):
    """Opens the same database once more, as another process would."""
    with ExitStack() as opened:
        yield lambda: RunStore(opened.enter_context(closing(Database(home))))


def test_runs_are_listed_newest_first_by_ending_and_by_conversation(connect):
    store = connect()
    assert (store.newest(), store.get("1-aa"), store.parts("1-aa", "event")) == ([], None, [])
    for run in (SECOND, APART, FIRST):
        store.save(run)
    assert connect().newest() == [APART, SECOND, FIRST]
    assert store.newest(ending="b", limit=1) == [APART]
    assert store.newest(ending="_b") == []
    assert store.newest(conversation="1-aa") == [SECOND, FIRST]


def test_parts_keep_their_order_and_one_kind_can_be_cleared(connect):
    store = connect()
    store.save(FIRST, ("event", b"b"), ("memo", b"\0\xff"))
    store.append(FIRST.id, "event", b"a")
    assert store.parts(FIRST.id, "event", "memo") == [b"b", b"\0\xff", b"a"]
    store.save(FIRST._replace(record=b"later"), ("event", b"c"), clearing="event")
    assert (store.get(FIRST.id).record, store.parts(FIRST.id, "event", "memo")) == (b"later", [b"\0\xff", b"c"])


def test_a_held_run_is_nobody_else_s_to_take_or_remove(connect):
    store, other = connect(), connect()
    store.save(FIRST, ("report", b"r"))
    with store.holding(FIRST.id):
        assert other.at_rest(FIRST.id) is None
        with pytest.raises(RunError, match="still running"):
            other.remove(FIRST.id)
    assert other.at_rest(FIRST.id) == FIRST
    other.remove(FIRST.id)
    assert (store.newest(), store.parts(FIRST.id, "report")) == ([], [])


def test_many_writers_may_be_the_first(connect):
    stores = [connect() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: stores[n].save(SavedRun(str(n), str(n), b"")), range(8)))
    assert len(connect().newest()) == 8


def test_an_upgrade_is_whole_or_undone_and_an_older_leadline_refuses_its_result(connect, monkeypatch):
    def add_owner(db):
        db.exec_driver_sql("ALTER TABLE runs ADD COLUMN owner TEXT")

    connect().save(FIRST)
    with monkeypatch.context() as later:
        later.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_owner, lambda db: 1 / 0])
        with pytest.raises(ZeroDivisionError):
            connect().newest()
        schema.MIGRATIONS.pop()
        assert connect().newest() == [FIRST]
    with pytest.raises(StoreError, match=r"newer Leadline.*Upgrade"):
        connect().newest()
