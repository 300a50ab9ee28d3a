"""A question that describes its subject in place of naming it, taken apart by its grammar. English only."""

import re
from dataclasses import dataclass

from leadline.core.text.names import name_spans
from leadline.core.text.words import normalize
from leadline.research.reasoners.extractive.cues import KIN, cue, shows
from leadline.retrieval.answering.question import asked_terms, asks

_LAST_WORDS = re.compile(r"(?<= )([a-z]+)(?: (?:of|in|at|from|to|for|by|with|on|up|out|after|as))?$")
_BE = r"\b(is|are|was|were|be|been)$"


@dataclass(frozen=True)
class Description:
    """Of "Who founded the firm that built X?", `text` is "the firm that built X" and `kind` is "firm"."""

    before: str
    text: str
    after: str
    kind: str
    kin: str = ""
    """The question's one word for both steps, such as "grandfather"."""

    @property
    def has_a_name(self) -> bool:
        """Whether it surely stands for a name. "The theme of X" may well be all the name that a thing has."""
        return shows("described_by_clause", self.text) or shows("person", self.kind)

    @property
    def question(self) -> str:
        """The question whose answer is the name."""
        if clause := re.fullmatch(r"(?:the|an?) (.*?),? (?:that|who|which) (?!the )([a-z].*)", self.text):
            return f"Which {clause[1]} {clause[2]}?"
        return f"{'Who' if shows('person', self.kind) else 'What'} is {self.text}?"

    def asked_of(self, name: str) -> str:
        """The question with a name in the place of the description."""
        return " ".join(filter(None, (self.before, name, self.after))).replace(" 's", "'s") + "?"


def description(question: str) -> Description | None:
    """The innermost description, if something is still asked once a name has taken its place."""
    text = normalize(question).rstrip(" ?.")
    if shows("choice", text):
        return None
    if not asks(" ".join(text.split()[:2])):
        return _opening(text)
    if (relative := cue("kin_of").fullmatch(text) or cue("kin_owned").fullmatch(text)) and relative["kin"] in KIN:
        near, far = KIN[relative["kin"]].split()
        near = "mother" if relative["maternal"] else near
        return Description(f"Who is the {far} of", f"the {near} of {relative['of']}", "", near, relative["kin"])
    for form in ("described_by_clause", "described_by_rank", "described_by_owner", "described_by_relation"):
        for opening in reversed(list(cue(form).finditer(text))):
            before, rest = text[: opening.start()].strip(), text[opening.start() :]
            end = len(opening[0]) if form == "described_by_owner" else _end(before, rest)
            found = Description(before, rest[:end].strip(" ,"), rest[end:].strip(), opening["kind"].lower())
            real = found.has_a_name if form == "described_by_owner" else not _is_passive(found)
            if real and end >= len(opening[0]) and asked_terms(f"{found.before} {found.after}"):
                return found
    return None


def _opening(text: str) -> Description | None:
    """The subject of a question that is put as a statement: "The yard that built the Petrel was founded by whom?"."""
    if not (found := cue("asked_last").fullmatch(text)) or asks(
        re.sub(r"\b(who|which|whose|where)\b", "", found["subject"])
    ):
        return None
    subject = found["subject"][0].lower() + found["subject"][1:]
    opening = cue("described_by_clause").match(subject) or cue("described_by_relation").match(subject)
    return opening and Description("", subject, found["asked"], opening["kind"].lower())


def _is_passive(found: Description) -> bool:
    """Whether what looks like a clause is the question's own verb: "To what torque are the bolts tightened in F?"."""
    clause = cue("described_by_clause").match(found.text)
    if not (clause and re.search(r"ed \w+$", clause[0])) or found.after or not re.search(_BE, found.before):
        return False
    return not (shows("copular", found.before) and clause[0].endswith(" by"))


def _own_verb(rest: str, last: re.Match[str]) -> bool:
    return shows("ends_in_be", rest[: last.start()].rstrip())


def _end(before: str, rest: str) -> int:
    """Where a description ends. If it is the question's subject, as in "When did … open?", a verb follows it."""
    if trailing := cue("trailing").search(rest):
        return trailing.start("own" if trailing["own"] else "verb")
    last = _LAST_WORDS.search(rest)
    passive = shows("ends_in_be", before) and last and shows("participle", last[1]) and not _own_verb(rest, last)
    if not (last and (passive or shows("has_do", before))):
        return len(rest)
    names = name_spans(rest)
    # In "the town where X was born", the words after the name are the description's own.
    if names and not shows("verb_follows_name", rest[: names[-1][0]]) and rest[names[-1][1] :].startswith(" "):
        return names[-1][1]
    return last.start()
