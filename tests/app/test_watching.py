import shutil
from contextlib import closing

import pytest

from leadline import Leadline
from leadline.app.doctor import diagnose, models
from leadline.core.errors import NotFoundError, UsageError
from leadline.ingest.watching import _matters
from tests.server.serving import eventually, serving


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "fares.txt").write_text("The fare is 12 euros.")
    return tmp_path / "notes"


@pytest.fixture
def client():
    with Leadline() as opened:
        yield opened


def titles(client):
    return sorted(document.title for document in client.documents())


def test_a_watched_folder_is_kept_current_with_its_flags(client, folder):
    with closing(client.watch(folder, exclude="*.log")) as results:
        assert next(results).added == 1
        (folder / "pump.log").write_text("It ran.")
        (folder / "gulls.txt").write_text("Gulls nest in May.")
        (folder / "fares.txt").unlink()
        assert any(titles(client) == ["gulls"] for _ in results)


def test_a_folder_that_goes_away_loses_nothing_and_is_watched_when_it_is_back(client, folder):
    away, kept = folder.with_name("away"), []

    def bring_back(event):
        if "no such file or folder" in getattr(event, "message", ""):
            shutil.copytree(away, folder)
            (folder / "gulls.txt").write_text("Gulls nest in May.")
            kept.append("stay" in event.message)

    with closing(client.watch(folder, prune=True, listener=bring_back)) as results:
        next(results)
        folder.rename(away)
        assert any(titles(client) == ["fares", "gulls"] for _ in results)
    assert kept == [True]


@pytest.mark.parametrize(("source", "error"), [("https://example.org", UsageError), ("no-such-folder", NotFoundError)])
def test_what_cannot_be_watched_is_an_error(client, source, error):
    with pytest.raises(error):
        next(client.watch(source))


@pytest.mark.parametrize(
    ("name", "matters"), [("home/library.db-wal", False), (".git/index", False), ("home/a.txt", True)]
)
def test_the_librarys_own_writes_set_off_no_sync(tmp_path, name, matters):
    assert _matters([tmp_path], tmp_path / "home", None, str(tmp_path / name)) is matters


def test_a_server_keeps_a_folder_current_in_the_collection_that_holds_it(client, folder):
    client.add(folder, "port")
    with serving(watched=[folder]):
        (folder / "gulls.txt").write_text("Gulls nest in May.")
        eventually(lambda: titles(client) == ["fares", "gulls"])
    assert [collection.name for collection in client.collections()] == ["port"]


async def test_doctor_says_when_files_are_due_to_be_read_again(client, folder, home, monkeypatch):
    async def due():
        return [finding.message for finding in (await diagnose(home)).findings if "older parser" in finding.message]

    monkeypatch.setattr(models, "wanted", lambda *_: [])
    with monkeypatch.context() as older:
        older.setattr("leadline.parsers.VERSION", "5")
        client.add(folder, "port")
    [message] = await due()
    assert "fares.txt" in message and "-c port" in message
    client.add(folder, "port")
    assert await due() == []
