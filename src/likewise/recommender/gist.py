"""The one line that stands for each item's reasons in a list."""

from collections import Counter

from likewise.data.ids import Id
from likewise.recommender.results import Reason

SHARES = " (shares: "
_PLAIN_OPENINGS = ("because you liked ", "because you chose ")
_NEARLY = 1 / 3  # of the weightiest reason from the history. A lighter one never stands in for it
_MOST_ASIDES = 2


class Gists:
    """For one list. Of reasons that weigh about the same, it takes the clearest and the least used so far."""

    def __init__(self) -> None:
        self._credited: Counter[Id | None] = Counter()

    def of(self, item: Id, reasons: list[Reason]) -> str:
        backing = [
            one for one in reasons if one.contribution >= 0 and one.kind not in ("rest", "base")
        ] or reasons[:1]
        named = [one for one in backing if one.item is not None]
        if not named or backing[0].contribution < 0:
            return backing[0].text if backing else ""
        if again := next((one for one in named if one.item == item), None):
            return again.text
        least = _NEARLY * named[0].contribution
        named = sorted((one for one in named if one.contribution >= least), key=self._appeal, reverse=True)
        first, *others = named if backing[0].item is not None else [backing[0], *named]
        second = next((one for one in others if self._credited[one.item] < _MOST_ASIDES), None)
        if second is None or SHARES in first.text:
            self._credited[first.item] += 1
            return first.text
        self._credited.update([first.item, second.item])
        return _joined(first.text, second.text)

    def _appeal(self, reason: Reason) -> float:
        terms = reason.text.partition(SHARES)[2].split(", ")  # a lone one may be chance, and counts as none
        clearness = len(terms) * (1.5 if reason.text.startswith(_PLAIN_OPENINGS) else 1)
        return reason.contribution * clearness / (1 + self._credited[reason.item])


def _joined(first: str, second: str) -> str:
    for opening in _PLAIN_OPENINGS:
        if first.startswith(opening) and second.startswith(opening):
            return f"{first} and {second.removeprefix(opening)}"
    return f"{first}; {second}"
