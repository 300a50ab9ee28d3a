"""How many tokens a text takes in a hosted model, whose tokenizer is not at hand."""

import math
import re

_SINGLE = re.compile(r"[^A-Za-z ]")


def estimate_tokens(text: str) -> int:
    """An estimate that errs high: 3.8 letters and spaces to a token, and a token for any other character.

    Many tokenizers split numbers into digits, and few do better than a token for each Chinese character.
    """
    singles = len(_SINGLE.findall(text))
    return singles + math.ceil((len(text) - singles) / 3.8)
