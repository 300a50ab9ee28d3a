import re
import socket
import subprocess
import sys

import httpx
from click.testing import CliRunner

from leadline.cli.main import leadline
from leadline.state.sqlite import SQLiteDatabase


def test_serve_says_where_it_is_and_ends_without_a_traceback(tmp_path):
    command = [sys.executable, "-c", "from leadline.cli.main import main; main()", "serve", "--port", "0"]
    with subprocess.Popen([*command, "--home", tmp_path], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            assert not httpx.get(f"{url}/v1/about", timeout=120, trust_env=False).json()["dynamic_flows"]
        finally:
            process.terminate()
        assert process.communicate(timeout=120)[1] == ""


def test_a_port_in_use_or_a_public_address_without_a_key_is_a_line_with_the_cure():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for flags, cure in ([], "--port"), (["--host", "0.0.0.0"], "LEADLINE_API_KEY"):
            result = CliRunner().invoke(leadline, ["serve", "--port", port, *flags])
            assert result.exit_code == 2
            assert cure in result.stderr


def test_moving_the_state_to_an_empty_database_does_not_open_a_teams_server(monkeypatch, tmp_path):
    assert CliRunner().invoke(leadline, ["users", "add", "ana"]).exit_code == 0
    monkeypatch.setenv("LEADLINE_STATE", "postgresql://leadline@127.0.0.1/leadline")
    monkeypatch.setattr("leadline.state.postgres.PostgresDatabase", lambda _: SQLiteDatabase(tmp_path))
    result = CliRunner().invoke(leadline, ["serve", "--port", "0"])
    assert result.exit_code == 2
    assert "leadline users add" in result.stderr
