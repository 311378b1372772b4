"""The signals that need no events of the item they score, so that new items have them too."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from likewise.kernels.factors import dots, on_grid, unit, weighted_sums
from likewise.kernels.jit import Array, Floats, Ints
from likewise.kernels.product import product
from likewise.kernels.rows import Rows
from likewise.models.content_index import ContentIndex, Profiles
from likewise.models.context import Context
from likewise.models.hybrid.reading import Reading, heaviest, remembered
from likewise.models.hybrid.signals import Family, Source
from likewise.models.interest import narrowed_to, vectors_of, widened
from likewise.models.spectrum import BLOCK, multiply
from likewise.storage.parts import stored
from likewise.workers.threads import Workers, spans

_FLATTENING = np.float32(-0.4)  # a profile's weights go to the power 0.6: a term's tenth mention adds little
_LARGE_INDEX, _PROFILE_TERMS = (
    1_000_000,
    200,
)  # past so many entries, a query looks up only its heaviest terms
_MOST_TERMS, _MOST_ENTRIES = 30_000, 2_000_000  # what the regression from content to taste takes in
_RIDGE, _STEPS = np.float32(1), 5


@stored
@dataclass(frozen=True, eq=False)
class Words(Source):
    """The match between a history's terms and an item's, marked down for items that match everything."""

    family: ClassVar[Family] = "content"

    average_terms: Floats  # the average item
    average_dense: Floats
    discounts: Floats
    usual: float  # an item's usual match with the average one

    @classmethod
    def fit(cls, content: ContentIndex) -> "Words":
        items = content.fitted.profiles
        count = np.float32(items.terms.height)
        words = cls(
            items.terms.column_sums().astype(np.float32) / count,
            items.dense.sum(axis=0) / count,
            np.empty(0, np.float32),
            0,
        )
        matches = words._matches(items)
        usual = float(matches.mean()) + 1e-9
        return cls(words.average_terms, words.average_dense, _discounts(matches, usual), usual)

    def _matches(self, items: Profiles) -> Floats:
        terms = narrowed_to(items.terms, len(self.average_terms))
        matches = weighted_sums(terms, self.average_terms[:, None])[:, 0] + items.dense @ self.average_dense
        return np.maximum(matches, 0)

    def _discounts(self, context: Context) -> Floats:
        def compute() -> Floats:
            content = context.content
            discounts = np.pad(self.discounts, (0, context.n_items - len(self.discounts)))
            discounts[content.changed] = _discounts(self._matches(content.changes.profiles), self.usual)
            return discounts

        return remembered(self, context, compute)

    def _profiles(self, rows: Rows, content: ContentIndex) -> tuple[Profiles, Floats]:
        """The histories' profiles, and what flattening multiplied each term by."""
        terms, dense = content.sums(rows)
        if len(content.fitted.terms.indices) > _LARGE_INDEX:
            terms = heaviest(terms, _PROFILE_TERMS)
        gains = np.maximum(np.abs(terms.data), np.float32(1e-4)) ** _FLATTENING
        return Profiles(terms.with_values(terms.data * gains), dense), gains

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        context = reading.context
        scores = context.content.dots(self._profiles(rows, context.content)[0], context.n_items)
        scores *= self._discounts(context)
        return scores

    def shares(self, row: Rows, reading: Reading, items: Ints) -> Floats:
        content = reading.context.content
        profile, gains = self._profiles(row, content)
        met, asked = content.of_items(row.indices), content.of_items(items)
        by_term = np.zeros(max(content.n_terms, asked.terms.width), np.float32)
        by_term[profile.terms.indices] = gains
        wanted = asked.terms.with_values(asked.terms.data * by_term[asked.terms.indices])
        shares = product(met.terms, wanted.nonzero().transposed()) + met.dense @ asked.dense.T
        return np.asarray(shares * row.data[:, None] * self._discounts(reading.context)[items], np.float32)


def _discounts(matches: Floats, usual: float) -> Floats:
    return (matches / np.float32(usual) + np.float32(0.3)) ** np.float32(-0.5)


