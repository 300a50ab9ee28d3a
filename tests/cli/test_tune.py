import json

from click.testing import CliRunner

from leadline.cli.main import leadline
from tests.flow.toys import node, spec


def run(*arguments):
    return CliRunner().invoke(leadline, list(map(str, arguments)))


def test_a_tuned_flow_is_written_only_when_it_is_better(tmp_path):
    rows = {
        "corpus": [{"_id": f"d{n}", "text": f"Berth code{n}."} for n in range(20)],
        "queries": [{"text": f"code{n}", "document": f"d{n}"} for n in range(20)],
    }
    for name, records in rows.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    decoy = node("intervene", rules=[{"rewrite": "code0"}])
    nodes = {"decoy": decoy, "bad": node("keyword"), "good": node("keyword"), "fuse": node("fuse", weights={"good": 0})}
    (mine := tmp_path / "mine.json").write_text(json.dumps(spec(nodes, "decoy bad", "good fuse", "bad fuse")))
    tuned, again = tmp_path / "tuned.json", tmp_path / "again.json"

    first = run("tune", tmp_path, "--flow", mine, "-o", tuned, "--budget", 0.001)
    assert "fuse.weights.good: 0.0 → 1" in first.stdout
    assert "The gain is beyond noise" in first.stdout
    second = json.loads(run("tune", tmp_path, "--flow", tuned, "-o", again, "--budget", 0.001, "--json").stdout)
    assert (second["verdict"], second["before"]["score"]["mean"], again.exists()) == ("no_gain", 1, False)


def test_a_flow_is_not_written_where_its_paths_would_mean_something_else(tmp_path):
    (folder := tmp_path / "flows").mkdir()
    (folder / "mine.json").write_text(json.dumps(spec({"a": node("intervene", rules=[{"pin": [{"source": "a.md"}]}])})))
    result = run("tune", tmp_path, "--flow", folder / "mine.json", "-o", tmp_path / "tuned.json")
    assert (result.exit_code, "its own folder" in result.stderr) == (2, True)


def test_a_limit_that_is_not_a_number_is_refused(tmp_path):
    for flag in ("--budget", "--max-latency"):
        result = run("tune", tmp_path, "-o", tmp_path / "tuned.json", flag, "nan")
        assert (result.exit_code, f"'{flag}': nan is not a number" in result.stderr) == (2, True)
