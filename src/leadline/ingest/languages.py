"""Which languages a document needs its embedder to read."""

from leadline.records import Document
from leadline.text.language import language

WINDOW = 1000
"""Characters judged at a time: about a chunk. A section in another language counts, and a name or a motto does not."""


def languages(document: Document) -> set[str]:
    """The language of each part of a document."""
    text = document.text
    step = len(text) // (len(text) // WINDOW + 1) + 1
    return {language(text[at : at + step]) for at in range(0, len(text), step)}
