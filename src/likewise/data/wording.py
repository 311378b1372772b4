"""Counts, names and values as notes and errors show them."""

from collections.abc import Sequence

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
