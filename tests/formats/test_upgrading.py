"""The first release's home folder is upgraded whole, whatever happens to the process that does it."""

import signal
import sys
from contextlib import closing

import pytest

from leadline.index.sqlite import SQLiteStore
from tests.formats import opening
from tests.formats.freeze import everything, thaw

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither fork nor SIGKILL.")

KILLS = 16


def outcome(home):
    held = everything(home)
    with closing(SQLiteStore(home / "library.db")) as store:
        return held, store.faults(), (home / "runs").exists()


def upgrade(home, fatal=None):
    """The exit code, and the number of steps that were reached."""
    processes = opening.processes()
    steps = processes.RawValue("i")
    process = processes.Process(target=opening.upgrade_in_steps, args=(thaw("0.1.0", home), steps, fatal))
    process.start()
    process.join()
    return process.exitcode, steps.value


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return upgrade(home := tmp_path_factory.mktemp("undisturbed")), home


@pytest.mark.parametrize("nth", range(KILLS))
def test_an_upgrade_that_is_killed_is_finished_by_the_next(undisturbed, home, nth):
    (code, steps), whole = undisturbed
    assert (code, steps > KILLS) == (0, True)
    fatal = steps - steps * nth // KILLS
    assert upgrade(home, fatal) == (-signal.SIGKILL, fatal)
    assert outcome(home) == (everything(whole), [], False)


def test_processes_that_open_it_at_once_all_succeed_without_a_warning(undisturbed, home):
    processes = opening.processes()
    arguments = thaw("0.1.0", home), processes.Barrier(3)
    rivals = [processes.Process(target=opening.upgrade, args=arguments) for _ in range(3)]
    for process in rivals:
        process.start()
    assert [process.join() or process.exitcode for process in rivals] == [0, 0, 0]
    assert outcome(home) == (everything(undisturbed[1]), [], False)
