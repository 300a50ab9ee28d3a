import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from leadline import Flow, FlowError, Hit, Recall
from tests.flow.toys import ids, load, node, spec

PLUG_IN = Path(__file__).parents[2] / "plugins" / "leadline-recency"


class Dated(Recall):
    def process(self, ctx, hits):
        return [Hit(id=i, text=i, score=s, metadata={"year": y}) for i, s, y in (("o", 1, 2004), ("n", 0.6, 2024))]


def register(folder, package, entry):
    info = folder / f"{package}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[leadline.processors]\n{entry}\n")


async def test_an_installed_package_adds_its_processor(tmp_path, monkeypatch):
    data = spec(
        {"a": node("dated"), "b": node("recency", half_life=10), "z": node("limit")}, "a b", "b z newest == 2024"
    )
    with pytest.raises(FlowError, match="Unknown processor 'recency'"):
        load(data, dated=Dated)
    source = shutil.copytree(PLUG_IN, tmp_path / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "site", source], check=True
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    result = await load(data, dated=Dated).run("q")
    assert (ids(result.hits), result.hits[1].score) == ("no", 0.25)


def test_a_broken_plug_in_harms_only_the_flows_that_name_it(tmp_path, monkeypatch):
    register(tmp_path, "shaky", "shaky = no_such_module:Shaky")
    monkeypatch.syspath_prepend(tmp_path)
    assert Flow.load(spec({"a": node("limit")})).plan.output == "a"
    with pytest.raises(FlowError, match=r"'shaky' of shaky cannot be imported.*no_such_module"):
        Flow.load(spec({"a": node("shaky")}))


def test_a_plug_in_cannot_quietly_replace_another_processor(tmp_path, monkeypatch):
    register(tmp_path, "rival", "limit = rival:Limit")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(FlowError, match="both rival and leadline"):
        Flow.load(spec({"a": node("limit")}))


def test_loading_a_flow_imports_only_the_processors_that_it_names():
    script = f"""
import json, sys, leadline
leadline.Flow.load({spec({"a": node("limit")})!r})
print(json.dumps([name for name in sys.modules if name.startswith(("leadline.retrieval.", "numpy", "lark", "yaml"))]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert json.loads(done.stdout) == ["leadline.retrieval.filters"]
