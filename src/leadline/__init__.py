"""Leadline: deep research over your own documents, with a citation for every claim."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leadline.blocking import Leadline
    from leadline.client import AsyncLeadline
    from leadline.errors import FlowError, LeadlineError
    from leadline.flow.flow import Flow
    from leadline.flow.processor import Context, Recall, Transform
    from leadline.records import Hit
    from leadline.research.report import Report

__all__ = [
    "AsyncLeadline",
    "Context",
    "Flow",
    "FlowError",
    "Hit",
    "Leadline",
    "LeadlineError",
    "Recall",
    "Report",
    "Transform",
]

# Names load on first use, so that `leadline --help` pays for none of them.
_HOMES = {
    "AsyncLeadline": "client",
    "Context": "flow.processor",
    "Flow": "flow.flow",
    "FlowError": "errors",
    "Hit": "records",
    "Leadline": "blocking",
    "LeadlineError": "errors",
    "Recall": "flow.processor",
    "Report": "research.report",
    "Transform": "flow.processor",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'leadline' has no attribute {name!r}")
    return getattr(import_module(f"leadline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
