"""Finding items by what someone types of their titles."""

import re
from difflib import SequenceMatcher
from functools import cache
from statistics import fmean

import polars as pl

from likewise.kernels.jit import Ints

_ARTICLES = "the|a|an|la|le|les|el|il|der|die|das"
# "Matrix, The (1999)" and "Seven (a.k.a. Se7en) (1995)" are how catalogues write "The Matrix" and "Seven".
_TRAILING = rf"(?i)(?:,\s*(?:{_ARTICLES}))?(?:\s+\([^()]*\))*\s*$"
_EQUAL = range(3)  # the ranks at which a title is what was typed
_SCATTERED = 6  # the first rank at which the typed words are apart
_MOST_WORDS = 12
_MOST_LETTERS = 80  # longer text is no slip of the fingers
_MOST_COMPARED = 60
_CLOSE = 0.8


def _folded(text: pl.Expr) -> pl.Expr:
    """Lower case, without accents or punctuation, and with a space before each word."""
    letters = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u{300}-\u{36f}'’]+", "")
    spaced = letters.str.replace_all("&", " and ", literal=True).str.replace_all(r"[^\w ]+ *| {2,}", " ")
    return " " + spaced.str.replace_all("  ", " ", literal=True).str.strip_chars()


def _core(text: pl.Expr) -> pl.Expr:
    return _folded(text.str.replace(_TRAILING, "")).str.replace(r"^ (?:the|a|an) ", " ")


def _forms(text: str) -> tuple[pl.Expr, str, str]:
    """What was typed: as it is, folded, and without a year or an article."""
    typed = pl.lit(text.strip().encode(errors="replace").decode())
    whole, core = pl.select(whole=_folded(typed), core=_core(typed)).row(0)
    return typed, whole, core


class TitleIndex:
    """One scan finds the titles that hold every typed word; only those are looked at closely."""

    def __init__(self, titles: pl.Series) -> None:
        self._table = (
            titles.alias("title")
            .to_frame()
            .with_columns(position=pl.int_range(pl.len(), dtype=pl.Int32), folded=_folded(pl.col("title")))
        )

    def ranked(self, text: str) -> pl.DataFrame:
        """The `position` and `length` of each title that matches, and its `rank`: lower is closer."""
        typed, whole, core = _forms(text)
        title, folded = pl.col("title"), pl.col("folded")
        words = sorted(set(core.split() or whole.split()), key=lambda word: (-len(word), word))[:_MOST_WORDS]
        found = self._table if words else self._table.filter(title == typed)
        for word in words:
            found = found.filter(folded.str.contains(word, literal=True))
        year = re.search(r"\((\d{4})\)\s*$", text)
        opens = folded.str.starts_with(core) | folded.str.starts_with(whole)
        opens |= pl.any_horizontal(folded.str.starts_with(f" {each}{core}") for each in ("the", "a", "an"))
        # The costly test is given only the few titles that could pass it.
        same_core = _core(pl.when(opens).then(title)) == core
        tests = [
            title == typed,
            folded == whole,
            same_core & folded.str.contains(year[1]) if year else same_core,
            opens & folded.str.contains(year[1]) if year else opens,
            folded.str.contains(whole, literal=True),
            folded.str.contains(whole[1:], literal=True),
            pl.all_horizontal(True, *(folded.str.contains(f" {word}", literal=True) for word in words)),
        ]
        rank = pl.coalesce(*(pl.when(test).then(place) for place, test in enumerate(tests)), len(tests))
        return found.select("position", length=title.str.len_bytes(), rank=rank)

    def misspelt(self, text: str) -> pl.DataFrame:
        """The same for titles spelt nearly so, among those that share the most runs of three letters."""
        _, _, core = _forms(text)
        runs = list({core[at : at + 3] for at in range(len(core) - 2)}) if len(core) <= _MOST_LETTERS else []
        shared = pl.col("folded").str.extract_many(runs, overlapping=True).list.n_unique() if runs else 0
        found = (
            self._table.lazy()
            .with_columns(shared=shared, length=pl.col("title").str.len_bytes())
            .filter(pl.col("shared") > len(runs) // 4, pl.col("length") <= 4 * _MOST_LETTERS)
            .top_k(_MOST_COMPARED, by=["shared", "length", "position"], reverse=[False, True, True])
            .select("position", "length", core=_core(pl.col("title")))
            .collect()
        )
        likeness = pl.Series(_likeness(core, found["core"].to_list()), dtype=pl.Float64)
        return found.select("position", "length", rank=-likeness).filter(likeness >= _CLOSE)


def _likeness(typed: str, titles: list[str]) -> list[float]:
    """From 0 to 1: to the whole of each title or, for a little less, word by word to a part of it."""
    ratio = cache(lambda one, other: SequenceMatcher(None, one, other).ratio())

    def by_words(title: str) -> float:
        return fmean(max((ratio(word, own) for own in title.split()), default=0) for word in typed.split())

    return [max(ratio(typed.strip(), title.strip()), 0.98 * by_words(title)) for title in titles]


def best_first(ranked: pl.DataFrame, n: int) -> Ints:
    order = ["rank", "length", "position"]
    return ranked.bottom_k(max(min(n, ranked.height), 0), by=order).sort(order)["position"].to_numpy()


def meant(ranked: pl.DataFrame) -> Ints:
    best = ranked["rank"].min()
    found = ranked.filter(pl.col("rank") == best if best in _EQUAL else pl.col("rank") < _SCATTERED)
    return best_first(found, found.height)
