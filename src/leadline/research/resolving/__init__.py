"""Making a follow-up stand alone without a language model. The result is a question that a person might have typed.

The rules know English and Chinese. After "Who built the Marigold?", "And the Petrel?" becomes "Who built the Petrel?",
and "When was it founded?" becomes "When was Brandvold Shipyard founded?" A question that names a subject of its own is
left alone. The rules cannot follow "the second one" or "the other".

A language model resolves a follow-up in its planning call. These rules take over if its wording drops a name or a
figure, or brings in one that nobody said. With `--web`, a search engine sees the resolved question, so it is made only
from the questions that were typed and from answers that cite the web alone.
"""

from collections.abc import Sequence

from leadline.research.resolving.cues import cue
from leadline.research.resolving.ellipsis import completed
from leadline.research.resolving.pronouns import with_referents
from leadline.research.resolving.subjects import Exchange, exchange, sentence
from leadline.research.resolving.topic import with_topic
from leadline.research.turn import Turn
from leadline.retrieval.answering.question import asks
from leadline.retrieval.corpus import Corpus

_LONGEST = 400
"""In characters. A longer question brings its own context."""


def resolve(question: str, history: Sequence[Turn], corpus: Corpus) -> str:
    """The question with what it leans on filled in, or as it is if it leans on nothing. It blocks."""
    earlier: list[Exchange] = []
    for turn in history:
        asked = turn.question[:_LONGEST] if turn.resolved else _resolve(turn.question[:_LONGEST], earlier, corpus)
        if (latest := exchange(asked, turn, corpus)).subjects or asks(asked):  # "Thank you" changes nothing.
            earlier.insert(0, latest)
    return _resolve(question, earlier, corpus)


def _resolve(question: str, earlier: Sequence[Exchange], corpus: Corpus) -> str:
    """`earlier` has the latest exchange first."""
    if not earlier or len(question) > _LONGEST:
        return question
    text = " ".join(question.split())
    bare = cue("opener").sub("", text) or text
    resolved = completed(text, earlier[0], corpus) or with_referents(bare, earlier, corpus)
    resolved = resolved or with_topic(bare, earlier, corpus)
    return sentence(resolved) if resolved else question
