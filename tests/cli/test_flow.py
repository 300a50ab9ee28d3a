import json

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from leadline.cli.main import leadline
from leadline.core.settings import Limits
from leadline.flow.parsing import read_source
from leadline.retrieval import PRESETS
from tests.flow.toys import node, spec


def flow(*arguments):
    return CliRunner().invoke(leadline, ["flow", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def broken(home):
    (home / "flows").mkdir()
    (home / "flows" / "broken.yaml").write_text("nodes:\n  - {name: a, processor: limt}\n")
    return home / "flows" / "broken.yaml"


def test_list_shows_flows_and_settings_and_only_warns_of_a_broken_flow(broken):
    done = flow("list")
    assert done.exit_code == 0
    assert "hybrid" in done.stdout
    assert f"Your own flows go in {broken.parent.resolve()}" in done.stdout
    assert "similarity=0.9" in done.stdout
    assert "leadline flow check broken" in done.stderr
    assert set(json.loads(flow("list", "--json").stdout)["flows"][0]) == {"name", "description", "variables", "file"}
    assert "rules[].pin[].source  string" in flow("list", "intervene").stdout


def test_every_setting_of_every_processor_is_typed_and_documented():
    processors = json.loads(flow("list", "--json").stdout)["processors"]
    assert len(processors) >= 11
    for processor in processors:
        assert processor["description"], processor["name"]
        for setting in processor["settings"]:
            assert setting["description"] and setting["type"] != "any", (processor["name"], setting["name"])


def test_check_passes_good_flows_and_points_at_faults(broken):
    assert flow("check", "keyword").exit_code == 0
    done = flow("check")
    assert done.exit_code == 1
    assert "deep: ok" in done.stdout
    assert done.stderr.startswith(f"{broken}:2:26: Unknown processor 'limt'. Did you mean 'limit'?")
    [fault] = json.loads(flow("check", broken, "--json").stdout)["faults"]
    assert (fault["line"], fault["column"], fault["path"]) == (2, 26, "nodes[0].processor")


def test_draw_takes_its_form_from_the_flag_or_the_files_name(tmp_path):
    assert flow("draw", "hybrid").stdout.startswith("●")
    assert flow("draw", "hybrid", "--format", "mermaid").stdout.startswith("flowchart")
    flow("draw", "hybrid", "-o", tmp_path / "flow.svg")
    assert (tmp_path / "flow.svg").read_text(encoding="utf-8").startswith("<svg")
    assert flow("draw", "hybrid", "-o", tmp_path / "none" / "flow.svg").exit_code == 2


def test_the_schema_accepts_the_presets_and_knows_each_processors_settings():
    schema = json.loads(flow("schema").stdout)
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    for preset in PRESETS.iterdir():
        validator.validate(read_source(preset, Limits()).data)
    validator.validate(spec({"a": node("intervene", rules=[{"when": "true"}])}, **{"$schema": "flow.schema.json"}))
    for wrong in node("limt"), node("limit", k=0), node("limit", rule="true"), {"processor": "filter"}:
        assert not validator.is_valid(spec({"a": wrong}))
