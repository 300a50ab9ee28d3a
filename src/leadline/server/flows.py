"""The flows that a server runs: files that it reloads, never a path, and a request's own only if that is allowed.

The presets and the files in `flows/` are checked at the start, and a fault stops the server. After that they are
reloaded as they change. A broken edit is logged and listed in `/v1/flows`, and the last good version stays in service.

A dynamic flow is one that comes with a request. It may name no path, no URL and no model that the server does not
already use, and it may not use `ann_es`. A flow that is saved over HTTP must pass the same checks.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from leadline.core.decoding import decode
from leadline.core.errors import FlowError, LeadlineError, NotFoundError, did_you_mean
from leadline.core.settings import Settings
from leadline.core.threads import run_blocking
from leadline.flow.catalogue import Catalogue, FlowLike
from leadline.flow.faults import Fault, InvalidFlowError
from leadline.flow.flow import Flow
from leadline.flow.plan import Plan
from leadline.flow.result import SearchResult
from leadline.retrieval import PRESETS
from leadline.server.costs import MOST_SECONDS, check_cost, check_size
from leadline.server.flow_files import write_flow

POLL_SECONDS = 1

Observer = Callable[[str | None, SearchResult | None], None]
"""Is told of each run: the flow's name, or None for a request's own, and the result, or None if a node ended it."""

log = logging.getLogger("leadline.server")


class DynamicFlowError(LeadlineError):
    """A request brought a flow of its own to a server that takes none."""


class ServedFlows(Catalogue):
    """Takes the place of a client's catalogue. It raises `InvalidFlowError` if any file is broken at the start."""

    def __init__(
        self, settings: Settings, *, dynamic: bool = False, saving: bool = False, observe: Observer = lambda *_: None
    ) -> None:
        super().__init__(settings.home, settings.limits, PRESETS)
        self.dynamic, self.saving = dynamic or saving, saving
        self.definitions: dict[str, str] = {}
        """The text of each flow in service."""
        self.faults: dict[str, tuple[Fault, ...]] = {}
        """What is wrong with each file that is broken now."""
        self._settings, self._observe = settings, observe
        self._serving: dict[str, Flow] = {}
        self._seen: object = None
        self._reloading = threading.Lock()
        self.reload()
        if self.faults:
            raise InvalidFlowError(fault for faults in self.faults.values() for fault in faults)

    def get(self, flow: FlowLike) -> Flow:
        if isinstance(flow, Flow):
            return flow
        return self.untrusted(flow) if isinstance(flow, Mapping) else self.named(str(flow))

    def named(self, name: str) -> Flow:
        if flow := self._serving.get(name):
            return flow
        if faults := self.faults.get(name):
            raise InvalidFlowError(faults)
        cure = did_you_mean(name, self._serving) or f" The flows are {', '.join(self._serving)}."
        raise NotFoundError(f"There is no flow named {name!r}.{cure}")

    def untrusted(self, flow: Mapping[str, Any] | str, models: Collection[str] = (), k: int = 10) -> Flow:
        """`k` is how many hits it will be asked for."""
        if not self.dynamic:
            raise DynamicFlowError("This server runs flows by name only. Start it with --allow-dynamic-flows.")
        check_size(flow)
        plan = super().untrusted(flow, [self._settings.ranker, self._settings.qa_model, *models]).plan
        check_cost(plan, k)
        return _Observed(replace(plan, timeout=min(plan.timeout or MOST_SECONDS, MOST_SECONDS)), None, self._observe)

    def save(self, name: str, definition: str, version: str | None) -> None:
        """A file is trusted, so only what a request's own flow may do is let into one. It blocks."""
        if not self.saving:
            raise DynamicFlowError("This server does not save flows. Start it with --allow-saving-flows.")
        self.untrusted(definition)
        write_flow(self, name, definition, version)
        self.reload()

    def flows(self) -> dict[str, Flow]:
        return self._serving

    def reload(self) -> bool:
        """Load the files again if any has changed, and say so. A broken one's last good version stays. It blocks."""
        with self._reloading:
            if has_changed := (now := self._stamps()) != self._seen:
                self._load_all()
                self._seen = now
            return has_changed

    def _load_all(self) -> None:
        fresh = Catalogue(self._settings.home, self._settings.limits, PRESETS)
        serving, definitions, faults = dict[str, Flow](), {}, {}
        for name, (file, *_) in fresh.files().items():
            try:
                definitions[name] = decode(file.read_bytes())
                serving[name] = _Observed(fresh.named(name).plan, name, self._observe)
            except (InvalidFlowError, OSError) as error:
                unreadable = (Fault(message=f"Cannot read the file: {error}.", file=str(file), code="unreadable"),)
                faults[name] = error.faults if isinstance(error, InvalidFlowError) else unreadable
                if name in self._serving:
                    serving[name], definitions[name] = self._serving[name], self.definitions[name]
        self.definitions, self._serving, self.faults = definitions, serving, faults

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if await run_blocking(self.reload):
                log.info("Reloaded the flows in %s", self.folder)
                for name, faults in self.faults.items():
                    log.warning("The edit to the flow %r is not in service.\n%s", name, InvalidFlowError(faults))

    def _stamps(self) -> dict[str, tuple[int, int, int]]:
        """Subfolders count too, since rule files live there."""
        stamps = {}
        with suppress(OSError):
            for path in self.folder.rglob("*"):
                with suppress(OSError):
                    status = path.stat()
                    stamps[str(path)] = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        return stamps


class _Observed(Flow):
    """A flow that reports its runs, whether a search or a step of research makes them."""

    def __init__(self, plan: Plan, name: str | None, observe: Observer) -> None:
        super().__init__(plan)
        self._name, self._observe = name, observe

    async def run(self, *arguments: Any, **options: Any) -> SearchResult:
        try:
            result = await super().run(*arguments, **options)
        except FlowError:
            self._observe(self._name, None)
            raise
        self._observe(self._name, result)
        return result
