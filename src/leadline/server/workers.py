"""Several processes on one port. They share nothing but the home folder."""

import logging
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial

from prometheus_client.multiprocess import mark_process_dead
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from leadline.core.errors import LeadlineError
from leadline.core.settings import Settings
from leadline.server import listening
from leadline.server.app import Application
from leadline.server.metrics import FOLDER_VARIABLE

HUNG_SECONDS = 60
"""A worker that answers no ping for this long is replaced. uvicorn's five would end one that is only loading."""


def serve(build: Callable[[], Application], settings: Settings, count: int, listener: socket.socket) -> None:
    """Run until a signal says to stop. `build` is pickled, and called in each worker."""
    options = {"factory": True, "workers": count, "timeout_worker_healthcheck": HUNG_SECONDS}
    config = listening.config(partial(_in_worker, build), settings, **options)
    with tempfile.TemporaryDirectory(prefix="leadline-metrics-") as metrics:
        os.environ[FOLDER_VARIABLE] = metrics
        supervisor = _Supervisor(config, [listener])
        supervisor.run()
    if any(each.exitcode == STARTUP_FAILURE for each in supervisor.processes):
        raise LeadlineError("A worker could not start, so the server has stopped. The log above says why.")


def _in_worker(build: Callable[[], Application]) -> Application:
    try:
        return build()
    except LeadlineError as error:
        logging.getLogger("leadline.server").error("%s", error)
        sys.exit(STARTUP_FAILURE)  # After any other exit, the worker would be started again for ever.


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        """The requests of a worker that died must not count as busy for ever."""
        before = {each.pid for each in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {each.pid for each in self.processes}:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]
