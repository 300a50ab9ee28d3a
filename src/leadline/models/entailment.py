"""Natural language inference: a model says whether one text entails another, contradicts it, or does neither."""

from functools import lru_cache

import numpy as np

from leadline.core.errors import ModelError
from leadline.core.events import Listener, ignore
from leadline.models.base import Inference
from leadline.models.local import Encoder

_REMEMBERED = 256


class LocalEntailer(Encoder):
    """A model that was trained on MultiNLI or the like, by hub name or folder."""

    def __init__(self, name: str, listener: Listener = ignore, *, int8: bool = True, device: str = "cpu") -> None:
        super().__init__(name, listener, int8=int8, device=device)
        if sorted(self._card.labels) != sorted(Inference._fields):
            raise ModelError(f"{name} is not an entailment model: its labels are not {', '.join(Inference._fields)}.")
        # A report's claims are judged for its writer to mend, and again as they finally stand.
        self._remembered = lru_cache(_REMEMBERED)(self._infer)

    def infer(self, premise: str, hypothesis: str) -> Inference:
        return self._remembered(premise, hypothesis)

    def _infer(self, premise: str, hypothesis: str) -> Inference:
        logits = self._run(premise, hypothesis).ravel().astype(np.float64)
        chances = np.exp(logits - np.logaddexp.reduce(logits))
        return Inference(**dict(zip(self._card.labels, chances.tolist(), strict=True)))
