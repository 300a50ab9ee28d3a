"""A process that dies at a chosen point, with no chance to tidy up. benchmarks/stress.py kills at random ones."""

import subprocess
import sys
from contextlib import closing

import pytest

from leadline import Leadline
from leadline.index.sqlite import SQLiteStore
from tests import awkward

QUESTION = "Which crane lifted timber?"
DYING = """
import itertools, os, pkgutil, sys
from leadline.cli.main import leadline

owner, name, nth, *arguments = sys.argv[1:]
owner = pkgutil.resolve_name(owner)
function, calls = getattr(owner, name), itertools.count(1)
setattr(owner, name, lambda *given: (function(*given), next(calls) == int(nth) and os._exit(9))[0])
leadline(arguments)
"""


def die_after(owner, name, nth, *arguments):
    """Run a command until the `nth` call of a function has returned."""
    command = [sys.executable, "-c", DYING, owner, name, str(nth), *arguments]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 9


def checked(home):
    with closing(SQLiteStore(home / "library.db")) as store:
        assert store.faults() == []
        return awkward.contents(store)


@pytest.fixture
def docs(tmp_path):
    awkward.small_files(tmp_path / "docs", 40)
    return tmp_path / "docs"


def test_an_add_that_dies_within_a_transaction_leaves_whole_documents_and_resumes_to_the_same(docs, home, tmp_path):
    with Leadline(tmp_path / "undisturbed") as client:
        client.add(docs)
    whole = checked(tmp_path / "undisturbed")
    die_after("leadline.index.sqlite.writing", "put", 2, "add", docs)
    left = checked(home)
    assert 0 < len(left) < len(whole) and all(whole[key] == each for key, each in left.items())
    with Leadline() as client:
        assert client.add(docs).unchanged == len(left)
    assert checked(home) == whole


def test_an_ask_that_dies_is_listed_as_interrupted_and_resumes_to_the_same_report(docs):
    with Leadline() as client:
        client.add(docs, include="note?.md")
        die_after("leadline.research.runs.checkpoint:Checkpoint", "keep", 2, "ask", QUESTION)
        [run] = client.runs()
        assert run.state == "interrupted"
        assert client.resume(run.run_id).markdown == client.ask(QUESTION).markdown != ""
