"""Documents for the stores' tests, with vectors that the test chooses."""

import numpy as np

from leadline.core.records import Chunk, Document
from leadline.index.base import Entry


def unit(*numbers):
    vector = np.array(numbers, np.float32)
    return vector / np.linalg.norm(vector)


def entry(name, *texts, source=None, title="", vector=(1, 0, 0), metadata=None, **chunk_fields):
    """A document with a chunk for each text."""
    text = "\n".join(texts)
    chunks, start = [], 0
    for piece in texts:
        chunks.append(Chunk(text=piece, start=start, end=start + len(piece), **chunk_fields))
        start += len(piece) + 1
    document = Document(id=name, source=source or f"/docs/{name}", title=title, text=text, metadata=metadata or {})
    return Entry(document, chunks, np.tile(unit(*vector), (len(chunks), 1)), f"print of {text}")
