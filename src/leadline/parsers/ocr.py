"""Reading pictures of text, with the `ocr` extra."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any

Found = tuple[str, float, float, float, float]
"""A line of text, and its left, top, right and bottom edges in pixels."""


@cache
def ocr_installed() -> bool:
    return find_spec("rapidocr") is not None


def recognise(image: Any) -> list[Found]:
    """The lines in an array of BGR pixels, from the top down."""
    result = _engine()(image)
    if not getattr(result, "txts", None):
        return []
    return [
        (text, *map(float, box.min(axis=0)), *map(float, box.max(axis=0)))  # type: ignore[misc]
        for text, box in zip(result.txts, result.boxes, strict=True)
    ]


@cache
def _engine() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    # The classifier that turns lines the right way up turns some good ones upside down.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})
