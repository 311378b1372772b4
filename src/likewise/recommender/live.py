"""The changing layer above the fitted state.

A writer works out a change in full, then publishes it in one short step. A reader takes what it needs in one
such step, so it sees all of a change or none of it, and never waits for the working out.
"""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import Lock, RLock
from typing import Any

import numpy as np
import polars as pl

from likewise.data.ids import Id, Ids, text_form
from likewise.data.interactions import Interactions
from likewise.data.live_events import Event
from likewise.kernels.jit import Ints
from likewise.models.context import Queries
from likewise.recommender import item_changes
from likewise.recommender.fitted import PENDING, Fitted, Snapshot
from likewise.recommender.given import one
from likewise.recommender.histories import gathered, history_of, with_events
from likewise.recommender.roster import Roster


@dataclass(frozen=True)
class Audience:
    """Many users as they were at one moment."""

    fitted: Fitted
    positions: Ints
    changed: dict[int, Interactions]

    def queries(self, block: slice) -> Queries:
        users = self.positions[block]
        return Queries(gathered(self.fitted.interactions, self.changed, users), users)


class Live:
    def __init__(self, snapshot: Snapshot) -> None:
        self.fitted = snapshot.fitted
        self.users, self.items = Roster(snapshot.users), Roster(snapshot.items)
        self.metadata = snapshot.metadata
        rows = enumerate(snapshot.changed_users.tolist())
        self._changed = {user: snapshot.changed_histories.row(row) for row, user in rows}
        self._pending: list[tuple[Any, ...]] = snapshot.pending.rows()
        self._writing, self._publishing = RLock(), Lock()

    def query(self, user: object) -> tuple[Fitted, Queries]:
        """One user's history, and the state that it belongs to."""
        user = one(user)
        with self._publishing:
            fitted, position = self.fitted, -1 if user is None else self.users.find(user)
            history = history_of(fitted.interactions, self._changed, position)
        return fitted, Queries(history, np.array((position,), np.int32))

    def queries(self, users: list[Any]) -> tuple[Fitted, Queries]:
        """The same for a few users, at a cost that does not grow with the number of changed ones."""
        with self._publishing:
            fitted, positions = self.fitted, [self.users.find(user) for user in users]
            changed = {user: self._changed[user] for user in positions if user in self._changed}
        return fitted, Audience(fitted, np.array(positions, np.int32), changed).queries(slice(None))

    def audience(self, users: Iterable[Any] | None) -> tuple[Audience, Ids]:
        """These users, or all of them."""
        with self._writing:
            ids = self.users.ids()
            if users is None:
                positions = ids.labels.is_not_null().arg_true().to_numpy().astype(np.int32)
            else:
                positions = self.users.find_many(users)
            return Audience(self.fitted, positions, dict(self._changed)), ids

    def snapshot(self) -> Snapshot:
        with self._writing:
            fitted, changed, pending = self.fitted, dict(self._changed), list(self._pending)
            users, items, metadata = self.users.ids(), self.items.ids(), copy.deepcopy(self.metadata)
        positions = np.array(sorted(changed), np.int32)
        histories = gathered(fitted.interactions, changed, positions)
        table = pl.DataFrame(pending, PENDING, orient="row")
        return Snapshot(item_changes.scrubbed(fitted), users, items, positions, histories, table, metadata)

    def record(self, events: Sequence[Event]) -> None:
        if not events:
            return
        with self._writing:
            users, new_users = _placed(self.users, [event.user for event in events])
            items, new_items = _placed(self.items, [event.item for event in events])
            fitted = item_changes.grown(self.fitted, len(self.items) + len(new_items))
            touched, rows = np.unique(users, return_inverse=True)
            before = gathered(fitted.interactions, self._changed, touched)
            after = with_events(before, rows, items, events, fitted.context.n_items)
            changed = {user: after.row(row) for row, user in enumerate(touched.tolist())}
            for user, item, event in zip(users.tolist(), items.tolist(), events, strict=True):
                if (basket := _basket_of(event)) or event.text:
                    self._pending.append((user, item, event.text, basket))
            with self._publishing:
                self._changed.update(changed)
                for user in new_users:
                    self.users.add(user)
                self._publish(fitted, new_items)

    def add_items(self, table: pl.DataFrame, *, only_check: bool = False) -> None:
        if table.is_empty():
            return
        with self._writing:
            positions, new_items = _placed(self.items, table["item"].to_list())
            fitted = item_changes.with_items(self.fitted, positions, table, len(self.items) + len(new_items))
            if not only_check:
                with self._publishing:
                    self._publish(fitted, new_items)

    def remove_items(self, ids: Iterable[Any]) -> None:
        with self._writing:
            positions = self.items.find_many(ids)
            removed = np.union1d(self.fitted.removed, positions[positions >= 0])
            self.fitted = item_changes.with_removed(self.fitted, removed)

    def forget(self, user: object) -> None:
        with self._writing:
            if (position := self.users.find(user)) < 0:
                return
            fitted = item_changes.without_user(self.fitted, position)
            self._pending = [row for row in self._pending if row[0] != position]
            with self._publishing:
                self.users.retire(user)
                self._changed.pop(position, None)
                self.fitted = fitted

    def _publish(self, fitted: Fitted, new_items: list[Id]) -> None:
        for item in new_items:  # first, so that whoever sees the new state can name all its items
            self.items.add(item)
        self.fitted = fitted


def _placed(roster: Roster, labels: list[Id]) -> tuple[Ints, list[Id]]:
    """The position that each label has or will have, and the new labels in the order of theirs."""
    positions = np.array([roster.find(label) for label in labels], np.int32)
    new: dict[str, tuple[int, Id]] = {}
    for at in np.flatnonzero(positions < 0).tolist():
        positions[at] = new.setdefault(text_form(labels[at]), (len(roster) + len(new), labels[at]))[0]
    return positions, [label for _, label in new.values()]


def _basket_of(event: Event) -> str | None:
    """Returns and dislikes are no purchases."""
    bought = all(amount is None or amount > 0 for amount in (event.weight, event.opinion))
    return text_form(event.basket) if bought and event.basket is not None else None
