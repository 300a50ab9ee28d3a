import json
import os
import re
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from leadline import Flow, Leadline, RunError
from leadline.cli.main import leadline
from tests.models.scripted import Fail, Say
from tests.research import harbour
from tests.research.harbour import FARE
from tests.retrieval.library import chain

library, server = harbour.library, harbour.server
MAIN = "from leadline.cli.main import main; main()"


def run(*arguments, **options):
    return CliRunner().invoke(leadline, list(map(str, arguments)), catch_exceptions=False, **options)


def test_a_pipe_gets_markdown_and_progress_goes_to_stderr(library, server):
    done = run("ask", FARE, "--llm", "openai:m", "--llm-url", server.url)
    [saved] = json.loads(run("runs", "list", "--json").stdout)
    lead = re.search(r"\*\*12 euros\*\* \[1\] · \d\d% confidence", done.stdout)[0]
    body = f"# {FARE}\n\n{lead}\n\nThe ferry fare is 12 euros [1].\n\n## Sources\n\n1. fares.md"
    assert done.stdout == f"{body}\n\n*Leadline · {saved['run_id']}*\n"
    assert "Round 1" in done.stderr and "✓" not in done.stderr
    assert "3 model calls" in done.stderr


@pytest.mark.parametrize(("name", "start"), [("r.md", "# How"), ("r.HTML", "<!doctype html>"), ("r.json", '{"run_id"')])
def test_a_report_is_written_in_its_files_format_and_again_from_the_saved_run(library, tmp_path, name, start):
    assert run("ask", FARE, "-o", tmp_path / name).stdout == ""
    run("runs", "show", "last", "-o", tmp_path / f"again-{name}")
    assert (tmp_path / name).read_text("utf-8").startswith(start)
    assert (tmp_path / name).read_bytes() == (tmp_path / f"again-{name}").read_bytes()


@pytest.mark.parametrize(
    "flags",
    [
        ("-o", "report.pdf"),
        ("-o", "no/such/report.md"),
        ("--llm", "gpt"),
        ("--llm-url", "http://127.0.0.1:1"),
        ("--max-rounds", 0),
    ],
)
def test_wrong_usage_exits_2_before_any_work(library, flags):
    done = run("ask", FARE, *flags)
    assert (done.exit_code, "Error" in done.stderr, "Round" in done.stderr) == (2, True, False)


def test_a_refused_key_exits_1_with_one_line(library, server):
    server.script = {"any": Fail(401)}
    done = run("ask", FARE, "--llm", server.model)
    assert (done.exit_code, done.stderr.count("\n"), "refused the key" in done.stderr) == (1, 1, True)
    assert "runs resume" in run("runs", "show", "last").stderr


def test_without_a_named_model_none_is_called_or_even_imported(library, server):
    code = f"import atexit, sys; atexit.register(lambda: print('pydantic_ai' in sys.modules)); {MAIN}"
    environment = os.environ | {"OPENAI_API_KEY": "not-a-key", "OPENAI_BASE_URL": server.url}
    done = subprocess.run([sys.executable, "-c", code, "ask", FARE], env=environment, capture_output=True, text=True)
    assert ("12 euros" in done.stdout, done.stdout.split()[-1], server.requests) == (True, "False", [])


@pytest.mark.parametrize("crash", [True, False] if os.name == "posix" else [True])
def test_a_run_is_resumed_after_a_crash_or_ctrl_c(library, server, crash):
    reached = threading.Event()
    server.script["write"] = [lambda request: reached.set() or Say("", delay=60), server.script["write"]]
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {MAIN}"
    with subprocess.Popen(
        [sys.executable, "-c", code, "ask", FARE, "--llm", server.model], stderr=subprocess.PIPE
    ) as process:
        assert reached.wait(300)
        process.kill() if crash else process.send_signal(signal.SIGINT)
        said = process.communicate()[1].decode()
    [listed] = json.loads(run("runs", "list", "--json").stdout)
    assert listed["state"] == "interrupted"
    assert crash or f"leadline runs resume {listed['run_id']}" in said
    assert json.loads(run("runs", "resume", listed["run_id"], "--json").stdout)["reasoner"] == "llm"
    assert [request.duty for request in server.requests] == ["plan", "reflect", "write", "write"]
    assert "\tfinished\t" in run("runs", "list").stdout
    assert (run("runs", "remove", "last").exit_code, run("runs", "list", "--json").stdout) == (0, "[]\n")


def test_a_follow_up_keeps_the_flow_with_its_blocks_unless_it_names_another(library, tmp_path):
    guarded = chain(("intervene", {"rules": [{"block": ["fares.md"]}]}), "keyword")
    (file := tmp_path / "guarded.json").write_text(json.dumps(guarded))
    run("ask", "Who founded the Kestrel Line?", "--flow", file)
    assert "12 euros" not in run("ask", FARE, "--after", "last", "--json").stdout
    assert "12 euros" in run("ask", FARE, "--after", "last", "--flow", "keyword").stdout
    with Leadline() as client:
        client.ask(FARE, flow=Flow.load(guarded))
        with pytest.raises(RunError, match="Flow object"):
            client.ask(FARE, after="last")


def test_after_continues_a_run_and_the_conversation_is_written_and_removed_as_one(library, tmp_path):
    run("ask", "Who founded the Kestrel Line?", "--flow", "keyword")
    assert "*Understood as: When was the Kestrel Line founded?*" in run("ask", "when?", "--after", "last").stdout
    run("runs", "show", "last", "--conversation", "-o", tmp_path / "all.md")
    assert re.findall(r"(?m)^# (\w+)", (tmp_path / "all.md").read_text()) == ["Who", "when"]
    assert run("runs", "remove", "last", "--conversation").stderr.count("Removed") == 2
