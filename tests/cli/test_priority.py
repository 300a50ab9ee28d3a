import os
import subprocess
import sys

import pytest

from leadline.cli.priority import NICENESS

RUN = """
import os, sys
from leadline.cli.main import leadline
os.nice(int(sys.argv[1]))
leadline(sys.argv[2:], standalone_mode=False)
print(os.nice(0))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It has no niceness.")
@pytest.mark.parametrize(
    ("command", "given", "least"),
    [("add .", 0, NICENESS), ("reindex", 2, NICENESS), ("add .", NICENESS + 2, 0), ("collections", 0, 0)],
)
def test_only_indexing_gives_way_and_a_lower_priority_stands(tmp_path, command, given, least):
    done = subprocess.run([sys.executable, "-c", RUN, str(given), *command.split()], cwd=tmp_path, capture_output=True)
    assert int(done.stdout.split()[-1]) == max(min(os.nice(0) + given, 19), least)
