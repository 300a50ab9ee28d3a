import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from leadline.core.extras import install, install_extra

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"dev", "live"}))
def test_the_cure_names_an_extras_own_packages_and_never_leadline(extra):
    arguments = shlex.split(install_extra(extra).partition(" -m pip install ")[2])
    assert [name.split(">")[0].split("<")[0] for name in arguments] == [name.split(">")[0] for name in EXTRAS[extra]]


def test_the_cure_names_the_running_python_even_where_it_has_no_pip(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    assert shlex.split(install("a<9")) == ["/my tools/python", "-m", "pip", "install", "a<9"]
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert shlex.split(install("a<9")) == ["uv", "pip", "install", "--python", "/my tools/python", "a<9"]
