"""docs/flows.md is run: its flows load, its code works, and its consoles show what the commands print."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from leadline import Flow
from leadline.cli.main import leadline
from leadline.rules.rule import Rule

PAGE = (Path(__file__).parents[2] / "docs" / "flows.md").read_text(encoding="utf-8")


def blocks(*languages):
    found = re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Each flow, saved under the name in its first line."""
    monkeypatch.chdir(tmp_path)
    for text in blocks("jsonc", "yaml"):
        Path(text.split()[1]).write_text(text, encoding="utf-8")
    return sorted(tmp_path.iterdir())


def test_the_flows_load(files):
    assert [Flow.load(file).name for file in files if file.stem != "broken"] == ["edited", "support"]


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.partition("\n")[0])
def test_a_command_prints_what_is_shown(files, block):
    command, _, shown = block.partition("\n")
    assert CliRunner().invoke(leadline, command.split()[2:]).output == shown


def test_the_rules_compile():
    for text in "".join(blocks("expr")).splitlines():
        assert not list(Rule(text).unknown_names(()))


def test_the_python_runs():
    names = {"__name__": __name__}
    exec("".join(blocks("python")), names)
    assert not names["result"].degraded
