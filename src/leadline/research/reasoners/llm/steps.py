"""From a planner's reply, in whatever shape it came, to steps that stand alone."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from leadline.core.errors import ModelError
from leadline.core.text.names import searchable_names
from leadline.core.text.words import content_terms
from leadline.models.replies import json_values, list_items
from leadline.research.plan import REFERENCE, Step
from leadline.research.reasoners.llm.prompts import prompt
from leadline.research.turn import Turn

LONGEST_QUESTION = 300

_QUESTION_KEYS = ("question", "query", "sub_question", "subquestion", "search", "text", "q")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NO_STEPS = ("irrelevant", "collections", "after")
_OTHER_REFERENCE = re.compile(
    r"[\[{<(]?\b(?:the )?answer (?:to|of|from) (?:step |search |question |#)(\d+)[\]}>)]?", re.I
)
_PRONOUN = re.compile(
    r"\b(?:(?P<person>he|she|him)|(?P<persons>his|her)|(?P<thing>it|they|them)|(?P<things>its|their)"
    r"|(?P<pointed>(?:this|these|those|(?<=\b(?:of|in|is|as|by|to|id) )that) (?!year|month|week|quarter)[a-z]+))\b"
    r"|(?<![其吉])(?:(?P<han_person>[他她](?!汀)们?)|(?P<han_thing>它们?|^该\w\w|^其(?![他它中余实次])))",
    re.IGNORECASE,
)
_EMPTY_IT = re.compile(r"(?i)\b(?:does|did|is|was|would|will) it \w+ (?:to|that)\b")
_ASKS_FOR_A_NAME = re.compile(r"(?i)^(?:in |at |to )?(?:who|whom|which|where)\b|^what (?:is|was) the name|谁|哪")


@dataclass
class Proposal:
    steps: list[Step] = field(default_factory=list)
    irrelevant: list[str] = field(default_factory=list)
    resolved: str = ""


def schema(collections: Sequence[str], most: int, reflecting: bool, resolving: bool = False) -> dict[str, Any]:
    """The JSON schema of a plan or a reflection. A resolved question comes first, so that the steps follow from it."""
    text = {"type": "string"}
    step: dict[str, Any] = {"id": {"type": "integer"}, "question": text}
    extra = {}
    if len(collections) > 1:
        name = {"type": "string", "enum": list(collections)}
        step["collections"] = {"type": "array", "items": object_of(name=name, query=text)}
        if reflecting:
            extra["irrelevant"] = {"type": "array", "items": name}
    first = {"resolved": text} if resolving else {}
    return object_of(**first, steps={"type": "array", "items": object_of(**step), "maxItems": most}, **extra)


def object_of(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def read_proposal(reply: str, question: str, earlier: Sequence[Step], next_id: int) -> Proposal:
    """Raises `ModelError` if the reply holds no list of searches. Collections are as the model named them."""
    entries, irrelevant = _entries(reply)
    proposal = Proposal(irrelevant=_strings(irrelevant))
    ids = {step.id: step.id for step in earlier}
    for place, entry in enumerate(entries, next_id):
        step = None if _copied(entry, question) else _step(entry, next_id + len(proposal.steps), ids)
        previous = proposal.steps[-1] if proposal.steps else None
        step = step and _standing_alone(_with_its_sign(step, question, previous), question, previous)
        given: int = entry["id"] if isinstance(entry.get("id"), int) else place
        ids.pop(given, None)
        if step:
            ids[given] = step.id
            proposal.steps.append(step)
    return proposal


def read_resolved(reply: str, question: str, history: Sequence[Turn]) -> str:
    """The question as the model made it stand alone, or nothing if that cannot be trusted.

    A small model may repeat an earlier question, drop what the follow-up names, or bring in a name from nowhere.
    """
    given = (value.get("resolved") for value in json_values(reply) if isinstance(value, dict))
    resolved = next((" ".join(_CONTROL.sub(" ", each).split()) for each in given if isinstance(each, str)), "")
    said = set(content_terms(" ".join([question, *(f"{turn.question} {turn.answer}" for turn in history)])))
    terms = set(content_terms(resolved))
    repeats = any(resolved == turn.question != question for turn in history)
    if not terms or repeats or len(resolved) > len(question) + LONGEST_QUESTION:
        return ""
    return resolved if _particulars(question) <= terms and _particulars(resolved) <= said else ""


def _particulars(text: str) -> set[str]:
    """The terms of a text's figures, and of the names that do not merely open it."""
    named = (name for name in searchable_names(text) if " " in name or not text.startswith(name))
    return {*content_terms(" ".join(named)), *(term for term in content_terms(text) if term.isdigit())}


def _copied(entry: Mapping[str, Any], question: str) -> bool:
    """Whether a step is about one of the prompt's examples, which a small model takes for part of the task."""
    return any(name in _question(entry) and name not in question for name in prompt("example_names").split())


