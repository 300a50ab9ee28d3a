from leadline import Indexing
from leadline.cli import display


def test_a_long_add_says_how_far_it_is_in_a_log_and_a_short_one_says_nothing(monkeypatch, capsys):
    progress = Indexing(done=1, total=4, documents=7, source="a.md")
    for seconds, said in (float("inf"), ""), (0, "Indexing: 7 documents, 25%\n"):
        monkeypatch.setattr(display, "LOG_SECONDS", seconds)
        display.Display()(progress)
        assert capsys.readouterr().err == said
