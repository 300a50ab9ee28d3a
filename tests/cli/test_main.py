import errno
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from leadline.cli import options
from leadline.cli.main import leadline


@pytest.mark.parametrize("asked", ["", "default"])
def test_a_librarys_warning_is_shown_only_to_those_who_ask(asked):
    code = "import warnings, leadline.cli.main as m; m.leadline = lambda **_: warnings.warn('Retired.'); m.main()"
    environment = os.environ | {"PYTHONWARNINGS": asked}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert ("Retired." in done.stderr) == bool(asked)


def test_a_mistyped_command_gets_the_nearest():
    done = CliRunner().invoke(leadline, ["serch", "tides"])
    assert done.exit_code == 2 and "Did you mean 'search'?" in done.stderr


@pytest.mark.parametrize(
    ("fault", "cure"), [(OSError(errno.ENOSPC, "No space left"), "Free some disk space"), (MemoryError(), "memory")]
)
def test_a_machine_that_runs_out_gets_a_line_and_no_traceback(monkeypatch, fault, cure):
    def run_out():
        raise fault

    monkeypatch.setattr(options, "open_client", run_out)
    done = CliRunner().invoke(leadline, ["collections"], catch_exceptions=False)
    assert done.exit_code == 1 and cure in done.stderr


@pytest.mark.parametrize("command", [["add", "."], ["search", "fare"], ["ask", "What is the fare?"]])
@pytest.mark.parametrize(
    ("start", "cure"), [(60, "Upgrade Leadline"), (100, "from a backup")], ids=["newer", "damaged"]
)
def test_a_library_that_cannot_be_opened_is_explained_and_left_as_it_is(home, command, start, cure):
    CliRunner().invoke(leadline, ["collections"])
    with (home / "library.db").open("r+b") as file:
        file.seek(start)  # SQLite's header has the format at 60, and its list of tables begins at 100.
        file.write(b"\0\0\0\x63")
    before = (home / "library.db").read_bytes()
    done = CliRunner().invoke(leadline, command, catch_exceptions=False)
    assert done.exit_code == 1 and cure in done.stderr
    assert (home / "library.db").read_bytes() == before
