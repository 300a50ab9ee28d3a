"""Small numbers as English writes them out."""

_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"

CARDINALS = {word: at for at, word in enumerate(_CARDINALS.split(), 1)}
ORDINALS = {word: at for at, word in enumerate(_ORDINALS.split(), 1)}
