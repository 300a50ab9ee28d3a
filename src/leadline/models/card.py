"""What a model's published files say about how it is used."""

import re
from pathlib import Path
from typing import Any, Literal

from leadline.core.errors import ModelError
from leadline.core.records import Record
from leadline.models.checkpoint import read_json

_USUAL_TOKENS = 512
_MULTILINGUAL_VOCABULARY = 100_000  # multilingual BERT has 119,547 tokens and XLM-R 250,002; English models 50,000
_CHINESE_VOCABULARY = 5_000  # tokens that are Chinese characters; English BERT has under 500

Task = Literal["embed", "rank", "answer"]
_HEADS: dict[str, Task] = {"SequenceClassification": "rank", "QuestionAnswering": "answer"}

Pooling = Literal["mean", "cls", "max", "lasttoken"]
_POOLINGS: dict[str, Pooling] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # the same direction, and vectors are scaled to unit length
    "cls": "cls",
    "cls_token": "cls",
    "max": "max",
    "max_tokens": "max",
    "lasttoken": "lasttoken",
}


class Card(Record, frozen=True, kw_only=True):
    """How a model is used. `max_tokens` includes the special ones."""

    task: Task
    pooling: Pooling
    max_tokens: int
    query_prompt: str
    passage_prompt: str
    languages: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """A classifier's classes, in the order of its logits."""


def read_card(name: str, folder: Path) -> Card:
    """What a model's configuration files say, with the usual values where they are silent."""
    config = read_json(folder / "config.json")
    for module in read_json(folder / "modules.json"):
        if (kind := module["type"].rpartition(".")[2]) not in ("Transformer", "Pooling", "Normalize"):
            raise ModelError(f"The model {name} ends in a {kind} module, which Leadline cannot run. Name another.")
    prompts = read_json(folder / "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and re.search(r"(^|[/\\-])e5-(small|base|large)", name):
        prompts = {"query": "query: ", "passage": "passage: "}  # E5 needs them, and says so only in prose
    stated = read_json(folder / "sentence_bert_config.json").get("max_seq_length")
    positions = config.get("max_position_embeddings", _USUAL_TOKENS)
    by_tokenizer = read_json(folder / "tokenizer_config.json").get("model_max_length", _USUAL_TOKENS)
    heads = [kind.rpartition("For")[2] for kind in config.get("architectures") or ()]
    return Card(
        task=next((_HEADS[head] for head in heads if head in _HEADS), "embed"),
        pooling=_pooling(name, read_json(folder / "1_Pooling" / "config.json")),
        max_tokens=int(min(stated or min(by_tokenizer, _USUAL_TOKENS), positions)),
        query_prompt=prompts.get("query") or "",
        passage_prompt=prompts.get("document") or prompts.get("passage") or "",
        languages=_stated_languages(folder / "README.md") or _vocabulary_languages(folder / "tokenizer.json"),
        labels=tuple(label.lower() for _, label in sorted(config.get("id2label", {}).items())),
    )


def _pooling(name: str, config: dict[str, Any]) -> Pooling:
    modes = [key.removeprefix("pooling_mode_") for key, on in config.items() if "pooling_mode_" in key and on]
    mode = str(config.get("pooling_mode") or "+".join(modes) or "mean")
    if mode not in _POOLINGS:
        raise ModelError(f"The model {name} pools by {mode}, which Leadline cannot do. Name another.")
    return _POOLINGS[mode]


def _stated_languages(readme: Path) -> tuple[str, ...]:
    import yaml

    text = readme.read_text(encoding="utf-8", errors="replace") if readme.is_file() else ""
    if not (header := re.match(r"\s*---\n(.*?)\n---", text, re.DOTALL)):
        return ()
    try:
        fields = yaml.load(header[1], yaml.BaseLoader)  # strings only, or Norwegian ("no") would be False
    except yaml.YAMLError:
        return ()
    stated = fields.get("language", []) if isinstance(fields, dict) else []
    codes = {str(code).lower().partition("-")[0] for code in ([stated] if isinstance(stated, str) else stated)}
    if "multilingual" in codes:
        return ("en", "other", "zh")
    return tuple(sorted({code if code in ("en", "zh") else "other" for code in codes}))


def _vocabulary_languages(tokenizer: Path) -> tuple[str, ...]:
    vocabulary = read_json(tokenizer)["model"]["vocab"]
    if len(vocabulary) > _MULTILINGUAL_VOCABULARY:
        return ("en", "other", "zh")
    characters = sum("\u4e00" <= token[0] <= "\u9fff" for token in vocabulary if token)
    return ("en", "zh") if characters > _CHINESE_VOCABULARY else ("en",)
