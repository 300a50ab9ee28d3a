"""`leadline serve --workers 2`, as processes."""

import re
import subprocess
import sys
import threading
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.research import harbour
from tests.research.harbour import FARE, steps
from tests.server.serving import events, eventually, signed_in

pytestmark = pytest.mark.live
library, server = harbour.library, harbour.server
SERVE = [sys.executable, "-c", "from leadline.cli.main import main; main()", "serve", "--port", "0", "--workers", "2"]


def test_a_worker_that_dies_is_replaced_and_its_run_can_be_resumed(library, server, tmp_path):
    def workers():
        return [each for each in psutil.Process(process.pid).children() if "spawn_main" in " ".join(each.cmdline())]

    def having(port):
        return next(each for each in workers() for link in each.net_connections() if link.raddr[1:] == (port,))

    root, go_on = signed_in("root", "--admin"), threading.Event()
    server.script["plan"] = lambda _: go_on.wait(300) and steps()
    command = [*SERVE, "--llm", server.model, "--watch", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            http = httpx.Client(base_url=url, headers=root | {"Connection": "close"}, timeout=300, trust_env=False)
            asked = {"question": FARE, "flow": "keyword", "stream": True}
            with suppress(httpx.RemoteProtocolError), http.stream("POST", "/v1/ask", json=asked) as reply:
                run = f"/v1/runs/{next(stream := events(reply))['run_id']}"
                assert all("leadline_busy_requests 1.0" in http.get("/metrics").text for _ in range(10))
                (dead := having(reply.extensions["network_stream"].get_extra_info("client_addr")[1])).kill()
                list(stream)
            eventually(lambda: http.get(run).json()["state"] == "interrupted")
            go_on.set()
            assert "12 euros" in http.post(f"{run}/resume").json()["markdown"]
            eventually(lambda: "leadline_busy_requests 0.0" in http.get("/metrics").text)
            eventually(lambda: len(set(workers()) - {dead}) == 2)
            (tmp_path / "new.txt").write_text("The buoy is red.")
            eventually(lambda: "is red" in http.post("/v1/search", json={"query": "buoy", "flow": "keyword"}).text)
            left = workers()
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate(timeout=300)[1]
    assert not any(each.is_running() for each in left)