@stored
@dataclass(frozen=True, eq=False)
class Themes(Source):
    """Where in the space of tastes an item's content puts it, by a ridge regression on the known items.

    So two items can be close with no term in common, if the same people choose their terms.
    """

    family: ClassVar[Family] = "content"

    slots: Ints  # each term's row of `weights`, or -1; ends with a -1 for terms that the fit did not know
    weights: Floats  # for the terms, then for the embedding's dimensions
    vectors: Floats  # each fitted item's, from its content alone
    known: Floats  # what each stands for in a history: where its events put it, if it has any

    def check(self) -> None:
        if self.slots.max() >= len(self.weights) or self.vectors.shape != self.known.shape:
            raise ValueError("the themes' arrays do not agree")

    @classmethod
    def fit(cls, content: ContentIndex, factors: Floats, counts: Array, workers: Workers) -> "Themes":
        items = content.fitted.profiles
        mentions = items.terms.column_counts()
        kept = np.argsort(-mentions, kind="stable")[: min(_MOST_TERMS, np.count_nonzero(mentions > 1))]
        slots = np.full(len(mentions) + 1, -1, np.int32)
        slots[kept] = np.arange(len(kept))
        # The best-known items teach, as far as there is room: their places are the surest.
        teachers = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        teachers = teachers[
            np.cumsum(items.terms.lengths[teachers] + items.dense.shape[1] // 8) <= _MOST_ENTRIES
        ]
        places = unit(factors)
        centred = places[teachers] - places[teachers].sum(axis=0) / np.float32(max(len(teachers), 1))
        weights = _ridge(_slotted(items.take(teachers), slots, len(kept)), centred, workers)
        themes = cls(slots, weights, places, places)
        blocks = spans(len(factors), 8 * BLOCK)
        vectors = np.concatenate(workers.map(lambda block: themes.place(items.take(np.r_[block])), blocks))
        return cls(slots, weights, vectors, np.where(counts[:, None] > 0, places, vectors))

    def place(self, items: Profiles) -> Floats:
        n_terms = len(self.weights) - items.dense.shape[1]
        return on_grid(unit(_times(_slotted(items, self.slots, n_terms), self.weights, Workers(1))))

    def _changed(self, content: ContentIndex) -> Floats:
        return remembered(self, content, lambda: self.place(content.changes.profiles))

    def _of(self, items: Ints, fitted: Floats, content: ContentIndex) -> Floats:
        vectors = vectors_of(items, fitted)
        if len(content.changed):
            places = np.minimum(np.searchsorted(content.changed, items), len(content.changed) - 1)
            changed = content.changed[places] == items
            vectors[changed] = self._changed(content)[places[changed]]
        return vectors

    def scores(self, rows: Rows, reading: Reading) -> Floats:
        content, met = reading.context.content, self.known
        if len(content.changed) or rows.width > len(met):
            met = self._of(rows.indices, met, content)
            rows = Rows.of(rows.indptr, np.arange(len(met)), rows.values, len(met))
        return self.matches(weighted_sums(rows, met), reading.context)

    def matches(self, tastes: Floats, context: Context) -> Floats:
        tastes = on_grid(tastes)
        scores = widened(dots(tastes, self.vectors), context.n_items)
        if len(context.content.changed):
            scores[:, context.content.changed] = dots(tastes, self._changed(context.content))
        return scores

    def shares(self, row: Rows, reading: Reading, items: Ints) -> Floats:
        content = reading.context.content
        met = self._of(row.indices, self.known, content) * row.data[:, None]
        return met @ self._of(items, self.vectors, content).T


def _slotted(items: Profiles, slots: Ints, n_terms: int) -> Profiles:
    terms = items.terms
    places = slots.take(terms.indices, mode="clip")
    return Profiles(Rows(terms.indptr, places, terms.values, n_terms).keep(places >= 0), items.dense)


def _times(items: Profiles, weights: Floats, workers: Workers) -> Floats:
    out = multiply(items.terms, weights, workers)
    if items.dense.size:
        out += items.dense @ weights[items.terms.width :]
    return out


def _ridge(items: Profiles, targets: Floats, workers: Workers) -> Floats:
    """Ridge regression of every column of `targets`, by a few steps of conjugate gradients."""
    by_term = items.terms.transposed(workers)
    diagonal = np.concatenate([by_term.squared().row_sums(), np.square(items.dense).sum(axis=0)])
    easing = (1 / (diagonal[:, None] + 10)).astype(np.float32)

    def back(errors: Floats) -> Floats:
        return np.concatenate([multiply(by_term, errors, workers), items.dense.T @ errors])

    def inner(a: Floats, b: Floats) -> Floats:
        sums: Floats = np.einsum("ij,ij->j", a, b) + np.float32(1e-20)
        return sums

    residual = back(targets)
    weights, direction = np.zeros_like(residual), residual * easing
    error = inner(residual, direction)
    for _ in range(_STEPS):
        image = back(_times(items, direction, workers)) + _RIDGE * direction
        step = error / inner(direction, image)
        weights += step * direction
        residual -= step * image
        eased = residual * easing
        error, before = inner(residual, eased), error
        direction = eased + error / before * direction
    return weights
