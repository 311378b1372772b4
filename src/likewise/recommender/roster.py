"""The fitted ids, with those that have come and gone since."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from likewise.data.ids import Id, Ids, as_integer, is_short_list, text_form
from likewise.kernels.jit import Ints


class Roster:
    """Positions are never reused, so a reader that holds one can always name it. One writer at a time."""

    def __init__(self, fitted: Ids) -> None:
        self._fitted = fitted
        self._added: list[Id] = []
        self._moved: dict[str, int] = {}  # by text form; -1 for an id that has left
        self._retired: list[int] = []
        self._integers = not len(fitted) or fitted.labels.dtype.is_integer()
        self._joined: tuple[tuple[int, int], Ids] = ((0, 0), fitted)

    def __len__(self) -> int:
        return len(self._fitted) + len(self._added)

    def find(self, label: object) -> int:
        position = self._moved.get(text_form(label)) if self._moved else None
        return self._fitted.find(label) if position is None else position

    def find_many(self, labels: Iterable[Any]) -> Ints:
        if is_short_list(labels):
            return np.array([self.find(label) for label in labels], np.int32)
        return self.ids().find_many(labels)

    def labels(self, positions: list[int]) -> list[Id]:
        if not self._added:
            return self._fitted.take(positions)
        count = len(self._fitted)
        labels = [self._fitted[at] if at < count else self._added[at - count] for at in positions]
        return labels if self._integers else list(map(str, labels))

    def add(self, label: Id) -> None:
        """Among integers "42" joins as 42, and any other text turns all the ids to text."""
        number = as_integer(text_form(label)) if self._integers and len(self) else label
        self._integers &= isinstance(number, int)
        self._added.append(number if self._integers and number is not None else text_form(label))
        self._moved[text_form(label)] = len(self) - 1

    def retire(self, label: object) -> None:
        self._retired.append(self.find(label))
        self._moved[text_form(label)] = -1

    def ids(self) -> Ids:
        """All of them as one `Ids`."""
        n_added, n_retired = version = len(self._added), len(self._retired)
        made_for, ids = self._joined
        if made_for != version:
            ids = self._fitted.extended(self._added[:n_added]) if n_added else self._fitted
            ids = ids.retired(np.array(self._retired[:n_retired])) if n_retired else ids
            self._joined = version, ids
        return ids
