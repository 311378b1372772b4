"""Which of the terms that two things have in common are worth naming in a reason."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from likewise.kernels.rows import Rows
from likewise.models.content_index import ContentIndex

_MOST_TERMS = 3
_MOST_WEIGHED = 12  # of the tags, and of the words
# Long texts share hundreds of words by chance. These are shares of a cosine that chance seldom reaches.
_TELLING_TERM, _TELLING_WORDS = 0.006, 0.025
_RARE_TAG = 0.2  # of the items
_READABLE = re.compile(r"[a-z]{2}|[^\x00-\x7f]")  # not "1993" or "k"


class _Term(NamedTuple):
    name: str
    weight: float
    is_tag: bool
    spread: float  # the share of the items that have it


@dataclass(frozen=True)
class SharedTerms:
    index: ContentIndex
    n_items: int
    _known: dict[int, Rows] = field(default_factory=dict)

    def between(self, item: int, other: int) -> str:
        """What two items share that a person would accept. That may be nothing."""
        shared = [_lifted(term) for term in self._shared(self._terms(item), other)]
        telling = [term for term in shared if term.weight >= _TELLING_TERM]
        words = [term for term in telling if not term.is_tag and _READABLE.search(term.name)]
        if sum(word.weight for word in words) < _TELLING_WORDS:
            words = []
        return _listed([term for term in telling if term.is_tag] + words)

    def matching(self, asked: Rows, item: int) -> str:
        """Which of someone's own words an item has."""
        return _listed(self._shared(asked, item))

    def _terms(self, item: int) -> Rows:
        if item not in self._known:
            self._known[item] = self.index.of_items(np.array([item])).terms
        return self._known[item]

    def _shared(self, given: Rows, item: int) -> list[_Term]:
        own, content = self._terms(item), self.index.content
        terms, here, there = np.intersect1d(
            given.indices, own.indices, assume_unique=True, return_indices=True
        )
        weights, is_tag = given.data[here] * own.data[there], content.is_tag[terms]
        order = np.argsort(-weights, kind="stable")
        kept = np.concatenate([order[is_tag[order]][:_MOST_WEIGHED], order[~is_tag[order]][:_MOST_WEIGHED]])
        names = content.vocabulary.take(terms[kept].tolist())
        spreads = self.index.mentions[terms[kept]] / self.n_items
        rows = zip(names, weights[kept].tolist(), is_tag[kept].tolist(), spreads.tolist(), strict=True)
        return [_Term(str(name), *rest) for name, *rest in rows if name is not None]


def _lifted(term: _Term) -> _Term:
    """A tag was put there on purpose, so a rare one tells even beside a long text. `city=Tempe` was not."""
    is_rare = term.is_tag and term.spread <= _RARE_TAG and "=" not in term.name
    return term._replace(weight=term.weight + 2 * _TELLING_TERM) if is_rare else term


def _listed(terms: list[_Term]) -> str:
    """The heaviest, each once: "roll" stands for "rolls", and the tag "Sushi Bars" for the word "sushi"."""
    words = {term.name: re.sub(r"s\b", "", term.name.casefold()).replace("-", " ").split() for term in terms}
    tags = [term.name for term in terms if term.is_tag]
    shown: dict[tuple[str, ...], str] = {}
    for name, _, is_tag, _ in sorted(terms, key=lambda term: -term.weight):
        fullest = name if is_tag else next((tag for tag in tags if {*words[name]} <= {*words[tag]}), name)
        shown.setdefault(tuple(words[fullest]), fullest)
    return ", ".join(list(shown.values())[:_MOST_TERMS])
