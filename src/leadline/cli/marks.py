"""`leadline marks`: what was marked in the page, as a question file."""

import click

from leadline.cli import options


@click.command("marks")
@click.option("--clear", is_flag=True, help="Delete all the marks, and print none.")
@options.home
def command(clear: bool) -> None:
    """Print the hits and answers that were marked in the page, as questions for eval and tune.

    Save them with: leadline marks > questions.jsonl
    """
    from leadline.app.marks import question_file
    from leadline.cli.display import counted

    with options.open_state() as state:
        if clear:
            click.echo(f"Deleted {counted(state.marks.clear(), 'mark')}.", err=True)
        elif found := state.marks.all(owner=None):
            click.echo(question_file(found), nl=False)
        else:
            click.echo("Nothing is marked yet. Mark hits and answers in the page of `leadline serve`.", err=True)
