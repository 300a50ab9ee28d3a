"""Home folders that earlier versions wrote. If one of these fails, write a migration; never change the folder."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from leadline import Candidate, Leadline
from leadline.core.errors import NotFoundError, RunError
from leadline.core.records import Hit
from leadline.core.tables import rows
from leadline.index.sqlite import SQLiteStore, writing
from leadline.ingest import chunking
from leadline.research.runs import formats
from leadline.research.runs.checkpoint import Checkpoint
from leadline.state.runs import RunStore
from leadline.state.sqlite import SQLiteDatabase
from tests.formats.freeze import QUESTION, everything, thaw
from tests.server.serving import serving

RELEASES = sorted(file.name.removesuffix(".tar.xz") for file in Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES)
def expected(request, home):
    """Unpacks a frozen folder as the home, and gives what it held."""
    return json.loads((thaw(request.param, home) / "expected.json").read_bytes())


def as_then(now, then):
    """A value without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def best(client, query, flow, **options):
    return client.search(query, flow=flow, k=1, **options).hits[0]


def test_each_release_s_folder_is_among_them():
    assert {"0.1.0", "0.2.0"} <= set(RELEASES)


def test_every_document_vector_run_and_event_is_there(expected, home):
    assert as_then(everything(home), expected) == expected
    assert {run["state"] for run, _ in expected["runs"]} == {"finished", "failed", "interrupted"}
    with closing(SQLiteStore(home / "library.db")) as store:
        assert store.faults() == []


@pytest.mark.parametrize("release", RELEASES[1:])
def test_its_users_sign_in_and_have_their_grants_flows_marks_and_conversations(release, home):
    keys = json.loads((thaw(release, home) / "keys.json").read_bytes())
    with serving() as http:
        assert http.get("/v1/collections").status_code == 401
        http.headers["Authorization"] = f"Bearer {keys['安娜']}"
        assert [each["name"] for each in http.get("/v1/collections").json()] == ["port", "sent"]
        assert "is red" in http.post("/v1/search", json={"query": "buoy", "flow": "mine"}).json()["hits"][0]["text"]
        assert http.get("/v1/marks/export").json()["wrong_answers"] == ["5 euros"]
        last = http.get("/v1/runs").json()[0]["run_id"]
        report = http.post("/v1/ask", json={"question": "When does the tide turn?", "after": last}).json()
        assert "noon" in report["markdown"]
        assert len(http.get(f"/v1/conversations/{last}").json()["runs"]) == 3
        assert http.get("/v1/audit", headers={"Authorization": f"Bearer {keys['root']}"}).json()[-1]["user"] == ""


def test_it_is_upgraded_to_the_format_that_the_docs_name(expected, home):
    SQLiteStore(home / "library.db").close()
    with closing(sqlite3.connect(home / "library.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


def test_it_has_the_tables_that_a_new_library_gets(expected, home, tmp_path):
    def tables(file):
        SQLiteStore(file).close()
        with closing(sqlite3.connect(file)) as db:
            names = "SELECT name FROM sqlite_master WHERE name NOT LIKE 'words%' ORDER BY name"
            return {name: db.execute(f"PRAGMA table_info({name})").fetchall() for (name,) in db.execute(names)}

    assert tables(home / "library.db") == tables(tmp_path / "new.db")


@pytest.mark.parametrize("terms", [None, "another tokeniser"])
def test_it_is_searched_by_words_by_meaning_and_by_metadata(expected, monkeypatch, terms):
    if terms:
        monkeypatch.setattr(writing, "terms_version", lambda: terms)
    with Leadline() as client:
        assert best(client, "gulls", "keyword").page == 2
        assert "1987" in best(client, "渡轮码头", "keyword").text
        nearest = best(client, "What does the boat crossing cost?", "dense", collections="port")
        assert "12 euros" in nearest.text and nearest.signals["dense"] > 0.3
        assert best(client, QUESTION, "dense", where={"year": 1931}).document_id == "m"


def test_its_documents_are_listed_in_order_and_filtered(expected):
    with Leadline() as client:
        listing = client.list_documents("port")
        assert [Path(each.source).name for each in listing.documents] == ["fares.md", "people.jsonl", "tides.pdf"]
        [marsh] = client.list_documents("port", contains="ODILE ").documents
        assert "Varde" in client.get_document("port", marsh.source, marsh.id).text
        assert len(client.get_document("port", listing.documents[-1].source).pages) == 2
        with pytest.raises(NotFoundError, match=r"no document .*people\.jsonl"):
            client.get_document("port", marsh.source)


def test_its_table_gets_a_grid_without_its_file(expected):
    with Leadline() as client:
        hit = best(client, "tandem", "keyword")
        assert [[(each.name, each.text) for each in row.values] for row in rows(hit)] == [
            [("Kind", "Tandem"), ("Euros", "5")]
        ]
        assert [block.table for block in client.get_document("port", hit.source).blocks] == [hit.table]


def test_another_chunker_cuts_it_again_from_its_stored_text(expected, monkeypatch):
    monkeypatch.setattr(chunking, "VERSION", -1)
    with Leadline() as client:
        before = client.documents("port")
        client.reindex("port")
        assert client.documents("port") == before
        assert best(client, "gulls", "hybrid", collections="port").page == 2


def test_its_interrupted_run_resumes_with_what_it_had_found(expected, home):
    saved = {file.parent.name: file.read_bytes().splitlines()[1:] for file in home.glob("runs/*/memo.jsonl")}
    with Leadline() as client, closing(SQLiteDatabase(home)) as database:
        [run] = [run for run in client.runs() if run.state == "interrupted"]
        lines = RunStore(database).parts(run.run_id, "memo")
        if saved:  # Version 0.1 kept them in files.
            assert lines == saved[run.run_id]
        recall, keys = Checkpoint(lines).recall, [json.loads(line)["key"] for line in lines[1:]]
        assert keys and all(recall(key, list[Hit]) or recall(key, list[Candidate]) for key in keys)
        assert "12 euros" in client.resume(run.run_id).markdown


def test_a_run_is_upgraded_as_it_is_read_and_a_newer_one_is_refused_and_kept(expected, home, monkeypatch):
    def shout(part, plain):
        return plain | {"question": f"{plain['question']}!"} if part in ("run", "report") else plain

    def dump():
        with closing(sqlite3.connect(home / "state.db")) as db:
            return list(db.iterdump())

    with Leadline() as client:
        client.runs()
    before = dump()
    with Leadline() as client, monkeypatch.context() as later:
        later.setattr(formats, "UPGRADES", [*formats.UPGRADES, shout])
        runs = [client.get_run(run.run_id) for run in client.runs()]
        assert [run.question for run in runs] == [f"{run['question']}!" for run, _ in expected["runs"]]
        assert all(run.report.question == run.question for run in runs if run.state == "finished")
        assert dump() == before
        [run] = [run for run in runs if run.state == "interrupted"]
        client.resume(run.run_id)
        assert client.get_run(run.run_id).question == run.question
    before = dump()
    with Leadline() as client, pytest.raises(RunError, match=r"newer Leadline.*Upgrade"):
        client.resume(run.run_id)
    assert dump() == before
