"""Fine ranking by a language model, with one call for the whole list."""

import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from pydantic import PositiveInt

from leadline.core.errors import ContextOverflowError, ModelError
from leadline.core.records import Hit
from leadline.core.threads import run_blocking
from leadline.flow.fields import ModelName
from leadline.flow.processor import Context, Transform
from leadline.models.replies import json_values
from leadline.models.tokens import estimate_tokens
from leadline.retrieval.rank import labelled

_PROMPT = Path(__file__).with_name("llm_rank.txt")
_SCHEMA = {
    "type": "object",
    "properties": {"relevant": {"type": "array", "items": {"type": "integer"}}},
    "required": ["relevant"],
    "additionalProperties": False,
}
_MOST_REPLY_TOKENS = 4096
_LEAST_PASSAGE_TOKENS = 25


class LLMRank(Transform):
    """Has a language model pick the relevant hits among the first ones, and puts them first, in its order."""

    model: ModelName | None = None
    """The model, as `PROVIDER:MODEL`. Unset, it is the `reader` setting, or else `llm`."""
    top: PositiveInt = 20
    """How many hits the model reads. Each is shortened as far as its window demands."""
    drop: bool = False
    """Whether to drop the hits that it did not pick. Otherwise they follow, in the order in which they came."""

    async def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        if not hits:
            return []
        read = hits[: self.top]
        picked = _picked(await self._ask(ctx, [" ".join(labelled(hit).split()) for hit in read]), len(read))
        order = picked if self.drop else [*picked, *(place for place in range(len(hits)) if place not in picked)]
        # Each place keeps its score, so that scores still fall down the list.
        return [hits[place].replace(score=hit.score) for place, hit in zip(order, hits, strict=False)]

    async def _ask(self, ctx: Context, texts: Sequence[str]) -> str:
        settings = ctx.services.settings
        if not (name := self.model or settings.model_for("reader")):
            raise ModelError("llm_rank needs a language model. Give it a `model`, or name one in the setting `llm`.")
        chat = await run_blocking(ctx.services.models.chat, name)
        from leadline.models.chat import Prompt

        system, _, task = _PROMPT.read_text("utf-8").partition("\n\n")

        def prompt(tokens: int) -> Prompt:
            cut = (text[: len(text) * tokens // max(estimate_tokens(text), 1)] for text in texts)
            passages = "\n\n".join(f"[{n}] {text}" for n, text in enumerate(cut, 1))
            return Prompt(system, (Template(task).substitute(query=ctx.query, passages=passages),), _SCHEMA)

        window = await chat.window(settings.context_window)
        reply_tokens = min(window // 4, _MOST_REPLY_TOKENS)
        each = min((window - reply_tokens - prompt(0).tokens()) // len(texts), max(map(estimate_tokens, texts)))
        while True:
            try:
                if each < min(_LEAST_PASSAGE_TOKENS, max(map(estimate_tokens, texts))):
                    raise ModelError(f"{len(texts)} hits do not fit the window of {chat.address}. Lower `top`.")
                reply = await chat.reply(prompt(each), reply_tokens)
                if reply.broken_off:
                    raise ModelError(f"The model's ranking was cut off {reply.why_cut}.")
                return reply.text
            except ContextOverflowError:
                each, reply_tokens = each // 2, reply_tokens // 2


def _picked(reply: str, count: int) -> list[int]:
    """Places in the list, from JSON or from a bare "[2] > [1]"."""
    lists = (each for value in json_values(reply) if isinstance(value, dict) for each in value.values())
    given = next((each for each in lists if isinstance(each, list)), None)
    if given is None and not re.fullmatch(r"(?:```(?:json)?)?[\d\s\[\],>]+(?:```)?", reply):
        raise ModelError("The model's reply held no ranking.")
    numbers = map(int, re.findall(r"\d{1,9}", reply if given is None else str(given)))
    return [number - 1 for number in dict.fromkeys(numbers) if 1 <= number <= count]
