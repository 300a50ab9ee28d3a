"""What any database must do for the stores. tests/live runs these on PostgreSQL too."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime, timedelta

import pytest

from leadline.core.errors import NotFoundError, RunError, StoreError, UsageError
from leadline.core.settings import Settings
from leadline.state import schema
from leadline.state.opening import State
from leadline.state.records import Mark, SavedRun

FIRST, SECOND, APART = (
    SavedRun("1-aa", "1-aa", b"one"),
    SavedRun("2-ab", "1-aa", b"two"),
    SavedRun("3-bb", "3-bb", b"", "ana"),
)


@pytest.fixture
def state(home):
    """Opens the database that the settings name once more, as another process would."""
    with ExitStack() as opened:
        yield lambda: opened.enter_context(closing(State(Settings.load())))


@pytest.fixture
def connect(state):
    return lambda: state().runs


def test_runs_are_listed_newest_first_by_ending_and_by_conversation(connect):
    store = connect()
    assert (store.newest(), store.get("1-aa"), store.parts("1-aa", "event")) == ([], None, [])
    for run in (SECOND, APART, FIRST):
        store.save(run)
    assert connect().newest() == [APART, SECOND, FIRST]
    assert store.newest(ending="b", limit=1) == [APART]
    assert (store.newest(owner="ana"), store.newest(owner="")) == ([APART], [SECOND, FIRST])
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
        assert other.at_rest(FIRST.id) is store.at_rest(FIRST.id) is None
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
    def add_colour(db):
        db.exec_driver_sql("ALTER TABLE runs ADD COLUMN colour TEXT")

    connect().save(FIRST)
    with monkeypatch.context() as later:
        later.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_colour, lambda db: 1 / 0])
        with pytest.raises(ZeroDivisionError):
            connect().newest()
        schema.MIGRATIONS.pop()
        assert connect().newest() == [FIRST]
    with pytest.raises(StoreError, match=r"newer Leadline.*Upgrade"):
        connect().newest()


def test_a_key_finds_its_user_and_their_grants_as_they_are_now(state):
    users, elsewhere = state().users, state().users
    assert not elsewhere.any()
    key = users.add("安娜", read=["档案", "boats"], write=["boats"])
    users.add("guest")
    found = elsewhere.with_key(key)
    assert (found.name, found.read, found.write) == ("安娜", ("boats", "档案"), ("boats",))
    assert elsewhere.named("guest").read == ()
    users.grant("安娜", read=["boats"])
    users.revoke("安娜", "档案")
    assert elsewhere.with_id(found.id) == found.replace(read=("boats",), write=())
    renewed = users.rotate("安娜")
    assert (elsewhere.with_key(key), elsewhere.with_key(renewed).id) == (None, found.id)
    users.remove("安娜")
    assert elsewhere.with_key(renewed) is elsewhere.named("安\0娜") is None
    assert users.with_key(users.add("安娜")).id != found.id


def test_a_change_to_users_that_makes_no_sense_changes_nothing(state):
    users = state().users
    users.add("root", admin=True)
    for name, rights in (
        ("root", {}),
        (" ", {}),
        ("a\nb", {}),
        ("new", {"read": [""]}),
        ("new", {"admin": True, "read": ["a"]}),
    ):
        with pytest.raises(UsageError):
            users.add(name, **rights)
    with pytest.raises(UsageError, match="is an admin"):
        users.revoke("root", "boats")
    with pytest.raises(NotFoundError, match="Did you mean 'root'"):
        users.remove("roots")
    assert [user.name for user in users.all()] == ["root"]


def test_marks_are_their_owners_and_hold_any_text(state):
    marks, mark = state().marks, Mark("Why\0?", "hit", "", True, "档案", "a.md", "a.md")
    for owner in "ana", "ana", "ben":
        marks.save(owner, mark)
    marks.remove("ben", mark.question, mark.hit, "")
    assert (marks.all("ana", mark.question), marks.all("ben"), marks.all(None)) == ([mark], [], [mark])


def test_the_audit_log_is_paged_newest_first_and_pruned_by_date(state):
    log = state().audit
    for number, user in enumerate(["ana", "ben", "ana"]):
        log.record(user, "search", {"query": f"码头\0{number}"})
    last, first = log.newest(user="ana")
    assert (last.details, log.newest(before=last.number, limit=2)[1]) == ({"query": "码头\0" + "2"}, first)
    assert [log.prune(datetime.now() + timedelta(days)) for days in (-1, 1)] == [0, 3]


def test_a_request_to_stop_is_taken_once(state):
    state().stops.request("a run")
    stops = state().stops
    assert [stops.take(name) for name in ("another", "a run", "a run")] == [False, True, False]
