"""Finding items by what someone types of their titles."""

import re

import polars as pl

from likewise.kernels.jit import Ints

_ARTICLES = "the|a|an|la|le|les|el|il|der|die|das"
# "Matrix, The (1999)" and "Seven (a.k.a. Se7en) (1995)" are how catalogues write "The Matrix" and "Seven".
_TRAILING = rf"(?i)(?:,\s*(?:{_ARTICLES}))?(?:\s+\([^()]*\))*\s*$"
_EQUAL = range(3)  # the ranks at which a title is what was typed
_SCATTERED = 6  # the first rank at which the typed words are apart
_MOST_WORDS = 12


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
        self._table = (
            titles.alias("title")
            .to_frame()
            .with_columns(position=pl.int_range(pl.len(), dtype=pl.Int32), folded=_folded(pl.col("title")))
        )

    def ranked(self, text: str) -> pl.DataFrame:
        """The `position` and `length` of each title that matches, and its `rank`: lower is closer."""
        typed = pl.lit(text.strip().encode(errors="replace").decode())
        whole, core = pl.select(whole=_folded(typed), core=_core(typed)).row(0)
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


def best_first(ranked: pl.DataFrame, n: int) -> Ints:
    order = ["rank", "length", "position"]
    return ranked.bottom_k(max(min(n, ranked.height), 0), by=order).sort(order)["position"].to_numpy()


def meant(ranked: pl.DataFrame) -> Ints:
    best = ranked["rank"].min()
    found = ranked.filter(pl.col("rank") == best if best in _EQUAL else pl.col("rank") < _SCATTERED)
    return best_first(found, found.height)
