import re
import socket
import subprocess
import sys

import httpx
from click.testing import CliRunner

from leadline.cli.main import leadline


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
