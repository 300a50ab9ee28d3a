"""`add --ray` on a real cluster. Ray asks cloud metadata addresses whatever its settings, so it gets no network."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from leadline.core.settings import Settings
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from leadline.models.pool import ModelPool

pytestmark = pytest.mark.live

PATIENCE = {
    "RAY_agent_register_timeout_ms": "600000",
    "RAY_gcs_rpc_server_connect_timeout_s": "120",
    "RAY_gcs_server_port_wait_time_s": "300",
    "RAY_gcs_server_request_timeout_seconds": "300",
    "RAY_health_check_failure_threshold": "100",
    "RAY_raylet_start_wait_time_s": "300",
    "RAY_worker_register_timeout_seconds": "600",
}
"""On a busy machine, Ray's own limits take a slow process for a dead one."""


def test_a_two_node_cluster_in_a_network_namespace(tmp_path):
    from huggingface_hub import constants

    for name in (ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER):
        ModelPool(Settings()).embedder(name)
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        **PATIENCE,
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "HOME": str(tmp_path),
        "HF_HOME": constants.HF_HOME,
        "HF_HUB_OFFLINE": "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    isolated = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    checks = [sys.executable, "-m", "pytest", "-v", "--tb=short", Path(__file__).with_name("ray_checks.py")]
    with tempfile.TemporaryDirectory() as scratch:  # pytest's own paths are too long for Ray's sockets.
        done = subprocess.run([*isolated, *checks], env=environment | {"RAY_TMPDIR": scratch}, timeout=1500)
    assert done.returncode == 0
