"""Histories as they are now: the fitted ones, the changed ones, and both with further events."""

import time
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from likewise.data.interactions import Interactions
from likewise.data.live_events import Event
from likewise.kernels.jit import Array, Ints
from likewise.kernels.rows import Rows

_LONG_HISTORY = 1000


def blank(like: Interactions) -> Interactions:
    return Interactions(Rows.empty(1, like.seen.width), like.scale)


def history_of(fitted: Interactions, changed: Mapping[int, Interactions], user: int) -> Interactions:
    if user in changed:
        return changed[user]
    return fitted.row(user) if 0 <= user < fitted.seen.height else blank(fitted)


def gathered(fitted: Interactions, changed: Mapping[int, Interactions], users: Ints) -> Interactions:
    """A row for each position; an empty one for -1."""
    if len(users) == 1:
        return history_of(fitted, changed, int(users[0]))
    special = (
        {row: changed[user] for row, user in enumerate(users.tolist()) if user in changed} if changed else {}
    )
    plain = (users >= 0) & (users < len(fitted))
    if not special and plain.all():
        consecutive = len(users) and users[-1] - users[0] == len(users) - 1 and (np.diff(users) == 1).all()
        return fitted.take(slice(users[0], users[-1] + 1) if consecutive else users)
    plain[list(special)] = False
    n_plain = int(plain.sum())
    rows = np.full(len(users), n_plain + len(special))
    rows[plain], rows[list(special)] = np.arange(n_plain), n_plain + np.arange(len(special))
    return Interactions.stack([fitted.take(users[plain]), *special.values(), blank(fitted)]).take(rows)


def with_events(
    histories: Interactions, rows: Array, items: Array, events: Sequence[Event], n_items: int
) -> Interactions:
    """The histories after these events, merged by the same code as at fit. `rows` says whose each is."""
    if len(histories) > 1 or len(histories.seen.indices) < _LONG_HISTORY:
        return _merged(histories, rows, items, events, n_items)
    # Of one long history, only the stretch that the events touch is merged again.
    count = len(histories.seen.indices)
    start, stop = np.searchsorted(histories.seen.indices, np.array([items.min(), items.max() + 1], np.int32))
    before, touched, after = (histories.stretch(*ends) for ends in pairwise([0, start, stop, count]))
    joined = Interactions.stack([before, _merged(touched, rows, items, events, n_items), after])
    return joined.stretch(0, len(joined.seen.indices))


def _merged(
    histories: Interactions, rows: Array, items: Array, events: Sequence[Event], n_items: int
) -> Interactions:
    old = histories.to_columns()
    new: dict[str, Array] = {"user": rows, "item": items}
    for name in ("rating", "weight", "time", "opinion"):
        new[name] = np.array([getattr(event, name) for event in events], np.float64)
    if (untimed := np.isnan(new["time"])).any():
        new["time"][untimed] = np.fmax(time.time(), _last_times(histories, rows, items, n_items))[untimed]
    unknown = np.full(len(old["user"]), np.nan)
    merged = {name: np.concatenate([old.get(name, unknown), column]) for name, column in new.items()}
    return Interactions.from_columns(merged, len(histories), n_items, histories.scale)


def _last_times(histories: Interactions, rows: Array, items: Array, n_items: int) -> Array:
    """Local times read as UTC can lie ahead of the clock, and what happens now must still come after them."""
    if histories.last_time is None or not len(histories.last_time):
        return np.full(len(rows), np.nan)
    known = histories.seen.owners() * np.int64(n_items) + histories.seen.indices
    wanted = rows * np.int64(n_items) + items
    at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return np.where(known[at] == wanted, histories.last_time[at], np.nan)
