"""A real Milvus server process on loopback: Milvus Lite's, which `pip install ".[live]"` brings.

To keep one running for your own commands:

    python -m tests.live.milvus FOLDER
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch


class Milvus:
    """A context manager. After `stop`, `start` brings the same data back at the same address."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"milvus://127.0.0.1:{self.port}"
        self.process = None

    def start(self):
        command = [sys.executable, "-m", "milvus_lite", "server", "--data-dir", self.folder / "data"]
        log = self.folder / "milvus.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(self.port)],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
                return
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"Milvus did not start: {log.read_text()[-500:]}")

    def stop(self):
        """Kill it, as a crash would."""
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


@contextmanager
def requests_sent():
    """A list that gains the name of every gRPC call on the connections that are made meanwhile."""
    import grpc

    sent, connect = [], grpc.insecure_channel

    class Counter(grpc.UnaryUnaryClientInterceptor):
        def intercept_unary_unary(self, send, details, request):
            sent.append(details.method.rpartition("/")[2])
            return send(details, request)

    def counted(*arguments, **options):
        return grpc.intercept_channel(connect(*arguments, **options), Counter())

    with patch.object(grpc, "insecure_channel", counted):
        yield sent


@contextmanager
def files_kept():
    """A function that has the stores forget the chunks and texts of files that they have kept meanwhile."""
    from leadline.index.milvus.kept import Kept

    files, put = [], Kept.put

    def noted(kept, manifest, name, *rest):
        if name[0] in ("rows", "text"):
            files.append((kept, manifest, name))
        put(kept, manifest, name, *rest)

    def forget():
        while files:
            put(*files.pop(), None, 0)

    with patch.object(Kept, "put", noted):
        yield forget


def wait_for_cache():
    for thread in threading.enumerate():
        if thread.name == "leadline-cache":
            thread.join()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Milvus(sys.argv[1]) as server:
        print(f"--store {server.url}", flush=True)
        server.process.wait()
