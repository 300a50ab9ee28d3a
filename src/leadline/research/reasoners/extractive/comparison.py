"""A question that compares two things, as the same questions asked of each. English only.

In English, the same question is asked of each side, and code compares the two answers by date, length of life, amount,
country or wording. `working` shows the comparison, such as `1911 < 1952`. Asked what both have, it gives what their
answers share. Asked "Which is electric, A or B?", it gives the one side that the documents say it of. Units are not
converted, and silence is never taken for a no. If the answers cannot be compared, both are quoted with no short answer.
"""

import re
from dataclasses import dataclass
from typing import Literal

from leadline.core.text.names import searchable_names
from leadline.core.text.words import negations
from leadline.research.reasoners.extractive.cues import AMOUNTS, EVENTS, cue, shows
from leadline.research.reasoners.extractive.description import Description
from leadline.retrieval.answering.question import asks

Measure = Literal["date", "lifespan", "amount", "country", "trait", "statement"]

_CHOICES = ("choice_after", "choice_out_of", "choice_before", "choice_within", "choice_inverted")
_BORN = "When was {} born?"
_SINGULAR = {"are": "is", "were": "was", "do": "does"}


@dataclass(frozen=True)
class Comparison:
    """Each of the `askings` has "{}" for one of the `options`, or for whoever has the `role` in it.

    A choice wants the option with `less` or `more` of the measure, or `either` one that a statement is true of.
    `shared` wants what both have, and the others want a yes or a no.
    """

    options: tuple[str, str]
    askings: tuple[str, ...]
    measure: Measure
    wanted: Literal["less", "more", "either", "shared", "same", "both"]
    role: str = ""

    @property
    def said(self) -> str:
        """What a statement says of both."""
        return self.askings[0].removeprefix("{}: ")

    @property
    def questions(self) -> dict[str, Description | None]:
        """Those of the first option and then of the second, each with the description in it that stands for a name."""
        asked = {}
        for option in self.options:
            for before, _, after in (each.partition("{}") for each in self.askings):
                side = f"the {self.role} of {option}" if self.role else option
                described = Description(before.strip(), side, after.strip(" ?"), self.role)
                asked[before + side + after] = described if self.role else None
        return asked


def comparison(question: str) -> Comparison | None:
    text = " ".join(question.split()).removesuffix("?").rstrip(" .")
    readers = {"sharing": _sharing, "both_before": _both, "both_after": _both} | dict.fromkeys(_CHOICES, _choice)
    for form, read in readers.items():
        if found := cue(form).fullmatch(text):
            one, other = found["a"].strip(" ,"), found["b"].strip(" ,")
            if one != other and not shows("more_than_a_side", f"{one}\n{other}"):
                return read(found, (one, other))
    return _in_common(text)


def _choice(found: re.Match[str], options: tuple[str, str]) -> Comparison | None:
    asked = found["asked"].lower().removesuffix(" than the other")
    role = whose["role"] if (whose := cue("whose").search(asked)) else ""
    if (lived := cue("lifespan").search(asked)) and not role:  # With a role, a round has too few steps for it.
        return Comparison(options, (_BORN, EVENTS["died"]), "lifespan", "more" if lived["long"] else "less")
    if order := cue("order").search(asked):
        if event := cue("event").search(asked[: order.start()].rstrip()):
            asking = EVENTS.get(event[0], f"When was {{}} {event[0]}?")
        elif shows("age", order[0]) and shows("released", asked):
            asking = EVENTS["came out"]
        elif shows("age", order[0]):
            asking = _BORN if role or asked.startswith("who") else "When was {} born or founded?"
        else:
            return None
        return Comparison(options, (asking,), "date", "less" if shows("early", order[0]) else "more", role)
    if asking := _amount(asked):
        return Comparison(options, (asking,), "amount", "less" if shows("lesser", asked) else "more", role)
    stated = cue("either").fullmatch(found["asked"])
    if not stated or negations(asked) or shows("degree", asked) or not all(map(searchable_names, options)):
        return None
    return Comparison(options, (f"{{}}: {stated['said']}",), "statement", "either")


def _amount(asked: str) -> str:
    """The question for the figure that a comparative goes by, if there is one."""
    if counted := cue("counted").search(asked):
        verb = re.sub(r"ies$", "y", re.sub(r"^has$", "have", counted["verb"])).removesuffix("s")
        return f"How many {counted['things']} does {{}} {verb}?"
    if owned := cue("owned").search(asked):
        return f"What is the {owned['amount']} of {{}}?"
    return next((AMOUNTS[degree] for degree in AMOUNTS if re.search(rf" (is|was) (the )?({degree})$", asked)), "")


def _sharing(found: re.Match[str], options: tuple[str, str]) -> Comparison | None:
    trait, verb, role = found["trait"].lower(), (found["verb"] or "").strip(), found["role"] or ""
    if not role and (owners := [cue("role_of").fullmatch(each) for each in options])[0]:
        role, plural = owners[0]["role"], owners[0]["plural"]
        if not (plural or (owners[1] and owners[1]["role"] == role)):
            return None
        options = owners[0]["whose"], options[1] if plural or not owners[1] else owners[1]["whose"]
    if trait in ("country", "nationality") and shows("belongs", verb):
        asking = "What country is {} in?" if verb.endswith("in") else "What country is {} from?"
        return Comparison(options, (asking,), "country", "same", role)
    auxiliary = "is" if found["role"] else _SINGULAR.get(found["auxiliary"].lower(), found["auxiliary"].lower())
    if verb in ("", "of", "have", "share"):
        asking = f"{'Who' if shows('person', trait) else 'What'} is the {trait} of {{}}?"
    else:
        asking = f"What {trait} {auxiliary} {{}} {verb}?"
    return Comparison(options, (asking,), "trait", "same", role)


def _in_common(text: str) -> Comparison | None:
    found = asks(text) and shows("in_common", text) and cue("two_names").search(text)
    if not found or shows("manner", text) or " and " in text.replace(found[0], ""):
        return None
    asking = " ".join(cue("in_common").sub("", text.replace(found[0], "{}")).split())
    return Comparison((found["a"], found["b"]), (f"{asking}?",), "trait", "shared")


def _both(found: re.Match[str], options: tuple[str, str]) -> Comparison | None:
    if asks(found["said"]) or shows("choice", found["said"]):
        return None
    return Comparison(options, (f"{{}}: {found['said']}",), "statement", "both")
