import re
from pathlib import Path

import pytest

from leadline.settings import fields

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented_in_its_own_words():
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    documented = dict(re.findall(r"(?m)^\| `([\w.]+)` \|.*?\| (.+) \|$", page))
    assert documented == {".".join(path): " ".join(field.description.split()) for path, field in fields()}
