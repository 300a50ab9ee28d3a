"""Work is counted in calls, which no load on the machine changes. benchmarks/stress.py measures time and memory."""

import itertools
import sys

import pytest

from leadline import parsers
from leadline.core.settings import Settings
from leadline.ingest import chunking
from tests import awkward


class Words:
    max_tokens = 254

    def count_tokens(self, text):
        return len(text) // 4


def calls(folder):
    counter = itertools.count()
    [file] = folder.iterdir()
    sys.setprofile(lambda *_: next(counter))
    try:
        chunking.split(parsers.read(file, Settings()).documents[0], Words())
    finally:
        sys.setprofile(None)
    return next(counter)


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (awkward.long_line, 30_000),
        (awkward.long_chinese_line, 30_000),
        (awkward.long_word, 30_000),
        (awkward.long_pdf, 4),
    ],
)
def test_ten_times_the_input_is_read_and_chunked_in_about_ten_times_the_calls(tmp_path, make, size):
    make(tmp_path / "small", size)
    make(tmp_path / "large", size * 10)
    calls(tmp_path / "small")  # Imports are not counted.
    assert calls(tmp_path / "large") < 20 * calls(tmp_path / "small")
