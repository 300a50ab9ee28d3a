"""`leadline mcp`."""

from contextlib import suppress

import click

from leadline.cli import options, serve


@click.command("mcp", short_help="Serve the library to an agent, over MCP.")
@serve.llm
@serve.llm_url
@options.home
def command(**settings: str | None) -> None:
    """Let an agent search and research your library, over MCP on stdio."""
    from leadline.server.agents.tools import mcp_server

    with suppress(KeyboardInterrupt):
        mcp_server(serve.open_logging_client(**options.library(), **settings)).run("stdio")
