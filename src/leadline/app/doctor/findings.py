"""What the doctor found."""

from typing import Literal

from leadline.core.records import Record

Status = Literal["ok", "warning", "failed", "skipped"]
Note = tuple[Status, str]
"""A finding, before the name of its check is put to it."""


class Finding(Record, frozen=True):
    """The `message` of a warning or a failure names the cause and the cure."""

    check: str
    status: Status
    message: str


class Diagnosis(Record, frozen=True):
    """It is `ok` if no check failed. `versions` is what a report of a bug should quote."""

    ok: bool
    findings: tuple[Finding, ...]
    versions: dict[str, str]
