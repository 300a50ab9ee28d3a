"""A small corpus, as someone else's pipeline would have indexed it."""

from functools import cache

from leadline.core.settings import Settings
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.models.pool import ModelPool

ODD = 'O\'Neil "quoted" \\ or 1 == 1'
ROWS = [
    (
        "The Kestrel",
        "The Kestrel is a research submarine. She was built by Orrin Marine in Tromsø, and was launched in 2017.",
        {"team": "deep sea", "year": 2017},
    ),
    ("Orrin Marine", "Orrin Marine is a shipyard in Tromsø. It was founded by Sigrid Orrin in 1988.", {"team": "sea"}),
    (
        "Dive log",
        "The deepest dive of the Kestrel reached 6,120 metres, in the Molloy Deep.",
        {"year": 2021, "crew": ["ann", "bo"]},
    ),
    ("Spares", "The thruster seal ZX-4410 is kept in locker nine.", {"team": ODD}),
    ("Scones", "Rub the butter into the flour, add the milk, and bake for twelve minutes.", {"team": "galley"}),
    ("海燕号", "海燕号是一艘科考潜艇，由青岚造船厂于2019年建造。", {"team": "深海", "year": 2019}),
]


@cache
def vectors(model=ENGLISH_EMBEDDER):
    return ModelPool(Settings()).embedder(model).embed_passages([text for _, text, _ in ROWS])


def source(title):
    return f"https://wiki.test/{title.replace(' ', '_')}"


def titles(result):
    return [hit.title for hit in result.hits]
