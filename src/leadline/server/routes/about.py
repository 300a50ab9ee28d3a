"""What a client needs to know of this server."""

from importlib.metadata import version

from fastapi import APIRouter, Response

from leadline.core.records import Record
from leadline.core.sources import CLUTTER, HIDDEN_PREFIXES
from leadline.server.replies import as_json, returns
from leadline.server.service import Client, Serving

VERSION = version("leadline")

router = APIRouter()


class Caller(Record, frozen=True):
    """`name` is empty for the server's owner. An admin can change any collection, and others those in `write`."""

    name: str
    admin: bool
    write: tuple[str, ...]


class About(Record, frozen=True, kw_only=True):
    """`llm` is the model that writes reports, without its address, or None if they are quoted.

    `add` passes over what a folder holds under the ignored names, in any case, and so does the page.
    """

    version: str
    llm: str | None
    dynamic_flows: bool
    saving_flows: bool
    save_runs: bool
    file_mb: float
    question_chars: int
    ignored_names: list[str]
    ignored_prefixes: list[str]
    user: Caller


@router.get("/about", responses=returns(About))
async def about(service: Serving, client: Client) -> Response:
    """The server's version, model and limits, and who is asking."""
    settings, user = service.settings, client._user
    return as_json(
        About(
            version=VERSION,
            llm=(settings.model_for("writer") or "").partition("@")[0] or None,
            dynamic_flows=service.flows.dynamic,
            saving_flows=service.flows.saving and user.admin,
            save_runs=settings.save_runs,
            file_mb=settings.limits.file_mb,
            question_chars=settings.limits.question_chars,
            ignored_names=sorted(CLUTTER),
            ignored_prefixes=list(HIDDEN_PREFIXES),
            user=Caller(user.name, user.admin, user.write),
        )
    )
