"""Leadline: deep research over your own documents, with a citation for every claim.

The names here, and those of `leadline.evaluation`, are public. Every other module is private.
"""

import importlib
import typing

# Names load on first use, so that `leadline --help` pays for none of them. `__init__.pyi` shows them to editors.
_MODULES = {
    "app.blocking": "Leadline",
    "app.client": "AsyncLeadline",
    "core.answers": "Answer Candidate",
    "core.errors": """LeadlineError UsageError SettingsError LimitError NotFoundError FlowError ReadError StoreError
        SourceError SearchError ModelError RunError ForbiddenError""",
    "core.events": """Event Warned Downloading Indexing RunStarted Planning RoundStarted StepStarted StepFinished
        StepAnswered Writing Drafted""",
    "core.excerpts": "Outline Section Excerpt",
    "flow.faults": "InvalidFlowError",
    "flow.fields": "Condition HitCondition ParentName LocalPath Url ModelName",
    "flow.flow": "Flow",
    "flow.processor": "Context Recall Transform",
    "flow.result": "SearchResult",
    "flow.tunable": "Tunable",
    "ingest.result": "AddResult",
    "core.records": "Collection Document Hit Span",
    "research.citations.records": "Citation Claim",
    "research.report": "Report Finished",
    "research.runs.conversation": "Conversation",
    "research.runs.run": "Run",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> typing.Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("leadline")
    if name not in _HOMES:
        raise AttributeError(f"module 'leadline' has no attribute {name!r}")
    return getattr(importlib.import_module(f"leadline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
