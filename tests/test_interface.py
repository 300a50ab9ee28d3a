import ast
import re
from pathlib import Path

import pytest

import leadline
from tests import interface


@pytest.fixture(scope="module")
def current():
    return interface.current()


def test_nothing_that_was_promised_has_changed_or_gone(current):
    assert sorted(interface.pinned() - current) == [], "Programs depend on these. Keep them working."


def test_all_that_is_public_is_pinned(current):
    assert sorted(current - interface.pinned()) == [], "If these can be kept for ever, pin them with `make docs`."


def test_editors_see_the_names_that_load_at_run_time():
    stub = ast.parse(Path(leadline.__file__).with_suffix(".pyi").read_text("utf-8"))
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    seen = {name.asname: node.module.removeprefix("leadline.") for node in imports for name in node.names}
    assert seen == leadline._HOMES


def test_the_blocking_client_has_every_method_of_the_async_one():
    blocking, awaited = (
        {name for name in dir(client) if not name.startswith("_")}
        for client in (leadline.Leadline, leadline.AsyncLeadline)
    )
    assert blocking == awaited


def test_the_manual_names_every_export_and_method():
    page = (Path(__file__).parents[1] / "docs/reference/python.md").read_text("utf-8")
    names = [*leadline.__all__, *(name for name in dir(leadline.Leadline) if not name.startswith("_"))]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
