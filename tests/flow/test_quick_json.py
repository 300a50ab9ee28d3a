from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.core.settings import Limits
from leadline.flow.json_syntax import parse_json
from leadline.flow.quick_json import read_json
from leadline.flow.source import Source

PIECES = [*'{}[],:"\\/\n 1', '"a"', '"a":', '"//"', '",]"', "/*", "*/", "//", "NaN", "1e999", '"\\ud800"', "null"]


def test_comments_and_trailing_commas_are_passed_over_outside_strings():
    assert read_json('// one\n{"a": ["//", "/* */", ",]", "\\"",], /* "two" */ }') == {"a": ["//", "/* */", ",]", '"']}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(["[%s]", '{"a": 1%s}', "[1%s]"]), st.lists(st.sampled_from(PIECES), max_size=4))
def test_what_is_read_quickly_has_no_slip_and_means_the_same(frame, pieces):
    source = Source(Limits(), text=frame % "".join(pieces))
    with suppress(ValueError):
        data = read_json(source.text)
        parse_json(source)
        assert (source.data, source.faults) == (data, [])
