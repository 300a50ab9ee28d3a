import io

import pytest
from rich.console import Console

from leadline.cli import reports
from tests.research.export.outcomes import SENTENCE, answered, refusal


@pytest.fixture
def drawn(monkeypatch):
    def draw(report):
        colours = {"color_system": "standard", "no_color": False, "highlight": False}
        console = Console(file=io.StringIO(), force_terminal=True, width=80, **colours)
        monkeypatch.setattr(reports, "stdout", console)
        reports.deliver(report, None, False)
        return console.file.getvalue()

    return draw


@pytest.mark.parametrize(("confidence", "before", "colour"), [(0.87, "\n", 32), (0.4, "Possibly ", 33)])
def test_the_answer_leads_and_is_highlighted_in_its_sentence(drawn, confidence, before, colour):
    lead, _, rest = drawn(answered(confidence)).partition(f"{confidence:.0%} confidence")
    assert f"{before}\x1b[1;7;{colour}m12\x1b[0m [1]" in lead
    assert f"Since 2012 the fare is \x1b[1;{colour}m12\x1b[0m euros." in rest


def test_a_refusal_shows_the_nearest_passages_as_not_answering(drawn):
    _, _, listed = drawn(refusal()).partition("which do not answer it")
    assert listed.count(SENTENCE) == 3
    assert "2020/fares.md" in listed
