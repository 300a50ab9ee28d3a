"""What a client needs to know of this server."""

from importlib.metadata import version

from fastapi import APIRouter, Response

from leadline.core.records import Record
from leadline.core.sources import CLUTTER, HIDDEN_PREFIXES
from leadline.server.replies import as_json, returns
from leadline.server.service import Serving

VERSION = version("leadline")

router = APIRouter()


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


@router.get("/about", responses=returns(About))
async def about(service: Serving) -> Response:
    """The server's version, model and limits."""
    settings = service.settings
    return as_json(
        About(
            version=VERSION,
            llm=(settings.model_for("writer") or "").partition("@")[0] or None,
            dynamic_flows=service.flows.dynamic,
            saving_flows=service.flows.saving,
            save_runs=settings.save_runs,
            file_mb=settings.limits.file_mb,
            question_chars=settings.limits.question_chars,
            ignored_names=sorted(CLUTTER),
            ignored_prefixes=list(HIDDEN_PREFIXES),
        )
    )
