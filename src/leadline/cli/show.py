"""`leadline show`: a stored document's outline, or some of its text."""

from typing import TYPE_CHECKING

import click

from leadline.cli import options

if TYPE_CHECKING:
    from leadline.core.excerpts import Outline


@click.command("show", short_help="Show a document's text, outline, section or page.")
@click.argument("document")
@click.option("--outline", is_flag=True, help="List its sections, with their pages.")
@click.option("--section", metavar="NAME", help="Show this section: its heading, its number, or #N from the outline.")
@click.option("--page", type=click.IntRange(1), metavar="N", help="Show this page, slide or sheet.")
@options.collections
@options.home
@options.as_json
def command(
    document: str, outline: bool, section: str | None, page: int | None, collections: tuple[str, ...], as_json: bool
) -> None:
    """Show a document of the library, or its outline, a section or a page.

    DOCUMENT is its path, its id, or as much of its name or title as tells it from the others.
    """
    from leadline.cli.display import printable

    if outline + (section is not None) + (page is not None) > 1:
        raise click.UsageError("Give only one of --outline, --section and --page.")
    with options.open_client() as client:
        if outline:
            found = client.get_outline(options.named(document), collections=collections)
            click.echo(found.to_json() if as_json else _outlined(found))
            return
        part = client.get_text(options.named(document), section=section, page=page, collections=collections)
    if not as_json:
        click.secho(printable(part.source + f", page {part.page}" * bool(part.page)), fg="cyan", err=True)
    click.echo(part.to_json() if as_json else printable(part.text))


def _outlined(outline: "Outline") -> str:
    from leadline.cli.display import counted, printable

    size = counted(outline.pages, "page") if outline.pages else counted(outline.characters, "character")
    lines = [click.style(printable(outline.title or outline.document_id), bold=True)]
    lines.append(click.style(printable(f"{outline.source}, {size}"), fg="cyan"))
    top, width = min((each.level for each in outline.sections), default=0), len(f"#{len(outline.sections)}")
    for each in outline.sections:
        position, page = f"#{each.position}".ljust(width), f"  page {each.page}" if each.page else ""
        title = "  " * (each.level - top + 1) + printable(each.title)
        lines.append(click.style(position, dim=True) + title + click.style(page, dim=True))
    return "\n".join(lines if outline.sections else [*lines, "It has no headings."])
