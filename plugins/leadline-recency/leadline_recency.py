"""An example of a Leadline plug-in. `pyproject.toml` registers the processor as `recency`."""

from collections.abc import Sequence

from pydantic import PositiveFloat

from leadline import Context, Hit, Transform


class Recency(Transform):
    """Favours recent documents, and sets `newest` to the latest year among the hits."""

    instant = True
    sets = ("newest",)

    key: str = "year"
    """The metadata key that holds a document's year. A hit without one keeps its score."""
    half_life: PositiveFloat = 5
    """The years behind the newest hit at which a score is halved."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        years = {hit.id: year for hit in hits if isinstance(year := hit.metadata.get(self.key), int)}
        newest = max(years.values(), default=0)
        ctx.set("newest", newest)
        ages = [newest - years.get(hit.id, newest) for hit in hits]
        aged = [hit.replace(score=hit.score / 2 ** (age / self.half_life)) for hit, age in zip(hits, ages, strict=True)]
        return sorted(aged, key=lambda hit: -hit.score)
