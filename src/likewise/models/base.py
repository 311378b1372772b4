"""What a model is: settings that fit a scorer, which scores histories."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from likewise.data.content import Content
from likewise.data.interactions import Interactions
from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.kernels.select import Top, top_of_dense
from likewise.models.content_index import ContentIndex
from likewise.models.context import Context, Queries, Training
from likewise.models.settings import Range, Settings
from likewise.workers.threads import spans

MOST_REASONS = 20  # that are told. The smaller ones are summed into one more
_MOST_DENSE = 2**20  # scores held at a time, unless that leaves too few queries for a matrix product to pay

Search = dict[str, Range | tuple[object, ...]]


class Contribution(NamedTuple):
    """A signed share of a score.

    `item`: from the history item at `source`. `content`: from terms shared with the history item at `source`.
    `neighbours`: from `source` similar users. `popular`: from the item's popularity.
    `words`: from the words asked for. `other`: as `text` says. `base`: what any item would get.
    `rest`: from `source` lesser reasons.
    """

    amount: float
    kind: Literal["item", "content", "neighbours", "popular", "words", "other", "base", "rest"]
    source: int = -1
    text: str = ""


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted model: read-only arrays. Only `scores` must be written; the rest have shared defaults.

    Items added since the fit have positions past the fitted arrays, in histories too.
    """

    # Items that score above this are the model's own results; the others go to the fallback chain.
    floor: ClassVar[float] = 0.0
    # False leaves similar items to the shared default.
    knows_similar: ClassVar[bool] = True

    def scores(self, queries: Queries, context: Context) -> Floats:
        """A fresh array of queries by `context.n_items`, with 0 where the model has no view."""
        raise NotImplementedError

    def top(self, queries: Queries, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        """Each query's best own results among the allowed items, less those hidden from it."""
        return _top_in_parts(
            lambda part: self.scores(queries.take(part), context), context, n, allowed, hidden, self.floor
        )

    def similar(self, items: Ints, context: Context) -> Floats:
        """How like each given item every item is: by default, the scores of someone who likes only it."""
        return self.scores(Queries.liking_each(items, context), context)

    def top_similar(self, items: Ints, context: Context, n: int, allowed: Bools | None, hidden: Rows) -> Top:
        return _top_in_parts(
            lambda part: self.similar(items[part], context), context, n, allowed, hidden, 0.0
        )

    def similar_users(self, queries: Queries, context: Context, n: int) -> Rows | None:
        """A row a query, best first. None leaves it to the shared default."""
        return None

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        """For each item, the parts of its score for one query. They should add up to the score."""
        raise NotImplementedError

    def predict(self, queries: Queries, wanted: Rows, context: Context) -> Floats:
        """A rating for each entry of `wanted`, which has a row a query. The caller clips it to the scale."""
        return context.baseline.predict(queries.histories, wanted)

    def without_users(self, users: Bools) -> Self:
        """With the histories of these users erased, where the scorer keeps any."""
        return self

    def describe(self) -> list[str]:
        """What is worth knowing about this fit, as sentences."""
        return []


def _top_in_parts(
    scores: Callable[[slice], Floats],
    context: Context,
    n: int,
    allowed: Bools | None,
    hidden: Rows,
    floor: float,
) -> Top:
    width = max(context.n_items, 1)
    parts = spans(hidden.height, max(_MOST_DENSE // width, min(32 * _MOST_DENSE // width, 32), 1))
    keys = [top_of_dense(scores(part), n, allowed, hidden.take(part), floor).keys for part in parts]
    return Top(np.concatenate(keys) if keys else np.empty((0, n), np.int64))


class Model(Settings):
    """The settings of a way to recommend."""

    name: ClassVar[str]
    search: ClassVar[Search] = {}
    fits_in_tiles: ClassVar[bool] = False  # whether, on a cluster, it leaves the log to the workers

    def fit(self, training: Training) -> Scorer:
        raise NotImplementedError

    def index_content(self, content: Content) -> ContentIndex:
        """How items' content is weighed, for this model and for words, keywords and the fallback."""
        return ContentIndex.fit(content)

    def memory_needed(self, interactions: Interactions) -> int:
        """Roughly the most bytes that fitting takes, so that hopeless work is refused at the start."""
        return 16 * len(interactions.seen.indices)
