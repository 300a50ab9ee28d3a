"""Commands with no network, no right to write or no room, made for real with Linux's namespaces and capabilities."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from leadline import Leadline
from leadline.index.sqlite import SQLiteStore
from tests.awkward import past_the_limits

pytestmark = pytest.mark.live

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTION = "Who built the Marigold?"
UNSHARE = ["unshare", *(["--map-root-user"] if os.geteuid() else [])]
OFFLINE = [*UNSHARE, "--net"]
# Without these, root obeys the modes of files as any user does, and can still run a Python that is in its own home.
AS_A_USER = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
COMMANDS = """
import json, subprocess, sys
from click.testing import CliRunner
from leadline.cli.main import leadline

results = []
for step in json.loads(sys.argv[1]):
    if isinstance(step, str):
        subprocess.run(step, shell=True, check=True)
    else:
        done = CliRunner().invoke(leadline, step, catch_exceptions=False)
        results.append({"code": done.exit_code, "out": done.stdout, "err": done.stderr})
print(json.dumps(results))
"""


def run(place, *steps, **environment):
    """The result of each of Leadline's commands, all in one process. A step that is a string is for the shell."""
    command = [*place, sys.executable, "-c", COMMANDS, json.dumps(steps, default=str)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return [SimpleNamespace(**result) for result in json.loads(done.stdout)]


def failures(doctor):
    findings = json.loads(doctor.out)["findings"]
    return {finding["check"]: finding["message"] for finding in findings if finding["status"] == "failed"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A library, whose making leaves the English embedder and the ranker in the cache."""
    folder = tmp_path_factory.mktemp("built")
    with Leadline(folder) as client:
        client.add(EXAMPLES / "harbour")
        assert client.ask(QUESTION).warnings == ()
    return folder


@pytest.fixture
def library(built, home):
    return shutil.copytree(built, home, dirs_exist_ok=True)


@pytest.fixture
def more(tmp_path):
    (tmp_path / "more").mkdir()
    for n in range(40):
        (tmp_path / "more" / f"{n}.txt").write_text(f"Crane {n} lifted its load.")
    return tmp_path / "more"


def test_with_the_models_cached_add_and_ask_need_no_network(built):
    no_route = "test $(wc -l < /proc/net/route) -le 1"
    add, ask = run(OFFLINE, no_route, ["add", EXAMPLES / "harbour", "--json"], ["ask", QUESTION, "--json"])
    report = json.loads(ask.out)
    assert (add.code, ask.code, report["status"], report["warnings"]) == (0, 0, "complete", [])
    assert "Brandvold" in report["markdown"]


def test_offline_with_no_model_add_says_why_and_questions_fall_back_on_words(library, more, tmp_path):
    before = (library / "library.db").read_bytes()
    steps = ["add", more], ["search", "Marigold"], ["ask", QUESTION], ["doctor", "--json"]
    caches = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE"), str(tmp_path / "empty"))
    add, search, ask, doctor = run(OFFLINE, *steps, **caches)
    assert [each.code for each in (add, search, ask, doctor)] == [1, 0, 0, 1]
    assert all("Cannot download" in said and "HF_ENDPOINT" in said for said in (add.err, search.err, ask.err))
    assert "Brandvold" in search.out and "Brandvold" in ask.out
    assert list(failures(doctor)) == ["models"]
    assert (library / "library.db").read_bytes() == before


@pytest.mark.parametrize("how", ["modes", "mount"])
def test_a_read_only_home_can_be_searched_and_asked_and_not_added_to(library, more, how):
    place, lock = AS_A_USER, f"chmod -R a-w {library}"
    if how == "mount":
        place, lock = [*UNSHARE, "--mount"], f"mount --bind -o ro {library} {library}"
    steps = ["add", more], ["search", "Marigold"], ["ask", QUESTION], ["runs", "show", "last"], ["doctor", "--json"]
    try:
        add, search, ask, show, doctor = run(place, lock, *steps)
    finally:
        subprocess.run(["chmod", "-R", "u+w", library], check=True)
    assert [each.code for each in (add, search, ask, show, doctor)] == [1, 0, 0, 0, 1]
    assert "a folder that you can write to" in add.err and "cannot be saved" in ask.err
    assert all("Brandvold" in each.out for each in (search, ask, show))
    assert list(failures(doctor)) == ["home"]


def test_a_full_disk_loses_nothing_and_add_goes_on_once_there_is_room(built, home, more, tmp_path):
    add = ["add", more, "--json"]
    full, search, ask, doctor, midway, again = run(
        [*UNSHARE, "--mount"],
        f"mount -t tmpfs -o size=8m tmpfs {home} && cp -r {built}/. {home} && ! cat /dev/zero > {home}/filler",
        *(add, ["search", "Marigold"], ["ask", QUESTION], ["doctor", "--json"]),
        f"truncate -s -64K {home}/filler",
        add,
        f"rm {home}/filler",
        add,
        f"cp -r {home} {tmp_path}/after",
    )
    assert [each.code for each in (full, search, ask, doctor, midway, again)] == [1, 0, 0, 1, 1, 0]
    assert all("Free some disk space" in said for said in (full.err, midway.err, failures(doctor)["home"]))
    assert "Brandvold" in search.out and "Brandvold" in ask.out and "cannot be saved" in ask.err
    with closing(SQLiteStore(tmp_path / "after" / "library.db")) as after, Leadline(built) as before:
        assert after.faults() == []
        assert after.collections()[0].documents == before.collections()[0].documents + 40


def test_input_past_each_limit_is_refused_by_name_under_a_cap_on_memory_and_time(tmp_path):
    capped = ["prlimit", f"--data={2**31}", "--cpu=120"]
    with past_the_limits(tmp_path) as cases:
        # Whether a file is read within a time depends on the machine.
        cases = [(limit, arguments) for limit, _, arguments, _ in cases if limit != "limits.read_seconds"]
        results = run(capped, *(arguments for _, arguments in cases), OPENBLAS_NUM_THREADS="1")
    for (limit, _), done in zip(cases, results, strict=True):
        assert done.code > 0 and limit in done.out + done.err
