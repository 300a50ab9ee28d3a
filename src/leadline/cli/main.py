"""The `leadline` command: finds the subcommand, and turns errors into a line and an exit code."""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from leadline.cli import options
from leadline.core.errors import LeadlineError, UsageError, did_you_mean, disk_is_full

# Each is the `command` of the module with its name, imported only when it is called for.
COMMANDS = (
    "ask",
    "add",
    "search",
    "read",
    "collections",
    "documents",
    "show",
    "remove",
    "reindex",
    "attach",
    "flow",
    "eval",
    "tune",
    "marks",
    "runs",
    "check",
    "serve",
    "mcp",
    "users",
    "backup",
    "restore",
    "doctor",
)
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"leadline.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in COMMANDS and (near := did_you_mean(args[0], COMMANDS)):
            ctx.fail(f"No such command {args[0]!r}.{near}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LeadlineError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of the output has gone.
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            cure = "Free some disk space and try again." if disk_is_full(error) else "`leadline doctor` may say why."
            click.echo(f"Error: {error.strerror or repr(error)}{place}. {cure}", err=True)
            ctx.exit(1)
        except MemoryError:
            click.echo("Error: There is not enough memory. Split the largest files, or lower limits.file_mb.", err=True)
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@options.home
@click.version_option(package_name="leadline", message="%(prog)s %(version)s")
def leadline() -> None:
    """Deep research over your own documents, with a citation for every claim.

    \b
    Start with:
      leadline ask "your question" --from FOLDER

    Results go to stdout, and progress and warnings to stderr. The exit code is 0 when the work is done, even if there
    is no evidence, 1 if it failed, 2 for wrong usage, and 3 if some sources could not be read. In K=V, the value is
    JSON if it can be, and otherwise text.
    """


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and the encoders need the cores.
    # Most objects come from imports and last to the end, so the collector need not go through them so often, or then.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # A library's warnings are for programmers, who can ask for them with PYTHONWARNINGS.
    logging.captureWarnings(not sys.warnoptions)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows, or in the C locale, could not otherwise carry Chinese.
            stream.reconfigure(encoding="utf-8", errors="replace")
    leadline(prog_name="leadline")
