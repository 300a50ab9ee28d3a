import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from leadline.app.doctor import diagnose, models
from leadline.cli.main import leadline
from leadline.core.errors import DownloadError
from leadline.core.records import Collection
from leadline.core.settings import Settings
from leadline.index.sqlite import SQLiteStore
from leadline.models import cache, checkpoint
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, REVISIONS
from tests.index.entries import entry
from tests.models.scripted import Fail, ScriptedServer


@pytest.fixture
def no_encoders(monkeypatch):
    monkeypatch.setattr(models, "wanted", lambda *_: [])


@pytest.fixture
def file(home):
    with closing(SQLiteStore(home / "library.db")) as store:
        store.save_collection(Collection(name="port", embedder=ENGLISH_EMBEDDER))
        store.write("port", [entry("one", "The fare is 10 euros.")])
    return home / "library.db"


def said(diagnosis, status):
    return {finding.check: finding.message for finding in diagnosis.findings if finding.status == status}


def test_a_new_installation_passes_and_nothing_is_created(tmp_path):
    home = tmp_path / "not" / "yet"
    done = CliRunner().invoke(leadline, ["doctor", "--json", "--home", str(home)], catch_exceptions=False)
    diagnosis = json.loads(done.stdout)
    assert (done.exit_code, diagnosis["ok"], list(tmp_path.iterdir())) == (0, True, [])
    checks = [finding["check"] for finding in diagnosis["findings"]]
    assert list(dict.fromkeys(checks)) == ["settings", "home", "store", "flows", "runs", "models", "llm"]


def test_every_fault_is_reported_at_once_even_if_the_settings_cannot_be_loaded(home):
    (home / "leadline.toml").write_text("max_round = 2")
    (home / "library.db").write_text("not a database " * 100)
    (home / "flows").mkdir()
    (home / "flows" / "mine.json").write_text('{"nodes": [{"name": "a", "processor": "keywrd"}]}')
    (run := home / "runs" / "20260101-000000-abcdef").mkdir(parents=True)
    (run / "run.json").write_text("{")
    done = CliRunner().invoke(leadline, ["doctor"], catch_exceptions=False)
    assert done.exit_code == 1
    for cure in ("Did you mean 'max_rounds'", "from a backup", "Did you mean 'keyword'", f"runs remove {run.name}"):
        assert cure in done.stdout


async def test_a_home_that_is_a_file_fails(file, no_encoders):
    assert "must be a folder" in said(await diagnose(file), "failed")["home"]


@pytest.mark.parametrize(
    ("sql", "cure"), [("DELETE FROM vectors", "reindex -c port"), ("PRAGMA user_version = 99", "Upgrade Leadline")]
)
async def test_the_store_is_read_through_and_left_as_it_is(file, no_encoders, sql, cure):
    assert "documents: 1" in said(await diagnose(), "ok")["store"]
    with closing(sqlite3.connect(file)) as db:
        db.executescript(sql)
    before = file.read_bytes()
    assert cure in said(await diagnose(), "failed")["store"]
    assert file.read_bytes() == before


async def test_a_connection_without_its_secret_fails(home, no_encoders):
    (home / "leadline.toml").write_text('[connections.web]\nkind = "brave"')
    assert "BRAVE_API_KEY is not set" in said(await diagnose(), "failed")["settings"]


async def test_offline_a_missing_model_fails_only_if_it_is_needed(file, monkeypatch):
    def out_of_reach(name):
        raise DownloadError(name)

    monkeypatch.setattr(cache, "is_ready", lambda name: False)
    monkeypatch.setattr(checkpoint, "published_files", out_of_reach)
    found = {each.message: each.status for each in (await diagnose(ranker="port/ranker")).findings}
    assert [found[name] for name in (ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, "port/ranker")] == [
        *("failed", "warning", "failed")
    ]


def test_download_leaves_out_no_default_model():
    assert {each.name for each in models.wanted(Settings(), [])} >= set(REVISIONS)


async def test_a_model_of_the_wrong_kind_fails(monkeypatch):
    wanted = models.wanted
    monkeypatch.setattr(models, "wanted", lambda *given: [each for each in wanted(*given) if each.needed])
    diagnosis = await diagnose(embedder=ENGLISH_EMBEDDER, ranker=ENGLISH_EMBEDDER, download=True)
    assert "runs" in said(diagnosis, "ok")["models"]
    assert "Name a cross-encoder" in said(diagnosis, "failed")["models"]


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [("OK", "ok", "answers"), (Fail(401), "failed", "refused the key"), (Fail(503), "failed", "failing")],
)
async def test_the_language_model_is_asked_once(no_encoders, reply, status, words):
    with ScriptedServer() as server:
        server.script["any"] = reply
        assert words in said(await diagnose(llm=server.model), status)["llm"]
        assert len(server.requests) == 1


@pytest.mark.filterwarnings("ignore:.*deprecated by its provider")
async def test_a_language_model_that_is_being_retired_is_a_warning(no_encoders):
    with ScriptedServer() as server:
        server.script["any"] = "OK"
        assert "being retired" in said(await diagnose(llm=f"openai:o1-mini@{server.url}"), "warning")["llm"]


async def test_a_broken_installation_is_a_finding_and_stops_no_other_check(monkeypatch):
    monkeypatch.setattr(models, "encoder", lambda *_: __import__("a_package_that_is_gone"))
    diagnosis = await diagnose()
    assert "Install Leadline again" in said(diagnosis, "failed")["models"]
    assert "llm" in said(diagnosis, "ok")
