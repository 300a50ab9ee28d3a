"""What an `add` did."""

from leadline.core.records import Record


class Problem(Record, frozen=True, omit_defaults=True):
    """A source that was not read, and why. For an upload, `code` names a common reason in a word."""

    source: str
    reason: str
    code: str = ""


class AddResult(Record, frozen=True, kw_only=True):
    """What an `add` did. The counts are of documents, and one file of records can hold many.

    A `skipped` source holds nothing to read, and a `failed` one should have been readable. `remembered` has a line for
    each source whose earlier flags applied again.
    """

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: tuple[Problem, ...] = ()
    failed: tuple[Problem, ...] = ()
    warnings: tuple[str, ...] = ()
    remembered: tuple[str, ...] = ()
