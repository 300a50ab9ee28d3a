"""The real OCR engine. It is installed apart, since its presence changes how the other tests' scans are read."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.test_hard_places import OFFLINE

pytestmark = pytest.mark.live

ROOT = Path(__file__).parents[2]
PACKAGES = ROOT / ".live" / "ocr"
PINS = (
    *("rapidocr==3.10.0", "opencv-python-headless==5.1.0.95", "omegaconf==2.4.0"),
    *("numpy==2.4.6", "pillow==13.0.0", "pyclipper==1.4.0", "shapely==2.2.0"),
)
READ = "import sys; sys.path.append(sys.argv.pop(1)); from leadline.cli.main import main; main()"


def installed():
    if not (done := PACKAGES / "installed").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--upgrade"]
        subprocess.run([*pip, "--target", PACKAGES, *PINS], check=True)
        done.touch()
    return PACKAGES


def test_a_scan_is_read_with_no_network():
    scan = ROOT / "tests" / "parsers" / "cases" / "scan-with-stamp.pdf"
    done = subprocess.run([*OFFLINE, sys.executable, "-c", READ, installed(), "read", scan], capture_output=True)
    assert b"The bridge was repainted in May." in done.stdout, done.stderr
