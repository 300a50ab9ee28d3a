"""What Prometheus scrapes. No label takes its value from a request, so the series are bounded.

The searches that research makes are counted too. Dynamic flows share the label `(dynamic)`, and a request whose client
left first has the status 499. With several workers, the figures are added up.
"""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from leadline.flow.result import SearchResult

SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
DYNAMIC = "(dynamic)"
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""Where the library has each worker keep its figures, so that any can add them up."""


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.busy = Gauge(
            "leadline_busy_requests",
            "Requests that count towards the limit.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self._requests = Histogram(
            "leadline_request_seconds", "Time per request.", ["operation", "status"], registry=registry, buckets=SECONDS
        )
        self._nodes = Histogram(
            "leadline_node_seconds", "Time per node that ran.", ["flow", "node"], registry=registry, buckets=SECONDS
        )
        self._failures = Counter(
            "leadline_node_failures", "Nodes that failed or timed out.", ["flow", "node", "status"], registry=registry
        )
        self._runs = Counter("leadline_flow_runs", "Runs of flows.", ["flow", "outcome"], registry=registry)

    def scraped(self) -> bytes:
        if FOLDER_VARIABLE not in os.environ:
            return generate_latest(self.registry)
        MultiProcessCollector(summed := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(summed)

    def request(self, operation: str, status: int, seconds: float) -> None:
        self._requests.labels(operation, status).observe(seconds)

    def flow_run(self, name: str | None, result: SearchResult | None) -> None:
        """The nodes of a request's own flow are counted under their processors' names."""
        flow = name or DYNAMIC
        self._runs.labels(flow, "failed" if result is None else "degraded" if result.degraded else "ok").inc()
        for entry in result.trace if result else ():
            node = entry.node if name else entry.processor
            if entry.status != "skipped":
                self._nodes.labels(flow, node).observe(entry.ms / 1000)
            if entry.status in ("failed", "timeout"):
                self._failures.labels(flow, node, entry.status).inc()
