"""Every error that Leadline raises on purpose. A message names the cause and, where there is one, the cure."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches


class LeadlineError(Exception):
    """The base of every error that Leadline raises on purpose. `code` names a common cause in a word."""

    code = ""

    def __init__(self, *args: object, code: str = "") -> None:
        super().__init__(*args)
        if code:
            self.code = code


class UsageError(LeadlineError):
    """An argument makes no sense."""


class SettingsError(UsageError):
    """A setting is unknown or has a wrong value."""


class LimitError(UsageError):
    """Input is past one of the limits in the settings."""


class NotFoundError(LeadlineError):
    """A collection, flow, source or run does not exist."""


class ForbiddenError(LeadlineError):
    """A user may see something, but may not do this with it."""


class FlowError(LeadlineError):
    """A flow cannot be loaded, or its run was ended by a node."""


class RuleError(LeadlineError):
    """A rule cannot be compiled or evaluated. `column` counts from 1."""

    def __init__(self, message: str, column: int | None = None) -> None:
        super().__init__(message)
        self.column = column


class ReadError(LeadlineError):
    """A file or page cannot be turned into text."""


class UnsupportedError(ReadError):
    """A file is of a kind that holds no text to read, such as a video."""

    code = "unsupported"


class EmptyError(UnsupportedError):
    """A source can be read, and holds no text."""

    code = "empty"


class FetchError(ReadError):
    """A URL cannot be fetched."""


class StoreError(LeadlineError):
    """The store cannot be opened, read or written."""


class SourceError(LeadlineError):
    """An outside index or a search engine is out of reach, too slow, or refused a request."""


class SourceTimeoutError(SourceError):
    """An outside index or a search engine did not answer within its connection's timeout."""

    code = "timeout"


class SearchError(LeadlineError):
    """Every recall failed, so that an empty result or "no evidence" would mislead."""


class ModelError(LeadlineError):
    """A model cannot be loaded, or did not give a usable reply."""


class DownloadError(ModelError):
    """A model is not on this machine, and cannot be brought here now."""


class ModelRefusedError(ModelError):
    """A service refused the key or does not know the model. Only the user can fix that, so nothing falls back."""

    code = "model_refused"


class ModelUnavailableError(ModelError):
    """A service stayed busy, broken, silent or out of reach through every retry."""

    code = "model_unavailable"


class RequestRejectedError(ModelError):
    """A service will not take a request as it is, though it might take a smaller or plainer one."""


class ContextOverflowError(RequestRejectedError):
    """A request is longer than the model's window."""


class BudgetError(LeadlineError):
    """A run's tokens or seconds leave no room for a step."""


class RunError(LeadlineError):
    """A run is in no state to be resumed, cancelled or removed."""


class StoppedError(LeadlineError):
    """An upload was stopped, and has changed nothing."""

    def __init__(self) -> None:
        super().__init__("The upload was stopped, and none of its files were added.")


def disk_is_full(error: BaseException) -> bool:
    """Whether an error says that a disk, or the user's share of it, has no room left."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def unwritable(place: object, error: OSError) -> StoreError:
    """The error for a place in the home folder that could not be written to."""
    cure = "The home folder must be a folder that you can write to; --home names another."
    if disk_is_full(error):
        cure = "Free some disk space and try again. Nothing that was stored is lost."
    message = f"Cannot write to {place}: {error.strerror or error}. {cure}"
    return StoreError(message, code="disk_full" if disk_is_full(error) else "")


def too_new(what: object, found: int, known: int) -> str:
    """Says that something was stored in a later format than the last that is `known`."""
    return f"{what} was written by a newer Leadline (format {found}; this one reads up to {known}). Upgrade Leadline."


def timed_out(connection: str, seconds: float) -> SourceTimeoutError:
    cure = f"Raise connections.{connection}.timeout to wait longer."
    return SourceTimeoutError(f"The connection {connection!r} did not answer within {seconds:g} s. {cure}")


def command_line(*words: str) -> str:
    """A command to offer as a cure, quoted for this system's shell."""
    import shlex
    import subprocess

    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the nearest known name; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
