"""A library of any size, blended from real passages and their real vectors, since embedding a million takes hours.

A document takes its title from one real passage. Each of its chunks joins sentences of that passage, of one of its
nearest neighbours and of any other. The chunk's vector is a random blend of those three vectors, plus noise that has
the covariance of the real ones. Words thus keep their real frequencies, and half of the chunks also get a new word,
spliced from two real ones, so that the vocabulary grows with the library as a real one does.
"""

import random
import re

import numpy as np
from labelled import SCOPE, indexed, questions

from leadline.core.records import Chunk, Document
from leadline.index.base import Entry

SETS = ("2wiki", "hotpotqa", "musique")
TEAMS = 10
_CHUNKS_PER_DOCUMENT = 10
_DOCUMENTS_PER_FILE = 20
"""One in so many is a file with a name, which a question can select. The others are records, as in a JSONL file."""
_NEIGHBOURS = 50
_SHARES = (4, 2, 1, 3)
"""The mean shares of a vector's variance: the passage's, its neighbour's, the other's and the noise's."""


class Blender:
    def __init__(self, sets, indexes):
        self.hits, self.questions, vectors = [], [], []
        for name in SETS:
            store = indexed(sets / name, indexes).store
            hits = [hit for source in store.sources("default") for hit in store.chunks(source, SCOPE)]
            stored = store.vectors([hit.id for hit in hits], SCOPE)
            self.hits += [hit for hit in hits if stored[hit.id].any()]
            vectors += [stored[hit.id] for hit in hits if stored[hit.id].any()]
            self.questions += [question.text for question in questions(sets / name)]
        self.vectors = np.stack(vectors)
        self._mean = self.vectors.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(self.vectors.T))
        self._spread = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
        similarities = (some @ self.vectors.T for some in np.array_split(self.vectors, 50))
        self._near = np.concatenate([np.argpartition(-each, _NEIGHBOURS)[:, :_NEIGHBOURS] for each in similarities])
        self._sentences = [re.split(r"(?<=[a-z)]{2}\.)\s+", hit.text) for hit in self.hits]
        self._words = sorted({word for hit in self.hits for word in re.findall(r"\b[a-z]{6,}\b", hit.text)})

    def entries(self, chunks):
        """The same documents each time, with so many chunks in all."""
        return map(self.entry, range(chunks // _CHUNKS_PER_DOCUMENT))

    def entry(self, number):
        numbers, chooser = np.random.default_rng(number), random.Random(number)
        own = chooser.randrange(len(self.hits))
        parents = [
            (own, chooser.choice(self._near[own]), chooser.randrange(len(self.hits)))
            for _ in range(_CHUNKS_PER_DOCUMENT)
        ]
        noise = numbers.standard_normal((len(parents), len(self._mean)), np.float32) @ self._spread
        parts = np.concatenate([self.vectors[np.array(parents)] - self._mean, noise[:, None]], axis=1)
        weights = np.sqrt(numbers.dirichlet(_SHARES, len(parents))).astype(np.float32)
        vectors = self._mean + np.einsum("cp,cpd->cd", weights, parts)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        chunks, start = [], 0
        for text in (self._text(each, chooser) for each in parents):
            chunks.append(Chunk(text=text, start=start, end=start + len(text)))
            start += len(text) + 1
        title = self.hits[own].title
        file = f"/library/{number}/{title.replace('/', ' ')}.md" if number % _DOCUMENTS_PER_FILE == 0 else None
        document = Document(
            id=file or str(number),
            source=file or f"/library/{number // 1000}.jsonl",
            title=title,
            text="\n".join(chunk.text for chunk in chunks),
            metadata={"team": f"team {chooser.randrange(TEAMS)}", "year": chooser.randrange(2000, 2025)},
        )
        return Entry(document, chunks, vectors, "")

    def _text(self, parents, chooser):
        sentences = [chooser.choice(self._sentences[parent]) for parent in parents]
        if chooser.random() < 0.5:
            sentences.append(f"{chooser.choice(self._words)[:4]}{chooser.choice(self._words)[-4:]}.")
        return " ".join(sentences)
