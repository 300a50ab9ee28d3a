"""`leadline serve`."""

import logging
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options

if TYPE_CHECKING:
    from leadline.app.client import AsyncLeadline
    from leadline.server.access import Access
    from leadline.server.app import Application

llm = click.option("--llm", metavar="PROVIDER:MODEL", help="The language model. Without one, reports are quoted.")
llm_url = click.option("--llm-url", metavar="URL", help="The address of the language model's server.")


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a key or users.")
@click.option("--port", type=click.IntRange(0, 65535), default=8484, show_default=True, help="0 takes a free one.")
@click.option("--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes that serve.")
@click.option("--allow-dynamic-flows", is_flag=True, help="Run flows that come with a request.")
@click.option(
    "--watch",
    metavar="FOLDER",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="Keep a folder current in the collections that hold it, or else in the default one. Repeatable.",
)
@click.option("--allow-saving-flows", is_flag=True, help="Also let requests and the page write flows to flows/.")
@click.option("--open", "browse", is_flag=True, help="Open the page in a browser.")
@llm
@llm_url
@options.home
def command(
    host: str,
    port: int,
    workers: int,
    allow_dynamic_flows: bool,
    allow_saving_flows: bool,
    watch: tuple[Path, ...],
    browse: bool,
    **settings: str | None,
) -> None:
    """Serve the web page and the HTTP API."""
    from leadline.server import listening
    from leadline.server.access import KEY_VARIABLE, Access

    with options.open_state() as state:
        access = Access.of(host, os.environ.get(KEY_VARIABLE, ""), state.settings.server.hosts, state.users.any())
        if not (access.key or access.has_users) and state.has_users_left_behind():
            raise click.UsageError(
                "state.db has users, but the database that `state` names has none, so the server would ask nobody "
                "for a key. Add them again with `leadline users add`."
            )
    served = {"dynamic_flows": allow_dynamic_flows, "saving_flows": allow_saving_flows, "watched": watch}
    build = partial(_application, options.library() | settings, access, served)
    application = build()  # A broken flow is reported here, and once.
    with listening.bind(host, port) as listener, suppress(KeyboardInterrupt):
        click.echo(f"Leadline is at {listening.url(listener)} (Ctrl-C stops it)", err=True)
        if browse:
            click.launch(listening.url(listener))
        if workers == 1:
            listening.server(application).run([listener])
        else:
            from leadline.server.workers import serve

            serve(build, application.state.service.settings, workers, listener)


def _application(settings: dict[str, Any], access: "Access", served: dict[str, Any]) -> "Application":
    from leadline.server.app import Application

    return Application(open_logging_client(**settings), access, **served)


def open_logging_client(**settings: Any) -> "AsyncLeadline":
    """The client of a command that runs unattended. Its warnings and downloads go to stderr as log lines."""
    from leadline.app.client import AsyncLeadline
    from leadline.cli.display import printable
    from leadline.core.events import Downloading, Event, Warned

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    log, announced = logging.getLogger("leadline.server"), set()
    log.setLevel(logging.INFO)

    def listener(event: Event) -> None:
        if isinstance(event, Warned):
            log.warning("%s", printable(event.message))
        elif isinstance(event, Downloading) and event.model not in announced:
            announced.add(event.model)
            log.info("Downloading %s", event.model)

    return AsyncLeadline(listener=listener, **settings)
