"""What goes along with removed documents: the marked answers that quote them, and a dropped collection's grants."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from leadline.core.events import Listener, Warned
from leadline.index.base import Store
from leadline.research.runs.archive import Archive
from leadline.state.opening import State
from leadline.state.records import Mark, User

T = TypeVar("T")


def erasing_answers(remove: Callable[[], T], state: State, store: Store, listener: Listener) -> T:
    """Do a removal, and erase everyone's marked answers from what it took. Marks of hits hold no text, and stay."""
    before = _stored((mark for mark in state.marks.all(owner=None) if mark.answer), store)
    result = remove()
    if gone := before - _stored(before, store):
        count = state.marks.erase_answers(gone)
        listener(Warned(f"Marked answers that came from the removed text were deleted too: {count:,}."))
    return result


def end_grants(collection: str, state: State, remover: User, listener: Listener) -> None:
    """A later collection of the same name is another one. Whoever removed this one may still make that."""
    holders = [user for user in state.users.all() if collection in user.read and user.id != remover.id]
    for user in holders:
        Archive(state, user).forget_grant(collection)
        state.users.revoke(user.name, collection)
        state.audit.record(remover.name, "revoke", {"name": user.name, "collection": collection})
    if holders:
        names = ", ".join(user.name for user in holders)
        listener(Warned(f"The grants on {collection!r} have ended with it. They were held by {names}."))


def _stored(marks: Iterable[Mark], store: Store) -> set[Mark]:
    attached = {each.name: each.attached for each in store.collections()}
    return {
        mark
        for mark in marks
        if mark.collection in attached
        and (attached[mark.collection] or store.fingerprints(mark.collection, mark.source))
    }
