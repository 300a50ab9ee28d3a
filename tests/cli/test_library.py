"""add, collections, remove and reindex."""

import json
from contextlib import closing

import pytest
from click.testing import CliRunner

from leadline.cli.main import leadline
from leadline.state.runs import RunStore
from leadline.state.sqlite import SQLiteDatabase


def run(*arguments):
    return CliRunner().invoke(leadline, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "ferry.md").write_text("The ferry fare is 10 euros.")
    (tmp_path / "tide.txt").write_text("The tide turns at noon.")
    return tmp_path


def test_add_sums_up_and_exits_3_when_a_file_failed(docs):
    (docs / "broken.pdf").write_bytes(b"%PDF-1.7 and nothing more")
    (docs / "empty.txt").touch()
    done = run("add", docs)
    assert (done.exit_code, done.stdout) == (3, "default: 2 documents added; 1 source skipped, 1 source failed.\n")
    assert f"Failed {docs / 'broken.pdf'}: " in done.stderr and f"Skipped {docs / 'empty.txt'}: " in done.stderr
    done = run("add", docs, "--exclude", "*.pdf", "--json")
    assert (done.exit_code, json.loads(done.stdout)["unchanged"]) == (0, 2)


def test_a_collection_is_listed_described_reindexed_and_removed(docs):
    name = "港口 [red]o'records"
    assert "leadline add" in run("collections").stderr
    run("add", docs, "-c", name, "--description", "Fares")
    run("collections", "describe", name, "Fares and \x1b[2Jtides")
    assert run("collections").stdout.startswith(f"{name}\n  Fares and [2Jtides\n  2 documents, 2 chunks, ")
    assert json.loads(run("reindex", "-c", name, "--json").stdout)["chunks"] == 2
    assert run("remove", docs / "tide.txt").stdout == "Removed 1 document.\n"
    assert json.loads(run("remove", "-c", name, "--json").stdout) == {"removed": 1, "runs": []}
    assert json.loads(run("collections", "--json").stdout) == []


def test_add_says_which_flags_it_remembered_until_they_are_reset(docs):
    assert "Remembered" not in run("add", docs, "--meta", "team=port", "--exclude", "*.txt").stderr
    done = run("add", docs)
    assert f"Remembered for {docs}: --meta team=port --exclude " in done.stderr and "1 unchanged" in done.stdout
    assert run("add", docs, "--reset").stdout == "default: 1 document added, 1 updated.\n"
    assert "Remembered" not in run("add", docs).stderr


def test_remove_names_the_saved_runs_that_still_hold_the_text(docs, home):
    run("add", docs)
    fare, again, tide = (
        json.loads(run("ask", question, "--flow", "keyword", "--json").stdout)["run_id"]
        for question in ("How much is a ferry fare?", "Which ferry fare?", "When does a tide turn?")
    )
    with closing(SQLiteDatabase(home)) as database:  # As if it had been cut short, with only its searches saved.
        store = RunStore(database)
        store.save(store.get(again), clearing="report")
    (docs / "moved").mkdir()
    moved = (docs / "ferry.md").rename(docs / "moved" / "ferry.md")
    run("add", docs)
    said = run("remove", moved).stdout
    assert "2 saved runs" in said and f"{fare}  How much is a ferry fare?" in said
    assert again in said and tide not in said
    assert json.loads(run("remove", docs / "tide.txt", "--json").stdout)["runs"] == [tide]
    assert set(json.loads(run("remove", "-c", "default", "--json").stdout)["runs"]) == {fare, again, tide}


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["add", "no-such-folder"], 1, "no such file"),
        (["add", ".", "--meta", "team"], 2, "KEY=VALUE"),
        (["remove"], 2, "-c NAME"),
        (["remove", "-c", "atlantis"], 1, "atlantis"),
        (["reindex", "-c", "atlantis"], 1, "atlantis"),
        (["collections", "describe", "atlantis", "Lost"], 1, "atlantis"),
    ],
)
def test_a_mistake_gets_a_line_and_an_exit_code(arguments, code, said):
    done = run(*arguments)
    assert done.exit_code == code and said in done.stderr
