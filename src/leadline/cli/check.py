"""`leadline check`."""

import json
from typing import TYPE_CHECKING, BinaryIO

import click

from leadline.cli import options
from leadline.core.errors import LeadlineError, LimitError

if TYPE_CHECKING:
    from leadline.core.settings import Limits

_SHAPE = 'Each line should look like {"claim": "...", "evidence": "..."}.'


@click.command("check", short_help="Say whether evidence supports claims or contradicts them.")
@click.argument("file", metavar="CLAIMS.jsonl", type=click.File("rb"))
@options.as_json
@options.home
def command(file: BinaryIO, as_json: bool) -> None:
    """Judge each {"claim", "evidence"} line of a file, or of stdin for -.

    Each gets a score from 0 to 1 and a verdict: supported, contradicted or unsupported. It is unchecked if no
    entailment model could be had for it. A language model's reports are checked in the same way.
    """
    from leadline.cli.display import Display, printable

    with Display() as display, options.open_client(listener=display) as client:
        for claim, evidence in _read(file, client.settings.limits):
            result = client.check(claim, evidence)
            if as_json:
                click.echo(result.to_json())
                continue
            score = "   -" if result.support is None else f"{result.support:.2f}"
            missing = f"  (not in the evidence: {', '.join(result.missing)})" if result.missing else ""
            click.echo(f"{score}  {result.verdict:12}  {printable(' '.join(claim.split()))}{missing}")


def _read(file: BinaryIO, limits: "Limits") -> list[tuple[str, str]]:
    """Every line, before any is scored, so that a fault late in the file wastes no time."""
    from leadline.core.decoding import decode

    name, most = getattr(file, "name", "<stdin>"), int(limits.file_mb * 2**20)
    if len(data := file.read(most + 1)) > most:
        raise LimitError(f"{name} is larger than limits.file_mb allows ({limits.file_mb:g} MB).")
    pairs = []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if not line.strip():
            continue
        where = f"{name}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            raise LeadlineError(f"{where} is not valid JSON. {_SHAPE}") from None
        fields = {key.strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
        claim, evidence = fields.get("claim"), fields.get("evidence")
        passages = evidence if isinstance(evidence, list) else [evidence]
        if not (isinstance(claim, str) and claim.strip() and all(isinstance(each, str) for each in passages)):
            raise LeadlineError(f"{where} lacks a claim or its evidence. {_SHAPE}")
        if len(claim) > limits.question_chars:
            raise LimitError(f"{where}: limits.question_chars allows a claim {limits.question_chars:,} characters.")
        pairs.append((_encodable(claim), _encodable("\n".join(map(str, passages)))))
    if not pairs:
        raise LeadlineError(f"{name} holds no claims. {_SHAPE}")
    return pairs


def _encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()
