import json

import pytest
from click.testing import CliRunner

from leadline.cli.main import leadline

LINES = [
    {"claim": "The ferry fare is 12 euros.", "evidence": "Tickets are sold on board. The ferry fare is 12 euros."},
    {"Claim": "The ferry fare is 15 euros.", "Evidence": ["The ferry fare is 12 euros."]},
    {"claim": "票价是12欧元。", "evidence": "The ferry fare is 12 euros."},
    {"claim": "The tide turns.", "evidence": ""},
]
TEXT = "\r\n".join(json.dumps(line, ensure_ascii=False) for line in LINES)


def check(data, *flags):
    return CliRunner().invoke(leadline, ["check", "-", *flags], input=data, catch_exceptions=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_line_gets_a_score(encoding):
    good, wrong, foreign, bare = map(json.loads, check(TEXT.encode(encoding), "--json").stdout.splitlines())
    assert good["support"] > 0.9 > 0.5 > wrong["support"]
    assert [each["verdict"] for each in (wrong, foreign, bare)] == ["contradicted", "supported", "unsupported"]


def test_the_plain_form_names_the_missing_figure():
    assert "contradicted  The ferry fare is 15 euros.  (not in the evidence: 15)" in check(TEXT).stdout


@pytest.mark.parametrize("line", ["{", "[]", '{"claim": "x"}', '{"claim": 1, "evidence": "x"}'])
def test_a_bad_line_is_named_before_anything_is_scored(line):
    done = check(f"{TEXT}\n{line}")
    assert (done.exit_code, done.stdout, "line 5" in done.stderr) == (1, "", True)
