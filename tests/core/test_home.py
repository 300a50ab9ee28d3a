import os
import stat
from pathlib import Path

import pytest

from leadline import Leadline
from leadline.app.doctor import library as doctor
from leadline.core.settings import Settings
from leadline.index.outside.attachments import Attachments

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")


@pytest.fixture(autouse=True)
def lax_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(home):
    return sorted(path.name for path in home.iterdir() if mode(path) & 0o077)


def use(client, tmp_path):
    (tmp_path / "pay.txt").write_text("The pilot earns 90 euros.")
    client.add(tmp_path / "pay.txt")
    client.ask("What does the pilot earn?", flow="keyword")
    with Attachments(client.settings.home).changing():
        pass


def test_a_new_home_is_its_owners_alone(tmp_path):
    home = tmp_path / "new" / "home"
    with Leadline(home) as client:
        use(client, tmp_path)
        assert {"library.db-wal", "state.db-wal", "attached.json"} <= {path.name for path in home.iterdir()}
        assert (mode(home), open_to_others(home)) == (0o700, [])


def test_an_existing_home_is_closed_by_merely_opening_it(home, tmp_path):
    with Leadline() as earlier, Leadline() as client:
        use(earlier, tmp_path)
        (home / "uploads").mkdir(exist_ok=True)
        for path in (home, *home.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        client.collections()
        assert (mode(home), open_to_others(home)) == (0o700, [])


def test_in_a_folder_that_holds_other_things_only_the_library_is_closed(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "site").mkdir()
    (tmp_path / "leadline.toml").touch()
    with Leadline(tmp_path) as client:
        use(client, tmp_path)
        assert (mode(tmp_path), open_to_others(tmp_path)) == (0o755, ["leadline.toml", "pay.txt", "site"])


def test_the_doctor_names_what_cannot_be_closed(home, monkeypatch):
    (home / "library.db").touch()
    monkeypatch.setattr(Path, "chmod", lambda *_: None)
    status, message = next(doctor.home(Settings.load(home)))
    assert status == "warning" and f"Other accounts can read {home / 'library.db'}" in message
