"""How a processor tells `leadline tune` which of its settings to try, and with which values."""


class Tunable:
    """Marks a setting with the values that tuning may give it, as in `Annotated[int, Tunable(10, 20, 50)]`.

    On a dict of weights by `ParentName`, each parent's weight is tuned, and one that is left out is taken to be 1.
    """

    def __init__(self, *values: float | str | None) -> None:
        if not all(value is None or isinstance(value, int | float | str) for value in values):
            raise TypeError("Tunable takes the values one by one: numbers, strings, booleans or None.")
        self.values = values
