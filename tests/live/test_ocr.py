"""OCR needs nothing but its package."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.test_hard_places import OFFLINE

pytestmark = pytest.mark.live

SCAN = Path(__file__).parents[1] / "parsers" / "cases" / "scan-with-stamp.pdf"


def test_a_scan_is_read_with_no_network():
    command = [*OFFLINE, sys.executable, "-c", "from leadline.cli.main import main; main()", "read", SCAN]
    done = subprocess.run(command, capture_output=True)
    assert b"The bridge was repainted in May." in done.stdout, done.stderr
