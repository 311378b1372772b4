"""The same questions for every model: who is asked, what the right answers are, and how a model does."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from likewise.data.content import Content, count_terms
from likewise.data.filters import matching, within
from likewise.errors import DataError
from likewise.evaluation import metrics
from likewise.evaluation.metrics import Estimate
from likewise.evaluation.splits import Split
from likewise.kernels.jit import Bools, Doubles, Ints, Longs
from likewise.kernels.rows import Rows
from likewise.models.base import Model
from likewise.recommender.fitting import fit
from likewise.recommender.recommender import Recommender
from likewise.workers.threads import report

FILTERS = ("where", "near", "among", "exclude", "repeat", "diversity", "one_per")

_TIMED_QUERIES = 25


@dataclass(frozen=True, eq=False)
class Result:
    """How one model did."""

    model: Model
    metrics: dict[str, Estimate]
    ndcg_by_user: Doubles
    fit_seconds: float
    query_ms: float
    users_per_second: float


@dataclass(eq=False)
class Exam:
    """Asks the users who went on to like an item that the filters allow."""

    split: Split
    k: int
    filters: dict[str, Any]
    fitting: dict[str, Any]  # `available`, `threads` and `seed`, as `fit` takes them
    max_users: int | None = None

    def __post_init__(self) -> None:
        self.eligible = self._eligible()
        # An item that only the test file knows is a miss, unless filters were given: it passes none of them.
        unknown = len(self.split.items) - len(self.eligible)
        narrowed = self.fitting["available"] or self.filters.keys() & {"where", "near", "among"}
        self.counted = np.pad(self.eligible, (0, unknown), constant_values=not narrowed)
        votes = self.split.test.votes
        liked = votes.keep((votes.data > 0) & self.counted[votes.indices])
        self.users = np.flatnonzero(liked.lengths).astype(np.int32)
        if not len(self.users):
            raise DataError(
                f"There is nothing to measure. {self.split.description} That left no known user with a liked "
                "item to find. Try more data, fewer filters, another split= or a lower like_at=."
            )
        if self.max_users and len(self.users) > self.max_users:
            rng = np.random.default_rng(self.fitting["seed"])
            self.users = np.sort(rng.choice(self.users, self.max_users, replace=False))
        self.relevant = liked.take(self.users)

    def _eligible(self) -> Bools:
        catalogue, items, eligible = self.split.train.catalogue, self.split.train.items, self.split.candidates
        for where in filter(None, (self.fitting["available"], self.filters.get("where"))):
            eligible &= matching(catalogue, where)
        if "near" in self.filters:
            eligible &= within(catalogue, self.filters["near"])
        for name in self.filters.keys() & {"among", "exclude"}:
            positions = items.find_many(self.filters[name])
            eligible &= np.isin(np.arange(len(items)), positions, invert=name == "exclude")
        return eligible

    @cached_property
    def history_lengths(self) -> Longs:
        """How many items the model knew each asked user to have met."""
        known = self.split.told or self.split.train.interactions.seen
        return np.pad(known.lengths, (0, len(self.split.users) - known.height))[self.users]

    @cached_property
    def audience(self) -> Doubles:
        return self.split.train.interactions.seen.column_sums()

    @cached_property
    def content(self) -> Content:
        train = self.split.train
        return count_terms(train.catalogue, train.reviews.select("item", "text"))

    @cached_property
    def traits(self) -> Rows:
        """What makes two items alike, whatever the model: their tags or, with none, their audiences."""
        tags = self.content.counts.keep(self.content.is_tag[self.content.counts.indices])
        return tags if len(tags.indices) else self.split.train.interactions.seen.transposed()

    @cached_property
    def _query_filters(self) -> dict[str, Any]:
        if self.split.name != "new-items":
            return self.filters
        return self.filters | {"among": self.split.train.items.labels.filter(self.eligible)}

    def score(self, model: Model, metric: str) -> float:
        """One figure, with no time spent on the others."""
        rec = self._fit(model)
        if metric in metrics.ERRORS:
            return self._rating_errors(rec)[metric].value
        return float(metrics.ranking_metrics(self._lists(rec), self.relevant, self.k)[metric].mean())

    def sit(self, model: Model) -> Result:
        """Every figure."""
        with _stopwatch() as fit_time:
            rec = self._fit(model)
        with _stopwatch() as batch_time:
            lists = self._lists(rec)
        by_user = metrics.ranking_metrics(lists, self.relevant, self.k)
        n_users = np.count_nonzero(self.split.train.interactions.seen.lengths)
        figures = {
            **{name: Estimate.of(values, most=1) for name, values in by_user.items()},
            **self._rating_errors(rec),
            "coverage": metrics.coverage(lists, int(self.eligible.sum())),
            "novelty": metrics.novelty(lists, self.audience, int(n_users)),
            "diversity": metrics.diversity(lists, self.traits),
        }
        known = {name: figure for name, figure in figures.items() if figure is not None}
        return Result(
            model, known, by_user["ndcg"], fit_time(), self._query_ms(rec), len(lists) / batch_time()
        )

    def _fit(self, model: Model) -> Recommender:
        return fit(self.split.train, model=model, **self.fitting)

    def _lists(self, rec: Recommender) -> Ints:
        n, items = min(self.k, len(self.eligible)), self.split.train.items
        lists = np.full((len(self.users), n), -1, np.int32)
        if self.split.told is not None:
            for row, user in enumerate(self.users.tolist()):
                found = self._ask(rec, user)
                lists[row, : len(found)] = found
                report("Asking as visitors", row + 1, len(self.users))
            return lists
        table = rec.recommend_many(self.split.users.labels.gather(self.users), n=n, **self._query_filters)
        rows = np.searchsorted(self.users, self.split.users.find_many(table["user"]))
        lists[rows, table["rank"].to_numpy() - 1] = items.find_many(table["item"])
        return lists

    def _ask(self, rec: Recommender, user: int) -> list[int]:
        items, told = self.split.train.items, self.split.told
        person: dict[str, Any] = {"user": self.split.users[user]}
        if told is not None:
            person = {"liked": [items[item] for item in told.take(slice(user, user + 1)).indices]}
        return [items.find(found.item) for found in rec.recommend(**person, n=self.k, **self._query_filters)]

    def _query_ms(self, rec: Recommender) -> float:
        seconds = []
        for user in self.users[np.linspace(0, len(self.users) - 1, _TIMED_QUERIES).astype(int)]:
            started = time.perf_counter()
            self._ask(rec, user)
            seconds.append(time.perf_counter() - started)
        return 1000 * float(np.median(seconds))

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """The held-out ratings to predict, liked or not. A visitor's cannot be asked for."""
        test = self.split.test
        asked = np.full(len(test), self.max_users is None)
        asked[self.users] = True
        users, items, ratings = test.seen.owners(), test.seen.indices, test.filled("rating")
        wanted = ~np.isnan(ratings) & asked[users] & self.counted[items]
        wanted &= self.split.train.scale.rated and self.split.told is None
        return pl.DataFrame({"user": users, "item": items, "rating": ratings}).filter(wanted)

    def _rating_errors(self, rec: Recommender) -> dict[str, Estimate]:
        if self.ratings.is_empty():
            return {}
        users, items, actual = (column.to_numpy() for column in self.ratings)
        predicted = rec.predict(self.split.users.labels.gather(users), self.split.items.labels.gather(items))
        return metrics.rating_errors(users, actual, predicted)


@contextmanager
def _stopwatch() -> Iterator[Callable[[], float]]:
    """Seconds spent in the block, less those spent compiling: the first model would pay for all."""
    from numba.core.event import install_timer

    compiling: list[float] = []
    started = time.perf_counter()
    with install_timer("numba:compiler_lock", compiling.append):
        yield lambda: max(ended - started - sum(compiling), 1e-6)
    ended = time.perf_counter()
