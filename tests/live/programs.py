"""The programs that the live tests run, each installed when it is first asked for.

They come from Debian, or go into `.live/`. This needs no package, so it can run while `.venv` is being built:

    python3 tests/live/programs.py
"""

import os
import shutil
import socket
import subprocess
from pathlib import Path

LIVE = Path(__file__).resolve().parents[2] / ".live"
ELASTIC_VERSION = "9.5.0"


def chromium():
    return _from_debian("chromium", lambda: shutil.which("chromium"))


def searx():
    return _from_debian("searx", lambda: shutil.which("searx-run"))


def postgresql():
    """The folder of its programs."""
    return _from_debian("postgresql", lambda: max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default="")).parent


def ollama():
    return shutil.which("ollama") or _from_conda_forge("ollama", "0.24.0=cpu*") / "bin" / "ollama"


def opensearch():
    """The folder that holds it and its Java."""
    prefix = _from_conda_forge("opensearch", "3.5.0")
    for folder in ("plugins", "logs"):
        (prefix / "libexec" / "opensearch" / folder).mkdir(exist_ok=True)
    return prefix


def elastic_request_converter():
    """An npm package, which holds the specification of Elasticsearch's API."""
    if not (archive := LIVE / f"elastic-request-converter-{ELASTIC_VERSION}.tgz").exists():
        LIVE.mkdir(exist_ok=True)
        _run("npm", "pack", "--silent", f"@elastic/request-converter@{ELASTIC_VERSION}", cwd=LIVE)
    return archive


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _from_debian(package, find):
    if not find():
        if os.geteuid():
            raise RuntimeError(f"The live tests need {package}. Run: sudo apt-get install {package}")
        _run("apt-get", "update", "-qq")
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        _run("apt-get", "install", "-qqy", "--no-install-recommends", package, env=quiet)
    return find()


def _from_conda_forge(package, version):
    if not (LIVE / package / "bin" / package).exists():
        _run("micromamba", "create", "-qy", "-p", LIVE / package, "-c", "conda-forge", f"{package}={version}")
    return LIVE / package


def _run(installer, *arguments, **options):
    if not shutil.which(installer):
        raise RuntimeError(f"The live tests need `{installer}` on the PATH, to run: {installer} {arguments[0]}")
    subprocess.run([installer, *arguments], stdout=subprocess.DEVNULL, check=True, **options)


if __name__ == "__main__":
    for install in (chromium, searx, postgresql, ollama, opensearch, elastic_request_converter):
        install()
