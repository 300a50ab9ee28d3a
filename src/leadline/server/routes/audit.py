"""The audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from leadline.core.threads import run_blocking
from leadline.server.replies import as_json, returns
from leadline.server.service import Admin
from leadline.state.records import AuditEntry

router = APIRouter()


@router.get("/audit", responses=returns(list[AuditEntry]))
async def list_audit_entries(
    client: Admin,
    user: str | None = None,
    before: Annotated[int | None, Query(ge=1, le=2**62, description="Begin after the entry with this number.")] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> Response:
    """Who asked, read, uploaded and removed what, newest first. Only for admins."""
    return as_json(await run_blocking(lambda: client._state.audit.newest(user=user, before=before, limit=limit)))
