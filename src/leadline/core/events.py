"""Progress, as one stream of typed events. Each has a `type` in its JSON form: its class name in lower case."""

from collections.abc import Callable

from leadline.core.records import Record


class Event(Record, frozen=True, tag_field="type", tag=str.lower):
    """Something that a person watching would want to know."""


Listener = Callable[[Event], None]
"""Receives events, from any thread. It must be quick and must not raise."""


def ignore(event: Event) -> None:
    """The listener of those who are not watching."""


class Warned(Event, frozen=True):
    """Something went wrong and the work goes on. `code` names the cause in a word, if it is a common one."""

    message: str
    code: str = ""


class Downloading(Event, frozen=True):
    """Bytes of a model's file have arrived."""

    model: str
    done: int
    total: int


class Indexing(Event, frozen=True):
    """`add` has come this far. `done` and `total` measure work, for an ETA; `total` may grow as sources are found.

    Once a large `add` has stored every document, `unembedded` says how many chunks still wait for their vectors.
    """

    done: int
    total: int
    documents: int
    source: str
    unembedded: int = 0


class RunStarted(Event, frozen=True):
    """The first event of a run, and of each resumption of it."""

    run_id: str
    question: str


class Planning(Event, frozen=True):
    """The steps of this round are being chosen."""

    round: int


class RoundStarted(Event, frozen=True):
    """A round of research begins. Rounds count from 1."""

    round: int


class StepStarted(Event, frozen=True):
    """A step is being searched, with the answers that it waited for filled in."""

    step: int
    question: str
    after: tuple[int, ...]
    collections: tuple[str, ...]


class StepFinished(Event, frozen=True):
    """A step found `found` relevant passages, `new` of them for the first time, in documents with these titles."""

    step: int
    found: int
    new: int
    titles: tuple[str, ...]


class StepAnswered(Event, frozen=True):
    """What a step's evidence says, for the steps that wait for it. An empty answer means that they are dropped."""

    step: int
    answer: str


class Writing(Event, frozen=True):
    """The writer starts on this many passages. Any draft so far is void."""

    passages: int


class Drafted(Event, frozen=True):
    """More of a model's draft, before its citations are checked."""

    text: str
