"""Ids as callers give them. A wrong shape is an error, since as an id it would only be an unknown one."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from likewise.errors import QueryError
from likewise.recommender.results import Neighbour, Recommendation


def _is_one(given: object) -> bool:
    return isinstance(given, str | int | bytes | Recommendation | Neighbour) or not isinstance(
        given, Iterable
    )


def one(given: Any) -> Any:
    """An id, or the record that has it."""
    if not _is_one(given):
        raise QueryError(
            f"This takes one id, not a {type(given).__name__}. "
            "For several users, use recommend_many; for a visitor's items, liked=."
        )
    return given[0] if isinstance(given, tuple) else given


def several(given: Any) -> Any:
    """Ids as a list, array or series. One id stands for a list of it, not of its letters."""
    if given is None or _is_one(given):
        return [] if given is None else [one(given)]
    if isinstance(given, Mapping) or len(getattr(given, "shape", (1,))) != 1:
        raise QueryError(
            f"This takes a list or one column of ids, not a {type(given).__name__} like this one."
        )
    if isinstance(given, pl.Series) or (isinstance(given, np.ndarray) and given.dtype != object):
        return given
    ids = given.tolist() if hasattr(given, "tolist") else list(given)
    return ids if {*map(type, ids)} <= {str, int} else list(map(one, ids))
