"""Arithmetic on cells, with its working."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from leadline.retrieval.tables.figures import Figure, Unit, rounded
from leadline.retrieval.tables.solution import DoubtError

_PERCENT = Unit(suffix="%")


@dataclass(frozen=True)
class Quantity:
    """A figure, and the `working` that gave it."""

    value: Decimal
    unit: Unit
    working: str

    def __str__(self) -> str:
        return str(Figure(self.value, self.unit))

    @property
    def is_derived(self) -> bool:
        return " " in self.working

    @property
    def term(self) -> str:
        """The working as part of a longer one."""
        return f"({self.working})" if self.is_derived or self.working.startswith("−") else self.working


def stated(value: Decimal, unit: Unit) -> Quantity:
    return Quantity(value, unit, str(Figure(value)))


def total(parts: Sequence[Quantity]) -> Quantity:
    if len(parts) == 1:
        return parts[0]
    return Quantity(
        sum((each.value for each in parts), Decimal(0)), shared_unit(parts), " + ".join(each.term for each in parts)
    )


def average(whole: Quantity, count: int) -> Quantity:
    if count == 1:
        return whole
    return Quantity(rounded(whole.value / count), whole.unit, f"{whole.term} / {count:,}")


def median(parts: Sequence[Quantity], working: str) -> Quantity:
    return Quantity(statistics.median(each.value for each in parts), shared_unit(parts), working)


def difference(one: Quantity, other: Quantity, points: str) -> Quantity:
    """`points` is what a difference of percentages is called."""
    unit = shared_unit((one, other))
    return Quantity(
        one.value - other.value, Unit(suffix=points) if unit == _PERCENT else unit, f"{one.term} − {other.term}"
    )


def growth(new: Quantity, old: Quantity) -> Quantity:
    """A loss that doubles grows by 100%, and one that turns to a profit rises."""
    shared_unit((new, old))
    base = stated(-old.value, old.unit) if old.value < 0 < new.value else old
    return share(difference(new, old, "%"), base)


def ratio(one: Quantity, other: Quantity) -> Quantity:
    return Quantity(rounded(_quotient(one, other)), Unit(), f"{one.term} / {other.term}")


def share(part: Quantity, whole: Quantity) -> Quantity:
    return Quantity(rounded(100 * _quotient(part, whole)), _PERCENT, f"{part.term} / {whole.term}")


def _quotient(one: Quantity, other: Quantity) -> Decimal:
    if not other.value or one.unit.factor != other.unit.factor:
        raise DoubtError
    return one.value / other.value


def shared_unit(parts: Sequence[Quantity]) -> Unit:
    """Figures of different units cannot be added. A cell often leaves its sign to the one above it."""
    units = {each.unit for each in parts if each.value} or {parts[0].unit}
    if any(len(set(names) - {""}) > 1 for names in zip(*units, strict=True)) or len({each.scale for each in units}) > 1:
        raise DoubtError
    return Unit(*(max(names) for names in zip(*units, strict=True)))
