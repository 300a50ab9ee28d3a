"""Progress on stderr: bars for downloads and indexing, and the research as it happens."""

import re
import threading
import time
from collections.abc import Iterable
from typing import Self

from rich.console import Console, OverflowMethod, RenderableType
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Column
from rich.text import Text

from leadline.core import events

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)
stdout = Console(markup=False, highlight=False, emoji=False)

LOG_SECONDS = 30
"""How often a long `add` says how far it is, where no bar can be drawn."""
_DRAFT_WIDTH = 100
_DRAFT_CHARACTERS = 8000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text with no control codes, which a document could otherwise use to drive the terminal."""
    return _CONTROL.sub("", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def warn(message: str) -> None:
    stderr.print(Text.assemble(("Warning: ", "yellow"), printable(message)), soft_wrap=True)


class _Bars(Progress):
    """Progress bars, above the last lines of a report that is being written."""

    draft = ""

    def get_renderables(self) -> Iterable[RenderableType]:
        yield from super().get_renderables()
        if self.draft:
            lines = Text(self.draft[-_DRAFT_CHARACTERS:]).wrap(self.console, min(self.console.width, _DRAFT_WIDTH))
            yield from lines[-max(self.console.height - 6, 1) :]


class Display:
    """A listener for the client. Bars vanish when their work ends, and are not drawn at all outside a terminal."""

    def __init__(self) -> None:
        self._bars = _Bars(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=70)),
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            console=stderr,
            transient=True,
            redirect_stdout=False,
            disable=not stderr.is_terminal,
        )
        self._tasks: dict[object, TaskID] = {}
        self._questions: dict[int, str] = {}
        self._said: set[str] = set()
        self._logged = time.monotonic()
        self.run_id: str | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if stderr.is_terminal:
            self._bars.draft = ""
            self._bars.stop()

    def __call__(self, event: events.Event) -> None:
        with self._lock:
            match event:
                case events.Warned(message) if self._first(message):
                    warn(message)
                case events.Downloading(model, done, total):
                    if not stderr.is_terminal and self._first(model):
                        stderr.print(f"Downloading {printable(model)} (once)", soft_wrap=True)
                    self._show(model, f"Downloading {model} ({total / 1e6:.0f} MB)", done, total)
                case events.Indexing(done, total, documents, _, unembedded):
                    label = f"Indexing: {counted(documents, 'document')}"
                    if unembedded:
                        label = f"Embedding: {counted(unembedded, 'chunk')} to go"
                        if self._first("searchable"):
                            stderr.print("You can search by keyword now, while the vectors are made.", soft_wrap=True)
                    if not stderr.is_terminal and done < total and time.monotonic() - self._logged >= LOG_SECONDS:
                        self._logged = time.monotonic()
                        stderr.print(f"{label}, {done / total:.0%}")
                    self._show("indexing", label, done, total)
                case events.RunStarted(run_id):
                    self.run_id = run_id
                case events.Planning(number):
                    self._show("planning", "Planning" if number == 1 else "Looking for gaps")
                case events.RoundStarted(number):
                    self._hide(*self._tasks)
                    stderr.print(f"Round {number}", style="bold")
                case events.StepStarted(step, question):
                    self._questions[step] = " ".join(question.split())
                    self._show(step, self._questions[step])
                case events.StepFinished():
                    self._hide(event.step)
                    overflow: OverflowMethod = "ellipsis" if stderr.is_terminal else "ignore"
                    stderr.print(self._outcome(event), no_wrap=True, overflow=overflow, crop=stderr.is_terminal)
                case events.StepAnswered(_, answer) if answer:
                    stderr.print(Text(f"    → {printable(answer)}", "cyan"), soft_wrap=True)
                case events.Writing(passages):
                    self._bars.draft = ""
                    self._hide(*self._tasks)
                    self._show("writing", f"Writing from {counted(passages, 'passage')}")
                case events.Drafted(text):
                    self._bars.draft += printable(text)

    def _outcome(self, step: events.StepFinished) -> Text:
        found = "nothing relevant"
        if step.found:
            found = f"{counted(step.found, 'passage')}, {step.new} new · {', '.join(filter(None, step.titles[:3]))}"
        return Text.assemble(
            ("  · ", "dim"), printable(self._questions[step.step]), (f"\n    {printable(found)}", "dim")
        )

    def _first(self, key: str) -> bool:
        new = key not in self._said
        self._said.add(key)
        return new

    def _show(self, key: object, label: str, done: int = 0, total: int | None = None) -> None:
        if total is not None and done >= total:
            self._hide(key)
            return
        if key not in self._tasks:
            self._tasks[key] = self._bars.add_task("", total=total)
        self._bars.update(self._tasks[key], description=printable(label), completed=done, total=total)

    def _hide(self, *keys: object) -> None:
        for key in keys:
            if key in self._tasks:
                self._bars.remove_task(self._tasks.pop(key))
