"""What items are about, as counts of terms that people can read: tags, attributes and words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.ids import Ids
from likewise.data.items.tags import count_tags, listed_tags
from likewise.data.items.term_index import TermIndex
from likewise.data.items.words import count_words, listed_words, words_of
from likewise.kernels.jit import Array, Bools, Floats
from likewise.kernels.rows import Rows, offsets
from likewise.storage.parts import stored
from likewise.workers.threads import Workers

_FEW_ITEMS, _FEW_BYTES = 8, 4000


@stored
@dataclass(frozen=True, eq=False)
class Content:
    vocabulary: Ids  # a null label is a retired term
    counts: Rows  # items by terms, with sorted indices
    is_tag: Bools  # by term: from tags and attributes rather than from text
    vectors: Floats | None  # items by dimensions, as given; zeros where an item has none

    def check(self) -> None:
        if not len(self.vocabulary) == len(self.is_tag) == self.counts.width:
            raise ValueError("the terms and their counts do not agree")

    def emptied(self) -> "Content":
        """The same terms, and no items."""
        empty = Content(self.vocabulary, Rows.empty(0, self.counts.width), self.is_tag, None)
        if "index" in vars(self):
            vars(empty)["index"] = self.index
        return empty

    def without_terms(self, terms: Array) -> "Content":
        return Content(self.vocabulary.retired(terms), self.counts, self.is_tag, self.vectors)

    @cached_property
    def index(self) -> TermIndex:
        return TermIndex.of(self.vocabulary, self.is_tag)


def count_terms(
    catalogue: Catalogue,
    reviews: pl.DataFrame | None = None,
    known: Content | None = None,
    workers: Workers | None = None,
) -> Content:
    """Count each item's terms. `reviews` has the columns `item` (positions in `catalogue`) and `text`.

    With `known`, its terms keep their positions, and new ones follow them.
    """
    workers = workers or Workers(1)
    height = len(catalogue)
    is_few = known is not None and height <= _FEW_ITEMS  # then setting up a count costs more than the count
    sources = [_one_each(*listed_tags(catalogue), height) if is_few else count_tags(catalogue)]
    if texts := [column for column in catalogue.having("title", "text") if column.count()]:
        owners = np.tile(np.arange(height, dtype=np.int32), len(texts))
        joined = pl.concat(texts)
        is_short = is_few and joined.estimated_size() <= _FEW_BYTES
        sources.append(
            _one_each(*listed_words(joined, owners), height)
            if is_short
            else count_words(joined, owners, height, workers)
        )
    if reviews is not None and reviews.height:
        sources.append(
            count_words(reviews["text"], reviews["item"].to_numpy(), height, workers, reviews=True)
        )
    terms, tags = [labels for _, labels in sources], sources[0][1]

    if known is None:
        vocabulary = Ids.of(*terms)
        places = [vocabulary.find_many(labels) for labels in terms]
        is_tag = np.zeros(len(vocabulary), np.bool_)
        is_tag[places[0]] = True
    else:
        index, places, new_labels = known.index.with_terms(tags, terms[1:])
        vocabulary = known.vocabulary.extended(new_labels) if new_labels else known.vocabulary
        is_tag = np.concatenate(
            [known.is_tag, np.isin(np.arange(len(known.is_tag), len(vocabulary)), places[0])]
        )

    counts = _summed([counts for counts, _ in sources], places, len(vocabulary))
    content = Content(vocabulary, counts, is_tag, _vectors(catalogue))
    if known is not None:
        vars(content)["index"] = index  # so that it need not be built again from the whole vocabulary
    return content


def _one_each(items: Array, terms: pl.Series, height: int) -> tuple[Rows, pl.Series]:
    """A column for each use of a term. They add up once they are placed in the vocabulary."""
    starts = offsets(np.bincount(items, minlength=height))
    return Rows.of(starts, np.argsort(items, kind="stable"), None, len(terms)), terms


def _summed(parts: list[Rows], places: list[Array], width: int) -> Rows:
    """The sum of matrices whose columns go to the given places."""
    moved = [
        Rows.of(part.indptr, place[part.indices], part.values, width).to_scipy()
        for part, place in zip(parts, places, strict=True)
        if len(part.indices)
    ]
    if not moved:
        return Rows.empty(parts[0].height, width)
    for matrix in moved:
        matrix.sum_duplicates()  # and sort, which lets the sum be a merge
    return Rows.from_scipy(sum(moved[1:], moved[0]))


def _vectors(catalogue: Catalogue) -> Floats | None:
    columns = [column.to_numpy() for column in catalogue.having("vector")]
    return np.nan_to_num(np.column_stack(columns).astype(np.float32)) if columns else None


def query_terms(text: str, content: Content) -> Rows:
    """One row for a query: each of its words, and each tag by the share of the tag's words that it has."""
    weights = content.index.asked(words_of(text), text)
    terms = sorted(weights)
    return Rows.of([0, len(terms)], terms, [weights[term] for term in terms], len(content.vocabulary))
