"""The fixed wording of reports, in the question's language."""

import tomllib
from importlib.resources import files

from leadline.core.answers import SURE, Answer
from leadline.core.text.language import language
from leadline.core.text.markdown import escape

_PHRASES: dict[str, dict[str, str]] = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))

FLAGS = ("weak", "uncited", "contradicted", "unchecked")
"""The phrases that may follow a claim, in italics and brackets."""


def phrase(key: str, question: str, **values: object) -> str:
    return _PHRASES.get(language(question), _PHRASES["en"])[key].format(**values)


def headline(answer: Answer, question: str) -> str:
    """The Markdown that gives a short answer, with its working and its marks."""
    text = f"**{escape(answer.text)}**"
    if working := escape(answer.working or ""):
        text += f" = {working}" if working.startswith("(") else f" ({working})"
    marks = "".join(f"[{n}]" for n in answer.citations)
    return f"{text if answer.confidence >= SURE else phrase('possibly', question, text=text)} {marks}"


def confidence(chance: float, question: str) -> str:
    """It is never rounded up to a certainty."""
    return phrase("confidence", question, chance=min(chance, 0.99))
