"""A real OpenSearch on loopback: conda-forge's, which is kept in `.live/`. It has no k-NN plugin."""

import os
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.live import programs

NOBODY = 65534
JAVA = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -Xlog:disable"


def wait_until_up(process, url, log):
    deadline = time.monotonic() + 900
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(url, trust_env=False, timeout=60).is_success:
                return
        time.sleep(0.2)
    process.kill()
    raise RuntimeError(f"{url} did not come up: {log.read_text()[-1500:]}")


class OpenSearch:
    """A context manager. `admin` is an HTTP client for a test's own writes."""

    def __enter__(self):
        prefix, root = programs.opensearch(), os.geteuid() == 0
        self.folder = Path(tempfile.mkdtemp(prefix="opensearch-"))
        # It will not run as root, and its stand-in may be unable to enter a private home folder.
        if root and not all(folder.stat().st_mode & stat.S_IXOTH for folder in prefix.parents):
            prefix = shutil.copytree(prefix, self.folder / "programs", symlinks=True)
        home, config, port = prefix / "libexec" / "opensearch", self.folder / "config", programs.free_port()
        shutil.copytree(home / "config", config)
        options = (config / "jvm.options").read_text().splitlines()
        (config / "jvm.options").write_text("\n".join(line for line in options if "logs/" not in line))
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": 0,
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        (config / "opensearch.yml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
        for path in (self.folder, config, *config.rglob("*")) if root else ():
            os.chown(path, NOBODY, NOBODY)
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_JAVA_OPTS": JAVA,
            "OPENSEARCH_TMPDIR": str(self.folder),
        }
        log = self.folder / "output.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [home / "bin" / "opensearch"],
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **({"user": NOBODY, "group": NOBODY, "extra_groups": []} if root else {}),
            )
        self.url = f"http://127.0.0.1:{port}"
        wait_until_up(self.process, f"{self.url}/_cluster/health?wait_for_status=yellow", log)
        self.admin = httpx.Client(base_url=self.url, trust_env=False, timeout=120)
        return self

    def __exit__(self, *_):
        self.admin.close()
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    @contextmanager
    def frozen(self):
        """It takes connections and answers none, as in a long pause for garbage collection."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)
