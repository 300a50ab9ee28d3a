"""The fixed wording of reports, in the question's language."""

import tomllib
from importlib.resources import files

from leadline.core.text.language import language

_PHRASES: dict[str, dict[str, str]] = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))


def phrase(key: str, question: str, **values: object) -> str:
    return _PHRASES.get(language(question), _PHRASES["en"])[key].format(**values)
