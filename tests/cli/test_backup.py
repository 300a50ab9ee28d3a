import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

from click.testing import CliRunner

from leadline.cli.main import leadline
from tests.research import harbour
from tests.research.harbour import FARE
from tests.server.serving import eventually, held_uploads, serving, signed_in, upload

library = harbour.library


def run(*arguments):
    return CliRunner().invoke(leadline, list(map(str, arguments)), catch_exceptions=False)


def test_a_backup_of_a_busy_server_comes_back_with_its_users_runs_and_files(library, tmp_path, monkeypatch):
    ana, file = signed_in("ana", "--write", "boats"), tmp_path / "copy.zip"
    (library / "leadline.toml").write_text("max_rounds = 2")
    with serving() as http, ThreadPoolExecutor() as pool, held_uploads(monkeypatch) as held:
        http.post("/v1/ask", json={"question": FARE, "flow": "keyword"}, headers=ana)
        pool.submit(upload, http, {"late.txt": b"The ferry is late."}, ana, collection="boats")
        eventually(lambda: held.reached)
        backup = pool.submit(run, "backup", file)
        held.release.set()
        assert backup.result().exit_code == 0
    assert (list(tmp_path.iterdir()), stat.S_IMODE(file.stat().st_mode)) == ([file], 0o600)
    assert "exists already" in run("backup", file).stderr
    assert "already has leadline.toml, library.db" in run("restore", file).stderr
    shutil.rmtree(library)
    assert run("restore", file).stderr == f"Restored {library}.\n"
    with serving() as http:
        assert "12 euros" in http.get("/v1/runs/last", headers=ana).text
        [late] = http.get("/v1/documents?collection=boats&contains=late", headers=ana).json()["documents"]
        assert http.get(late["file"]).text == "The ferry is late."
    assert (library / "leadline.toml").read_text() == "max_rounds = 2"


def test_uploads_that_were_restored_elsewhere_are_opened_replaced_and_removed(home, tmp_path):
    with serving() as http:
        upload(http, {"a/late.txt": b"The ferry is late."}, collection="notes")
    run("backup", file := tmp_path / "copy.zip")
    run("restore", file, "--home", elsewhere := tmp_path / "elsewhere")
    with serving(home=elsewhere) as http:
        assert upload(http, {"a/late.txt": b"It is early."}, collection="notes", replace=True).json()["updated"] == 1
        [late] = http.get("/v1/documents?collection=notes").json()["documents"]
        assert http.get(late["file"]).text == "It is early."
        http.delete("/v1/documents", params={"collection": "notes", "source": late["source"]})
    assert list(elsewhere.rglob("late.txt")) == []
    assert [each.read_text() for each in home.rglob("late.txt")] == ["The ferry is late."]


def test_a_damaged_backup_restores_nothing(library, tmp_path):
    run("backup", good := tmp_path / "good.zip")
    data, home = good.read_bytes(), tmp_path / "home"
    with ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("library.db", "")
    (tmp_path / "cut.zip").write_bytes(data[:-200])
    (tmp_path / "altered.zip").write_bytes(data[:900] + bytes(50) + data[950:])
    for name in "other.zip", "cut.zip", "altered.zip":
        assert "Nothing was restored" in run("restore", tmp_path / name, "--home", home).stderr
        assert [each.name for each in home.iterdir()] == ["locks"]
    assert "no library" in run("backup", tmp_path / "empty.zip", "--home", home).stderr
