"""Before `ask` refuses an English question, it may take a second opinion.

"When can I start using my plot?" shares one word with "The plot is let from 1 March", so the ranker doubts that
sentence. If the reader points at words in it all the same, they and the question are made into a statement for the
entailment model to check. An answer that passes is given as a possible one. Many do not pass, so a question in the
document's own words is likelier to be answered.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.features import Judged, alike
from leadline.retrieval.answering.measures import lacks_the_measure
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.answering.statements import statement
from leadline.retrieval.corpus import file_name
from leadline.retrieval.rank import log_odds

VERIFIED = 0.75
"""The least chance at which a second opinion overturns a refusal. On the fitted questions, a third of the
guesses just below it were wrong."""
POSSIBLY = 0.55
"""The confidence of such an answer, which a report gives as a possible one. The first opinion was against it."""
_RANKER_SHARE = 0.3
"""What the ranker's log-odds count for beside the reader's, in choosing the one span that is verified."""
_LEAST_ODDS = -10.0


class Signs(NamedTuple):
    """Log-odds are divided by 10, as in `features`."""

    margin: float
    share: float
    place: float
    lead: float
    """How far the ranker puts the sentence ahead of the hit's others."""
    wrong_type: bool
    personal: bool
    """Neither the reader nor the entailment model knows who "I" is, so both doubt such a question's answer."""
    entailment: float


@dataclass(frozen=True)
class Guess:
    """The words that the reader points at in a sentence of the hit that was read in this place."""

    question: Question
    judged: Judged
    place: int
    sentence: Quotation

    @property
    def words(self) -> str:
        return self.judged.spans[self.sentence][0].text

    @property
    def premise(self) -> str:
        before = f"{self.sentence.before.text} " if self.sentence.before else ""
        return f"{self.judged.reading.label}. {before}{self.sentence.text}"

    @property
    def claim(self) -> str:
        return statement(self.question.text, self.words)

    @property
    def can_be_verified(self) -> bool:
        """The entailment model agrees too readily with some kinds of guess, so it is not asked about them."""
        lacks = lacks_the_measure(self.question, self.words) or self._lacks_the_subject or self._lacks_the_noun
        return not (lacks or self._only_describes or shows("whose_is_it", self.question.text))

    @property
    def _lacks_the_noun(self) -> bool:
        """Whether the premise lacks what a question is wholly about. To the model, any price may be "the deposit"."""
        if not (wanted := cue("copular").match(self.question.text)):
            return False
        held = alike(self.question, frozenset(content_terms(self.premise)))
        return bool((self.question.weights.keys() & content_terms(wanted[1])) - held)

    @property
    def may_be_of_a_stranger(self) -> bool:
        """Whether wording need not be why it failed: it has all that is asked, or a subject to set against a name."""
        has_a_subject = bool(self.question.names) and self.sentence.text.startswith("The ")
        return has_a_subject or self.question.asked.keys() <= alike(self.question, self.sentence.placed_terms)

    @property
    def _lacks_the_subject(self) -> bool:
        """Whether the premise and its file's name lack one of the question's figures, or all of one of its names."""
        held = set(content_terms(f"{self.premise} {file_name(self.sentence.hit)}"))
        return not self.question.figures <= held or any(map(held.isdisjoint, map(content_terms, self.question.names)))

    @property
    def _only_describes(self) -> bool:
        """Whether it is a plain word before one of the question's, as in "female mice" for "Which strain of mice?"."""
        following = re.search(rf"{re.escape(self.words)} (\w+)", self.sentence.text)
        is_plain = re.fullmatch(r"[a-z-]+", self.words) and not shows("number", self.words)
        return bool(is_plain and following and self.question.weights.keys() & content_terms(following[1]))

    def signs(self, entailment: float) -> Signs:
        extract, odds = self.judged.spans[self.sentence][1], dict(self.judged.sentences)
        return Signs(
            margin=extract.margin / 10,
            share=extract.share,
            place=1 / (1 + self.place),
            lead=(odds.pop(self.sentence) - max(odds.values(), default=_LEAST_ODDS)) / 10,
            wrong_type=not self.question.is_met_by(self.words, self.question.wants),
            personal=shows("personal", self.question.text),
            entailment=log_odds(entailment) / 10,
        )


def best_guess(question: Question, judged: Sequence[Judged]) -> Guess | None:
    """Tables are left to the code that reads them whole."""
    if question.language != "en" or shows("yes_or_no", question.text):
        return None
    odds = {
        (place, sentence): extract.margin + _RANKER_SHARE * each.sentences[sentence]
        for place, each in enumerate(judged)
        for sentence, (found, extract) in each.spans.items()
        if found.quotation and sentence in each.sentences and sentence.form != "row"
    }
    if not odds:
        return None
    place, sentence = max(odds, key=odds.__getitem__)
    return Guess(question, judged[place], place, sentence)
