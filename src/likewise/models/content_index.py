"""Items as weighted vectors of terms, with any embeddings beside them.

The weights (IDF and the like) are fixed at fit. Items added or changed since lie in a small second set of
vectors, so that a change costs the same however large the catalogue is.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from likewise.data.content import Content, query_terms
from likewise.kernels.jit import Array, Floats, Ints
from likewise.kernels.product import product, sparse_product, with_long_rows_filled
from likewise.kernels.rows import Rows, plain
from likewise.storage.parts import stored


class Profiles(NamedTuple):
    """Points in the space of content, a row each: items, tastes or typed words."""

    terms: Rows
    dense: Floats  # has no columns where the items have no embeddings

    def take(self, rows: Array) -> "Profiles":
        return Profiles(self.terms.take(rows), self.dense[rows])

    def joined(self, more: "Profiles") -> "Profiles":
        return Profiles(Rows.stack([self.terms, more.terms]), np.concatenate([self.dense, more.dense]))

    def norms(self) -> Floats:
        squares = self.terms.squared().row_sums() + np.einsum("ij,ij->i", self.dense, self.dense)
        return plain(np.sqrt(squares), np.float32)

    def unit(self) -> "Profiles":
        shrinking = _inverse(self.norms())
        return Profiles(self.terms.scaled(shrinking), self.dense * shrinking[:, None])


def _inverse(norms: Array) -> Floats:
    """Zero for what is only rounding: a like and a dislike that cancel must leave no direction."""
    return np.divide(1, norms, out=np.zeros(len(norms), np.float32), where=norms > 1e-6, dtype=np.float32)


@stored
@dataclass(frozen=True, eq=False)
class ItemVectors:
    terms: Rows
    dense: Floats
    postings: Rows  # terms by items
    lengths: Floats  # what gives each row of `terms` its weights back

    @classmethod
    def of(cls, profiles: Profiles, lengths: Floats) -> "ItemVectors":
        return cls(*profiles, with_long_rows_filled(profiles.terms.transposed()), lengths)

    @property
    def profiles(self) -> Profiles:
        return Profiles(self.terms, self.dense)

    def dots(self, profiles: Profiles, width: int) -> Floats:
        dots = product(profiles.terms, self.postings, width)
        if self.dense.size:
            dots[:, : len(self.dense)] += profiles.dense @ self.dense.T
        return dots


@stored
@dataclass(frozen=True, eq=False)
class Weighting:
    """From counts to weights: TF · log(N / n), or 0/1."""

    tf: Literal["binary", "log", "doc-max", "term-max"]
    most_terms: int | None
    unit: bool
    idf: Floats  # by term, and one more at the end for terms that the fit did not know
    peaks: Floats  # likewise: each term's largest count

    def weigh(self, counts: Rows) -> Rows:
        if self.tf == "binary":
            return counts.with_values(None)
        if self.tf == "log":
            tf = np.where(counts.data < 1, counts.data, 1 + np.log(np.maximum(counts.data, 1)))
        elif self.tf == "doc-max":
            tf = counts.data / _largest(counts.owners(), counts.data, counts.height)[counts.owners()]
        else:
            tf = counts.data / np.maximum(self.peaks.take(counts.indices, mode="clip"), counts.data)
        return counts.with_values(tf * self.idf.take(counts.indices, mode="clip")).nonzero()

    def vectors(self, content: Content, dimensions: int) -> tuple[Profiles, Floats]:
        terms = self.weigh(content.counts)
        if self.most_terms is not None:
            order = np.lexsort((-terms.data, terms.owners()))
            terms = terms.keep(terms.among_first(order, self.most_terms))
        dense = np.zeros((terms.height, dimensions), np.float32)
        if content.vectors is not None:
            dense[:] = content.vectors[:, :dimensions]
        if not self.unit:
            return Profiles(terms, dense), np.ones(terms.height, np.float32)
        # Terms and embeddings are on scales of their own, so each side gets an equal say.
        term_norms, dense_norms = np.sqrt(terms.squared().row_sums()), np.linalg.norm(dense, axis=1)
        sides = np.sqrt((term_norms > 0) * 1.0 + (dense_norms > 0))
        lengths = (term_norms * sides).astype(np.float32)
        return Profiles(
            terms.scaled(_inverse(lengths)), dense * _inverse(dense_norms * sides)[:, None]
        ), lengths


def _largest(groups: Ints, values: Floats, n_groups: int) -> Floats:
    largest = np.zeros(n_groups, np.float32)
    np.maximum.at(largest, groups, values)
    return largest


@stored
@dataclass(frozen=True, eq=False)
class ContentIndex:
    content: Content  # for its vocabulary; it holds no items
    weighting: Weighting
    mentions: Ints  # by term, how many items have it now
    fitted: ItemVectors
    changed: Ints  # in order, the items whose vectors are in `changes`
    changes: ItemVectors

    @classmethod
    def fit(
        cls,
        content: Content,
        tf: Literal["binary", "log", "doc-max", "term-max"] = "log",
        most_terms: int | None = None,
        unit: bool = True,
    ) -> "ContentIndex":
        counts = content.counts
        mentions = counts.column_counts().astype(np.int32)
        idf = np.log(max(counts.height, 1) / np.append(np.maximum(mentions, 1), 0.5)).astype(np.float32)
        peaks = _largest(counts.indices, counts.data, counts.width + 1) if tf == "term-max" else idf[:0]
        weighting = Weighting(tf, most_terms, unit, idf, peaks)
        profiles, lengths = weighting.vectors(
            content, 0 if content.vectors is None else content.vectors.shape[1]
        )
        none = np.empty(0, np.int32)
        no_changes = ItemVectors(*profiles.take(none), Rows.empty(0, 0), lengths[:0])
        return cls(
            content.emptied(), weighting, mentions, ItemVectors.of(profiles, lengths), none, no_changes
        )

    @property
    def empty(self) -> bool:
        return not (
            len(self.fitted.terms.indices) or self.fitted.dense.size or len(self.changes.terms.indices)
        )

    @property
    def only_fitted_terms(self) -> bool:
        """Whether `fitted.postings` tells all, so that a query need touch only the items that match."""
        return not (len(self.changed) or self.fitted.dense.size)

    @property
    def n_terms(self) -> int:
        return len(self.mentions)

    def of_items(self, items: Array) -> Profiles:
        """Their vectors; zero for an item with no content."""
        n_fitted = self.fitted.terms.height
        if not len(self.changed) and items.max(initial=-1) < n_fitted:
            return self.fitted.profiles.take(items)
        is_changed = np.isin(items, self.changed)
        is_fitted = ~is_changed & (items < n_fitted)
        n_blank = int((~is_changed & ~is_fitted).sum())
        blank = Profiles(
            Rows.empty(n_blank, self.n_terms), np.zeros((n_blank, self.fitted.dense.shape[1]), np.float32)
        )
        changed = self.changes.profiles.take(np.searchsorted(self.changed, items[is_changed]))
        grouped = self.fitted.profiles.take(items[is_fitted]).joined(changed).joined(blank)
        return grouped.take(
            np.argsort(np.argsort(np.select([is_fitted, is_changed], [0, 1], 2), kind="stable"))
        )

    def keywords(self, item: int) -> Rows:
        """One item's terms with their weights as they were before any scaling."""
        changes = self.changes.lengths[self.changed == item]
        return self.of_items(np.array([item])).terms.scaled(
            np.r_[changes, self.fitted.lengths[item : item + 1], 0][:1]
        )

    def of_words(self, text: str) -> Profiles:
        terms = query_terms(text, self.content)
        if self.weighting.tf != "binary":
            terms = terms.with_values(terms.data * self.weighting.idf.take(terms.indices, mode="clip"))
        return self._of_terms(terms).unit()

    def of_tag(self, text: str) -> Profiles | None:
        """The tag that this text spells in full, if there is one."""
        term = self.content.index.tag_spelt_by(text)
        return None if term < 0 else self._of_terms(Rows.one_each(np.array([term]), self.n_terms))

    def _of_terms(self, terms: Rows) -> Profiles:
        return Profiles(terms, np.zeros((1, self.fitted.dense.shape[1]), np.float32))

    def sums(self, weights: Rows) -> Profiles:
        """A row of weights over items gives the weighted sum of their vectors."""
        vectors = self.fitted.profiles
        if not self.only_fitted_terms:
            weights = weights.nonzero()
            vectors = self.of_items(weights.indices)
            weights = Rows.of(
                weights.indptr, np.arange(len(weights.indices)), weights.values, len(weights.indices)
            )
        dense = np.zeros((weights.height, vectors.dense.shape[1]), np.float32)
        if dense.size:
            dense[:] = weights.to_scipy() @ vectors.dense
        return Profiles(sparse_product(weights, vectors.terms), dense)

    def dots(self, profiles: Profiles, n_items: int) -> Floats:
        """Each profile's dot product with every item."""
        dots = self.fitted.dots(profiles, n_items)
        if len(self.changed):
            dots[:, self.changed] = self.changes.dots(profiles, len(self.changed))
        return dots

    def with_items(self, items: Ints, before: Content, after: Content) -> "ContentIndex":
        """With these items' content changed. A term that no item has any more leaves the vocabulary."""
        had = np.bincount(before.counts.indices, minlength=after.counts.width)
        mentions = (
            np.pad(self.mentions, (0, after.counts.width - self.n_terms)) - had + after.counts.column_counts()
        )
        gone = np.flatnonzero((had > 0) & (mentions <= 0))
        profiles, lengths = self.weighting.vectors(after, self.fitted.dense.shape[1])
        # The first mention of an item wins, and the new ones come first.
        changed, rows = np.unique(np.concatenate([items, self.changed]), return_index=True)
        changes = ItemVectors.of(
            profiles.joined(self.changes.profiles).take(rows),
            np.concatenate([lengths, self.changes.lengths])[rows],
        )
        content = after.emptied().without_terms(gone) if len(gone) else after.emptied()
        mentions = np.maximum(mentions, 0).astype(np.int32)
        return replace(
            self, content=content, mentions=mentions, changed=changed.astype(np.int32), changes=changes
        )

    def scrubbed(self) -> "ContentIndex":
        """Without what the changed items' vectors used to be."""
        stale = np.isin(self.fitted.terms.owners(), self.changed)
        if not stale.any():
            return self
        profiles = Profiles(self.fitted.terms.keep(~stale), self.fitted.dense)
        return replace(self, fitted=ItemVectors.of(profiles, self.fitted.lengths))
