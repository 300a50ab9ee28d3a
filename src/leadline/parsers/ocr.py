"""Reading pictures of text, with RapidOCR and the models that its package holds."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

Found = tuple[str, float, float, float, float]
"""A line of text, and its left, top, right and bottom edges in pixels."""

on_scan: ContextVar[Callable[[int, int], None] | None] = ContextVar("on_scan", default=lambda done, total: None)
"""Told how many of a file's scanned pages have been read, and of how many, since each takes seconds.

Where there is no time for that it is None, and scans are passed over.
"""

_VOTERS = 9
"""The longest lines decide which way up a page is. Asked about each line, the classifier turns some good ones over."""


def recognise(image: Any) -> list[Found]:
    """The lines in an array of BGR pixels, placed as if the page were upright and straight."""
    import numpy as np

    result = _read(image)
    if getattr(result, "txts", None) and (turns := _turns(image, result.boxes)):
        result = _read(np.ascontiguousarray(np.rot90(image, turns)))
    if not getattr(result, "txts", None):
        return []
    along = (result.boxes[:, 1] - result.boxes[:, 0]).sum(axis=0)
    cos, sin = along / np.hypot(*along)
    boxes = result.boxes @ np.array([[cos, -sin], [sin, cos]])
    return [
        (text, *map(float, box.min(axis=0)), *map(float, box.max(axis=0)))  # type: ignore[misc]
        for text, box in zip(result.txts, boxes, strict=True)
    ]


def _read(image: Any) -> Any:
    return _engine()(image, use_det=True, use_cls=False, use_rec=True)


def _turns(image: Any, boxes: Any) -> int:
    """The quarter turns, anticlockwise, that set a page upright."""
    import numpy as np

    corners = [(box.min(axis=0).clip(0).astype(int), box.max(axis=0).astype(int) + 1) for box in boxes]
    crops = [image[top:bottom, left:right] for (left, top), (right, bottom) in corners]
    on_side = int(sum(crop.shape[0] for crop in crops) > sum(crop.shape[1] for crop in crops) * 1.5)
    lines = sorted((np.rot90(crop, on_side) for crop in crops), key=lambda line: -line.shape[1])[:_VOTERS]
    # The classifier squeezes what it is shown to four times its height.
    starts = (np.ascontiguousarray(line[:, : len(line) * 5]) for line in lines)
    votes = [_engine()(start, use_det=False, use_cls=True, use_rec=False).cls_res[0][0] for start in starts]
    return on_side + 2 * (votes.count("180") > len(votes) * 0.6)


@cache
def _engine() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})
