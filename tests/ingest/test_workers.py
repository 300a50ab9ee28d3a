import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from leadline.core.errors import ReadError
from leadline.ingest.workers import Workers

pytestmark = pytest.mark.usefixtures("new_workers")


def test_calls_share_one_process_that_is_not_the_callers():
    with Workers(600) as workers:
        assert workers.call(os.getpid) == workers.call(os.getpid) != os.getpid()


def test_a_parser_that_prints_or_raises_leaves_its_worker_usable():
    with Workers(600) as workers:
        first = workers.call(os.getpid)
        assert workers.call(os.write, 1, b"noise") == 5
        with pytest.raises(ReadError, match="ValueError"):
            workers.call(int, "x")
        assert workers.call(os.getpid) == first


def test_a_crash_costs_one_call():
    with Workers(600) as workers:
        with pytest.raises(ReadError, match="crashed"):
            workers.call(os._exit, 11)
        assert workers.call(abs, -2) == 2


@pytest.mark.parametrize("hang", [(time.sleep, 600), (sum, range(10**15))], ids=["waiting", "holding the GIL"])
def test_a_hang_costs_one_call_and_names_the_limit(hang):
    with Workers(0.05) as workers:
        with pytest.raises(ReadError, match=r"limits\.read_seconds"):
            workers.call(*hang)
        workers._seconds = 600
        assert workers.call(abs, -2) == 2


def test_a_script_needs_no_main_guard_and_files_in_its_folder_shadow_nothing(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "pickle.py").write_text("raise SystemExit(1)")
    script = tmp_path / "script.py"
    script.write_text(
        "from leadline.ingest.workers import Workers\nprint('once')\nwith Workers(600) as w: print(w.call(abs, -2))"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path / "work", capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["once", "2"]


@pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")
@pytest.mark.parametrize(
    "hang",
    [
        # As on other systems, where only the closing of the pipe tells.
        "import ctypes, time; ctypes.CDLL(None).prctl(1, 0); {ready}; time.sleep(600)",
        "import ctypes; {ready}; ctypes.PyDLL(None).sleep(600)",
    ],
    ids=["waiting", "holding the GIL"],
)
def test_a_worker_does_not_outlive_a_killed_parent(tmp_path, hang):
    note = tmp_path / "pid"
    code = hang.format(ready=f"import os, pathlib; pathlib.Path({str(note)!r}).write_text(str(os.getpid()))")
    program = f"from leadline.ingest.workers import Workers; Workers(600).call(exec, {code!r})"
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        started = eventually(lambda: note.exists() and note.read_text())
        parent.kill()
    assert started
    assert eventually(lambda: not running(note.read_text()))


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def eventually(holds):
    deadline = time.monotonic() + 300
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


def test_scanned_pages_are_told_as_they_are_read():
    told = []
    script = "from leadline.parsers.ocr import on_scan\nfor done in range(3): on_scan.get()(done, 2)"
    with Workers(600) as workers:
        assert workers.call(exec, script, {}, on_scan=told.append) is None
    assert told == [(0, 2), (1, 2), (2, 2)]
