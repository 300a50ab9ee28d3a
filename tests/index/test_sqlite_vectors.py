import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.index.sqlite.formats import DamageError
from leadline.index.sqlite.vectors import Vectors

STORED = np.arange(60, dtype="<f4").reshape(30, 2)


@pytest.fixture(scope="module")
def read():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE vectors (chunk INTEGER PRIMARY KEY, vector BLOB)")
        db.executemany("INSERT INTO vectors VALUES (?, ?)", enumerate(row.tobytes() for row in STORED))
        yield lambda ids, earlier=None: Vectors(db, np.array(sorted(ids), np.int64), 2, earlier)


def test_added_rows_go_behind_the_old_ones_until_the_room_is_full(read):
    first = read(range(10))
    second = read(range(15), first)
    third = read(range(16), second)
    assert np.shares_memory(first.matrix, second.matrix) and not np.shares_memory(second.matrix, third.matrix)


def test_two_successors_do_not_write_over_each_other(read):
    first = read(range(10))
    one, other = read([*range(10), 20], first), read([*range(10), 21], first)
    assert (one.matrix[-1].tolist(), other.matrix[-1].tolist()) == (STORED[20].tolist(), STORED[21].tolist())


@given(st.lists(st.tuples(st.integers(0, 20), st.sets(st.integers(0, 29), max_size=3), st.integers(0, 4)), max_size=8))
def test_every_generation_keeps_its_own_rows_whatever_comes_after(read, changes):
    generations = [(set(range(8)), read(range(8)))]
    for parent, toggled, added in changes:
        ids, earlier = generations[parent % len(generations)]
        start = max(ids, default=0) + 1
        ids = (ids ^ toggled) | set(range(start, min(start + added, 30)))
        generations.append((ids, read(ids, earlier)))
    for ids, vectors in generations:
        assert np.array_equal(vectors.matrix, STORED[sorted(ids)])


def test_a_missing_vector_is_damage(read):
    with pytest.raises(DamageError):
        read([1, 99])
