"""Schemathesis makes requests from the OpenAPI document, valid and not, and checks the replies against it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.research import harbour
from tests.server.serving import serving

pytestmark = pytest.mark.live
library = harbour.library

KEY = "a-key-for-tests"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_generated_request_gets_a_server_error_or_a_reply_outside_the_document(library, tmp_path):
    with serving(key=KEY, dynamic=True, max_rounds=1) as http:
        command = [Path(sys.executable).with_name("schemathesis"), "run", str(http.base_url.join("/openapi.json"))]
        options = f"--checks {CHECKS} --phases examples,coverage,fuzzing --max-examples 10 --seed 1 --no-shrink"
        options += " --request-timeout 120 --suppress-health-check all --no-color"
        done = subprocess.run(
            [*command, *options.split(), "--header", f"Authorization: Bearer {KEY}"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": "0"},
            capture_output=True,
            text=True,
            timeout=900,
        )
    assert done.returncode == 0, done.stdout + done.stderr