def _entries(reply: str) -> tuple[list[dict[str, Any]], object]:
    for value in json_values(reply):
        if (entries := _find_list(value)) is not None:
            return entries, value.get("irrelevant") if isinstance(value, dict) else None
    if items := list_items(reply) or [line for line in reply.splitlines() if line.rstrip().endswith(("?", "？"))]:
        return [{"question": item} for item in items], None
    raise ModelError("The model's reply held no list of searches.")


def _find_list(value: object, depth: int = 0) -> list[dict[str, Any]] | None:
    """The first list of searches in a JSON value, whatever it is called or wrapped in."""
    if isinstance(value, list):
        entries = [{"question": each} if isinstance(each, str) else each for each in value]
        entries = [each for each in entries if isinstance(each, dict) and _question(each)]
        if entries or not value:
            return entries
    if depth < 4 and isinstance(value, dict | list):
        inner = [each for key, each in value.items() if key not in _NO_STEPS] if isinstance(value, dict) else value
        found = [each for each in (_find_list(each, depth + 1) for each in inner) if each is not None]
        if found:
            return max(found, key=len)
    return [value] if isinstance(value, dict) and _question(value) else None


def _question(entry: Mapping[str, Any]) -> str:
    return next((_line(entry[key]) for key in _QUESTION_KEYS if isinstance(entry.get(key), str)), "")


def _line(text: str) -> str:
    line = " ".join(_CONTROL.sub(" ", text).split())
    return _OTHER_REFERENCE.sub(r"#\1", line)[:LONGEST_QUESTION]


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _step(entry: Mapping[str, Any], id_: int, ids: Mapping[int, int]) -> Step | None:
    """`ids` turns the model's numbers into ours. A step that refers to one that does not exist is no step."""
    question, routed = _question(entry), _routed(entry.get("collections") or entry.get("collection"))
    referred = [int(n) for n in REFERENCE.findall(question)]
    # A larger number is the subject's own, as in "ticket #4711".
    if not content_terms(REFERENCE.sub("", question)) or any(n not in ids and n <= id_ + 2 for n in referred):
        return None
    waits_for = {n: ids[n] for n in referred if n in ids}

    def renumbered(text: str) -> str:
        return REFERENCE.sub(lambda found: f"#{waits_for.get(int(found[1]), found[1])}", text)

    wordings = {
        name: renumbered(wording)
        for name, wording in routed.items()
        if wording and wording != question and {int(n) for n in REFERENCE.findall(wording)} == set(referred)
    }
    after = tuple(sorted(set(waits_for.values())))
    return Step(id=id_, question=renumbered(question), after=after, collections=tuple(routed), wordings=wordings)


def _routed(value: object) -> dict[str, str]:
    """Each named collection's wording, which may be empty."""
    if isinstance(value, dict) and "name" not in value:
        return {str(name): _line(each) if isinstance(each, str) else "" for name, each in value.items()}
    entries = value if isinstance(value, list) else [value]
    named = {str(each.get("name")): _question(each) for each in entries if isinstance(each, dict)}
    return dict.fromkeys(_strings(entries), "") | named


def _with_its_sign(step: Step, question: str, previous: Step | None) -> Step:
    """After "1. Who sang it?", a small model may write "What did 1 win?" and mean #1."""
    if not previous or step.after or str(previous.id) in question or not _ASKS_FOR_A_NAME.search(previous.question):
        return step
    bare = re.compile(rf"\b(is|was|did) {previous.id}(?='s| [a-z]*[a-rt-z]\b)")
    if not bare.search(step.question):
        return step
    return step.replace(question=bare.sub(rf"\1 #{previous.id}", step.question), after=(previous.id,), wordings={})


def _standing_alone(step: Step, question: str, previous: Step | None) -> Step | None:
    """The step, with a pronoun that points outside it replaced by what it means; None if that cannot be told."""
    text = step.question
    pronoun = _PRONOUN.search(text)
    if not pronoun or pronoun[0].isupper() or step.after or searchable_names(text[: pronoun.start()]):
        return step
    kind = pronoun.lastgroup or ""
    shared = set(content_terms(text[: pronoun.start()])) & set(content_terms(question))
    if (shared and "person" not in kind) or _EMPTY_IT.search(text):
        return step

    def meaning(name: str) -> str:
        return text[: pronoun.start()] + (f"{name}'s" if kind.endswith("s") else name) + text[pronoun.end() :]

    if previous and _ASKS_FOR_A_NAME.search(previous.question):
        return step.replace(question=meaning(f"#{previous.id}"), after=(previous.id,), wordings={})
    if searchable_names(text):
        return step
    if len(subjects := searchable_names(question)) == 1:
        return step.replace(question=meaning(subjects[0]), wordings={})
    return None


def within(step: Step, allowed: Collection[str], irrelevant: Collection[str]) -> Step | None:
    """The step, kept to real collections that have not proved irrelevant. One that names none gets them all."""
    real = {name.casefold(): name for name in allowed}
    named = {real[given.casefold()]: given for given in step.collections if given.casefold() in real}
    kept = tuple(name for name in named or allowed if name not in irrelevant)
    wordings = {name: step.wordings[named[name]] for name in kept if named.get(name) in step.wordings}
    return step.replace(collections=kept, wordings=wordings) if kept else None
