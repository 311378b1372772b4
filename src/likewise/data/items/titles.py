"""Finding items by what someone types of their titles."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from likewise.kernels.jit import Ints

_ARTICLES = "the|a|an|la|le|les|el|il|der|die|das"
# "Matrix, The (1999)" and "Seven (a.k.a. Se7en) (1995)" are how catalogues write "The Matrix" and "Seven".
_TRAILING = rf"(?i)(?:,\s*(?:{_ARTICLES}))?(?:\s+\([^()]*\))*\s*$"


def _folded(text: pl.Expr) -> pl.Expr:
    """Lower case, without accents or punctuation, and with a space before each word."""
    letters = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u{300}-\u{36f}'’]+", "")
    spaced = letters.str.replace_all("&", " and ", literal=True).str.replace_all(r"[^\w ]+ *| {2,}", " ")
    return " " + spaced.str.replace_all("  ", " ", literal=True).str.strip_chars()


def _core(text: pl.Expr) -> pl.Expr:
    return _folded(text.str.replace(_TRAILING, "")).str.replace(r"^ (?:the|a|an) ", " ")


class TitleIndex:
    """One scan finds the titles that hold every typed word; only those are looked at closely."""

    def __init__(self, titles: pl.Series) -> None:
        self._titles = titles.alias("title")

    @cached_property
    def _table(self) -> pl.DataFrame:
        return (
            self._titles.to_frame().with_row_index("position").with_columns(folded=_folded(pl.col("title")))
        )

    def search(self, text: str, n: int) -> Ints:
        return _positions(self._ranked(text).head(max(n, 0)))

    def named(self, text: str) -> Ints:
        found = self._ranked(text).filter(pl.col("rank") < _SCATTERED)
        best = found["rank"].first()
        return _positions(found.filter(pl.col("rank") == best) if best in _EQUAL else found)

    def _ranked(self, text: str) -> pl.DataFrame:
        typed = pl.lit(text.strip().encode(errors="replace").decode())
        whole, core = pl.select(whole=_folded(typed), core=_core(typed)).row(0)
        title, folded = pl.col("title"), pl.col("folded")
        words = sorted(set(core.split() or whole.split()), key=lambda word: (-len(word), word))[:_MOST_WORDS]
        found = self._table if words else self._table.filter(title == typed)
        for word in words:
            found = found.filter(folded.str.contains(word, literal=True))
        year = re.search(r"\((\d{4})\)\s*$", text)
        in_year = folded.str.contains(year[1]) if year else pl.lit(True)
        tests = [
            title == typed,
            folded == whole,
            (_core(title) == core) & in_year if len(found) < _CLOSE_LOOK else pl.lit(False),
            folded.str.starts_with(whole) | folded.str.starts_with(f" the{whole}"),
            folded.str.contains(whole, literal=True),
            folded.str.contains(whole[1:], literal=True),
            pl.all_horizontal(True, *(folded.str.contains(f" {word}", literal=True) for word in words)),
        ]
        rank = pl.coalesce(*(pl.when(test).then(place) for place, test in enumerate(tests)), len(tests))
        return found.with_columns(rank=rank).sort("rank", title.str.len_bytes(), "position")


_EQUAL = range(3)
_SCATTERED = 6
_MOST_WORDS = 12
_CLOSE_LOOK = 200_000


def _positions(found: pl.DataFrame) -> Ints:
    return found["position"].to_numpy().astype(np.int32)
