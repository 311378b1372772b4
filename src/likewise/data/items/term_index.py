"""Finding terms by their words. It grows with new items without being built again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from likewise.data.ids import Ids
from likewise.data.items.column_index import folded
from likewise.data.items.words import split_words
from likewise.kernels.jit import Bools, Ints

_FOLDED = folded(pl.first())


@dataclass(frozen=True)
class _Fitted:
    terms: Ids
    is_tag: Bools

    @cached_property
    def tags(self) -> Ids:
        """The same positions, with tags in lower case and words left out."""
        return Ids(folded(self.terms.labels.cast(pl.String).set(pl.Series(~self.is_tag), None)))

    @cached_property
    def tag_words(self) -> pl.DataFrame:
        places = np.flatnonzero(self.is_tag)
        return _words_of_tags(self.terms.labels.gather(places).cast(pl.String), places)


@dataclass(frozen=True)
class TermIndex:
    fitted: _Fitted
    added: dict[str, int]
    added_tags: dict[str, int]  # in lower case

    @classmethod
    def of(cls, terms: Ids, is_tag: Bools) -> "TermIndex":
        return cls(_Fitted(terms, is_tag), {}, {})

    def find(self, term: str) -> int:
        return self.added[term] if term in self.added else self.fitted.terms.find(term)

    def find_tag(self, lower_case: str) -> int:
        return (
            self.added_tags[lower_case]
            if lower_case in self.added_tags
            else self.fitted.tags.find(lower_case)
        )

    def tag_spelt_by(self, text: str) -> int:
        return self.find_tag(text.strip().lower())

    def with_terms(
        self, tags: pl.Series, words: list[pl.Series]
    ) -> tuple["TermIndex", list[Ints], list[str]]:
        """An index with all of these, their positions in it (the tags' first), and the new terms."""
        grown = TermIndex(self.fitted, dict(self.added), dict(self.added_tags))
        keys = tags.to_frame().select(_FOLDED).to_series() if len(tags) else tags
        places = [[grown._place_tag(tag, key) for tag, key in zip(tags, keys, strict=True)]]
        places += [[grown._place(word) for word in each] for each in words]
        return grown, [np.array(each, np.int32) for each in places], list(grown.added)[len(self.added) :]

    def _place(self, term: str) -> int:
        if (place := self.find(term)) < 0:
            place = self.added[term] = len(self.fitted.terms) + len(self.added)
        return place

    def _place_tag(self, tag: str, lower_case: str) -> int:
        if (place := self.find_tag(lower_case)) < 0:
            place = self.added_tags[lower_case] = self._place(tag)
        return place

    @cached_property
    def _tag_words(self) -> pl.DataFrame:
        if not self.added_tags:
            return self.fitted.tag_words
        added = _words_of_tags(pl.Series(list(self.added_tags)), np.array(list(self.added_tags.values())))
        return pl.concat([self.fitted.tag_words, added])

    def asked(self, words: tuple[str, ...], text: str) -> dict[int, float]:
        """The weight of each term that a query stands for."""
        forms = {form for word in words for form in _singular_and_plural(word)}
        weights: dict[int, float] = {}
        for _, term, share in self._tag_words.filter(pl.col("word").is_in(list(forms))).iter_rows():
            weights[term] = min(weights.get(term, 0.0) + share, 1.0)
        for word in words:
            found = [place for form in _singular_and_plural(word) if (place := self.find(form)) >= 0]
            # The word as typed counts in full; failing that, its other number does.
            weights |= {
                place: max(weights.get(place, 0.0), 0.5 if rank else 1.0) for rank, place in enumerate(found)
            }
        whole = self.tag_spelt_by(text)  # tags such as "C++" or "The Who" have no words to go by
        return weights | ({whole: 1.0} if whole >= 0 else {})


def _singular_and_plural(word: str) -> list[str]:
    """The word, then what its other number may be in English. Wrong guesses are seldom terms."""
    if len(word) < 3:
        return [word]
    if word.endswith("ies"):
        return [word, word[:-1], word[:-3] + "y"]
    if word.endswith(("ches", "shes", "xes", "sses", "oes")):
        return [word, word[:-1], word[:-2]]
    if word.endswith("s") and not word.endswith("ss"):
        return [word, word[:-1]]
    longer = [word + "es"] if word.endswith(("ch", "sh", "x", "ss", "o")) else []
    return [word, word + "s", *longer, *([word[:-1] + "ies"] if word.endswith("y") else [])]


def _words_of_tags(tags: pl.Series, places: np.ndarray) -> pl.DataFrame:
    """Columns `word`, `term` and `share`. Of `city=Tempe` only the value counts."""
    spaced = tags.str.replace(r"^[^=]*=", "").str.replace_all(r"([a-z]{3})([A-Z])|-", "$1 $2")
    found = split_words(spaced).unique(maintain_order=True)
    term = pl.Series(places.astype(np.int32)).gather(found["row"])
    return found.select("word", term=term, share=1 / pl.len().over("row"))
