"""Counts, names and values as notes and errors show them."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

_LONGEST = 60
_MOST_LISTED = 15


def counted(count: float, thing: str) -> str:
    return f"{count:,.10g} {thing}{'' if count == 1 else 's'}"


def shown(value: object) -> str:
    """In quotes and escaped, so that nothing in it acts on a terminal, and cut short."""
    text = repr(value.to_list() if isinstance(value, pl.Series) else value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)
    return ", ".join(map(shown, names[:_MOST_LISTED])) + more


class Notes:
    """Sentences on what was read, each said once. Counts of rows add up, also across the parts of a table."""

    def __init__(self, sentences: Iterable[str] = ()) -> None:
        self._rows: dict[tuple[str, str], int] = {(sentence, ""): 0 for sentence in sentences}

    def add(self, sentence: str) -> None:
        self._rows[sentence, ""] = 0

    def count(self, before: str, rows: int, after: str) -> None:
        if rows:
            self._rows[before, after] = self._rows.get((before, after), 0) + int(rows)

    def update(self, other: "Notes") -> None:
        for words, rows in other._rows.items():
            self._rows[words] = self._rows.get(words, 0) + rows

    def __iter__(self) -> Iterator[str]:
        for (before, after), rows in self._rows.items():
            yield f"{before} {counted(rows, 'row')} {after}" if rows else before
