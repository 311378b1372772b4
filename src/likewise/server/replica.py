"""A recommender that follows an event store."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from likewise.data.ids import Id
from likewise.kernels.jit import Array
from likewise.recommender.recommender import Recommender
from likewise.storage.event_store import Change, EventStore, Kind, user_bucket

log = logging.getLogger("likewise")

_ORDER = (Kind.ITEM, Kind.EVENT, Kind.REMOVE, Kind.FORGET)


class Replica:
    """Holds every change up to `position`. Only one thread at a time may make it catch up."""

    def __init__(self, rec: Recommender, store: EventStore, *, position: int = 0, included: int = 0) -> None:
        self.rec = rec
        self.store = store
        self.position = position
        self.skipped = 0
        self._included = included  # the events up to here were in the data that `rec` was fitted on
        # To find whom a tombstone stands for: the users at the first one, with their buckets, and later ones.
        self._roster: tuple[pl.Series, Array] | None = None
        self._arrivals: dict[str | None, Id] = {}

    def catch_up(self) -> None:
        for page in self.store.pages(self.position, included=self._included):
            for run in _runs(page, self.rec.has_item):
                self._apply_what_fits(run)
                self.position = max(self.position, run[-1].position)
        self.position = max(self.position, self._included)

    def _apply_what_fits(self, run: list[Change]) -> None:
        """A change that suited an earlier model, on another scale say, must not block those after it."""
        try:
            self._apply(run)
        except Exception as error:
            if run[0].kind is Kind.FORGET:
                raise
            if len(run) > 1:
                self._apply_what_fits(run[: len(run) // 2])
                self._apply_what_fits(run[len(run) // 2 :])
                return
            self.skipped += 1
            if self.skipped <= 10:
                log.warning(
                    "Change %d stays in the store but does not fit the model: %s", run[0].position, error
                )

    def _apply(self, run: list[Change]) -> None:
        bodies = [change.body for change in run]
        match run[0].kind:
            case Kind.EVENT:
                for change in run if self._roster else ():
                    if not self.rec.has_user(change.body["user"]):
                        self._arrivals[change.user_hash] = change.body["user"]
                self.rec.record(bodies)
            case Kind.ITEM:
                self.rec.add_items(bodies)
            case Kind.REMOVE:
                self.rec.remove_items([body["item"] for body in bodies])
            case Kind.FORGET:
                for change in run:
                    if (user := self._user_behind(str(change.user_hash))) is not None:
                        self.rec.forget(user)

    def _user_behind(self, tombstone: str) -> Id | None:
        if tombstone in self._arrivals:
            return self._arrivals.pop(tombstone)
        if self._roster is None:
            labels = self.rec.users.cast(pl.String)
            self._roster = labels, np.fromiter(map(user_bucket, labels), np.uint16, len(labels))
        users, buckets = self._roster
        suspects = users.gather(np.flatnonzero(buckets == int(tombstone[:4], 16)))
        return next((user for user in suspects if self.store.user_hash(user) == tombstone), None)


def _runs(changes: list[Change], is_known: Callable[[Id], bool]) -> Iterator[list[Change]]:
    """The changes in as few calls as give the same result, since a call costs as much as many rows.

    Only item changes ever move: ahead of events, unless one of those brings in an item of its own.
    """
    runs: dict[Kind, list[Change]] = {}
    items: set[str] = set()
    has_stranger = False
    for change in changes:
        item = str(change.body.get("item"))
        if change.kind is Kind.ITEM:  # two rows of one item would be gathered, not applied in turn
            joins = runs.keys() <= {Kind.ITEM, Kind.EVENT} and not has_stranger and item not in items
        else:
            joins = runs.keys() <= {Kind.ITEM, Kind.EVENT, change.kind}
        if not joins:
            yield from (runs[kind] for kind in _ORDER if kind in runs)
            runs, items, has_stranger = {}, set(), False
        runs.setdefault(change.kind, []).append(change)
        if change.kind is Kind.ITEM:
            items.add(item)
        elif change.kind is Kind.EVENT:
            has_stranger = has_stranger or not (item in items or is_known(item))
    yield from (runs[kind] for kind in _ORDER if kind in runs)
