from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.core.settings import Limits
from leadline.flow.source import Source
from leadline.flow.yaml_syntax import parse_yaml, read_yaml

PIECES = [*"{}[],\n1a~", ": ", "- ", "? ", "\n  ", "'1'", "1: ", "a: 1", "<<: ", "&x ", "*x", "!!int ", "! ", "\n---\n"]


def test_values_have_json_s_types_and_keys_stay_strings():
    assert read_yaml("1: [1, '1', no, true, {~: ~}]", 3) == {"1": [1, "1", "no", True, {"~": None}]}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(["%s", "[%s]", "a: 1\n%s", "{a: 1, %s}"]), st.lists(st.sampled_from(PIECES), max_size=4))
def test_what_is_read_quickly_has_no_slip_and_means_the_same(frame, pieces):
    source = Source(Limits(json_depth=2), text=frame % "".join(pieces))
    with suppress(ValueError):
        data = read_yaml(source.text, 2)
        parse_yaml(source)
        assert (source.data, source.faults) == (data, [])
