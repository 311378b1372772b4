"""The public face: every question and change, for every model."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import numpy as np
import polars as pl

from likewise.data.ids import Id, labels_of
from likewise.data.live_events import parse_events, read_items
from likewise.errors import ModelFileError, QueryError, whole_number
from likewise.kernels.jit import Doubles
from likewise.kernels.select import columns_and_scores
from likewise.models.base import Model, Scorer
from likewise.models.content_based import ContentScorer
from likewise.models.context import Queries
from likewise.models.registry import as_model
from likewise.recommender.asking import Question, Visitor, known_positions, positions_of, question
from likewise.recommender.chain import SOURCES, Chain
from likewise.recommender.corpus import Corpus
from likewise.recommender.delivery import delivered
from likewise.recommender.fitted import Fitted, Snapshot
from likewise.recommender.given import several
from likewise.recommender.live import Live
from likewise.recommender.lookups import Lookups
from likewise.recommender.overlap import Overlap
from likewise.recommender.predicting import predicted
from likewise.recommender.reasons import Narrator
from likewise.recommender.results import Explanation, Neighbour, Neighbours, Recommendations
from likewise.recommender.selection import Filters, Selection
from likewise.recommender.tables import Batch
from likewise.recommender.training import train
from likewise.recommender.views import Similar
from likewise.storage import model_file
from likewise.storage.model_file import FilePath
from likewise.workers.memory import keep_scratch_memory
from likewise.workers.threads import Workers


def load(path: FilePath, *, threads: int | None = None) -> "Recommender":
    """Open a file that `Recommender.save` wrote."""
    snapshot = model_file.load(path)
    if not isinstance(snapshot, Snapshot):
        raise ModelFileError(f"{path} holds no recommender.")
    return Recommender(snapshot, Workers.of(threads))


class Recommender(Lookups):
    """Made by `fit` or `load`. Safe to call from many threads, also while it is being changed."""

    def __init__(self, snapshot: Snapshot, workers: Workers) -> None:
        keep_scratch_memory()
        self._live, self._workers = Live(snapshot), workers
        self._overlap_made: tuple[object, Overlap] | None = None

    # Lists

    def recommend(
        self,
        user: Id | None = None,
        *,
        liked: Iterable[Id] | None = None,
        disliked: Iterable[Id] | None = None,
        about: str | None = None,
        n: int = 10,
        **filters: Unpack[Filters],
    ) -> Recommendations:
        """The best `n` items for a user, a visitor's likes and dislikes, some words, or all three."""
        return self._answer(question(self._live, user, liked, disliked, about), n, filters)

    def recommend_each(
        self, users: Iterable[Id], *, n: int = 10, **filters: Unpack[Filters]
    ) -> list[Recommendations]:
        """`recommend` for a handful of users at once, which is quicker than one by one."""
        fitted, queries = self._live.queries(list(several(users)))
        return self._answers(Question(fitted, queries, Chain(fitted, fitted.scorer), []), n, filters)

    def recommend_many(
        self,
        users: Iterable[Id] | None = None,
        *,
        n: int = 10,
        cluster: Any = None,
        output: FilePath | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """The same lists for many users, all by default: `user, rank, item, score, source`.

        With `output` they are streamed there instead, and the frame comes back empty: to a file or, from the
        workers of a Dask `cluster`, to a folder of Parquet parts.
        """
        return delivered(self._batch(users, n, filters), self._workers, cluster, output)

    def recommend_batches(
        self, users: Iterable[Id] | None = None, *, n: int = 10, **filters: Unpack[Filters]
    ) -> Iterator[pl.DataFrame]:
        """`recommend_many` a part at a time, for more users than memory has room for."""
        return self._batch(users, n, filters).frames(self._workers)

    def similar_items(self, item: Id, *, n: int = 10, **filters: Unpack[Filters]) -> Recommendations:
        """The items most like one, never itself."""
        fitted = self._live.fitted
        query = Queries.liking_each(known_positions(self._live, fitted, [item]), fitted.context)
        asked = Question(fitted, query, Chain(fitted, Similar(self._judge(fitted))), [])
        return self._answer(asked, n, filters | {"repeat": False})

    def similar_items_many(
        self, items: Iterable[Id] | None = None, *, n: int = 10, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """`similar_items` for many items, all by default: `to, rank, item, score, source`."""
        fitted = self._live.fitted
        positions = fitted.listed() if items is None else known_positions(self._live, fitted, several(items))
        labels = self._live.items.ids().labels
        batch = Batch(
            labels.gather(positions).alias("to"),
            lambda block: Queries.liking_each(positions[block], fitted.context),
            Chain(fitted, Similar(self._judge(fitted))),
            self._selection(fitted, n, filters | {"repeat": False}),
            labels.alias("item"),
        )
        return pl.concat(batch.frames(self._workers))

    def bought_together(
        self, items: Id | Iterable[Id], *, n: int = 10, **filters: Unpack[Filters]
    ) -> Recommendations:
        """What else goes in a basket with an item, or with a cart of them."""
        cart = several(items)
        asked = question(self._live, None, cart)
        if asked.fitted.together is None:
            raise QueryError(
                "bought_together needs baskets. Fit with basket=, naming the invoice or order column."
            )
        if len(asked.skipped) == len(cart):
            known_positions(self._live, asked.fitted, cart)
        asked.chain.own = asked.fitted.together
        return self._answer(asked, n, filters | {"repeat": False})

    def similar_users(self, user: Id, *, n: int = 10) -> Neighbours:
        """The users whose histories are nearest; none for an unknown user."""
        (fitted, query), n = self._live.query(user), whole_number("n", n)
        nearest = fitted.scorer.similar_users(query, fitted.context, n)
        nearest = nearest or self._overlap(fitted).similar_users(query, fitted.context, n)
        users = self._live.users.labels(nearest.indices.tolist())
        return Neighbours(list(map(Neighbour, users, nearest.data.tolist())))

    # Numbers and reasons

    def score(self, user: Id | None, items: Iterable[Id], **visitor: Unpack[Visitor]) -> Doubles:
        """The ranking score of each item, seen or not. The model has no view on an unknown one."""
        asked = question(self._live, user, **visitor)
        scorer = asked.chain.scorer_for(asked.query)
        scores = scorer.scores(asked.query, asked.fitted.context)[0]
        positions = positions_of(self._live, asked.fitted, items)
        no_view = scores.min(initial=0) if scorer.floor < 0 else 0
        return np.where(positions < 0, no_view, scores[positions]).astype(np.float64) + 0.0  # no minus zero

    def predict(self, users: Id | Iterable[Id], items: Id | Iterable[Id]) -> Doubles:
        """A rating for each pair, on the data's scale. A single user or item goes with all of the others."""
        return predicted(self._live, users, items, self._workers)

    def explain(
        self, user: Id | None = None, item: Id | None = None, **visitor: Unpack[Visitor]
    ) -> Explanation:
        """Why an item scores as it does, for a user or for a visitor."""
        if item is None:
            raise QueryError("explain needs an item: explain(user, item), or explain(item=..., liked=[...]).")
        return self.explain_many(user, [item], **visitor)[0]

    def explain_many(
        self, user: Id | None, items: Iterable[Id], **visitor: Unpack[Visitor]
    ) -> list[Explanation]:
        """`explain` for a whole list, at much less than the cost of each."""
        asked = question(self._live, user, **visitor)
        positions = known_positions(self._live, asked.fitted, several(items))
        if not len(positions):
            return []
        narrator, scorer = Narrator(asked.fitted, self._live.items), asked.chain.scorer_for(asked.query)
        explanations = narrator.explain(scorer, asked.query, positions)
        for explanation in explanations:
            explanation.skipped = asked.skipped
        return explanations

    def explain_similar(self, item: Id, others: Iterable[Id]) -> list[Explanation]:
        """What each of the others has in common with an item."""
        fitted = self._live.fitted
        positions = known_positions(self._live, fitted, [item, *several(others)])
        overlap = None if isinstance(fitted.scorer, ContentScorer) else self._overlap(fitted)
        return Narrator(fitted, self._live.items).explain_similar(
            self._judge(fitted), overlap, positions[0], positions[1:]
        )

    # Changes

    def record(self, events: Any) -> None:
        """Take in events, all or none. They count from their users' very next answers."""
        self._live.record(parse_events(events, self.schema, self.scale))

    def check_events(self, events: Any) -> None:
        """Raise what `record` would, and change nothing."""
        parse_events(events, self.schema, self.scale)

    def add_items(self, items: Any) -> None:
        """Add items or change their columns. They can be recommended at once, from their content."""
        self._live.add_items(read_items(items, self.schema))

    def check_items(self, items: Any) -> None:
        """Raise what `add_items` would, and change nothing."""
        self._live.add_items(read_items(items, self.schema), only_check=True)

    def remove_items(self, ids: Id | Iterable[Id]) -> None:
        """Keep items out of every list, until `add_items` brings them back. They still teach the model."""
        self._live.remove_items(several(ids))

    def forget(self, user: Id | Iterable[Id]) -> None:
        """Erase a user's id, history and reviews. Their trace in shared weights goes at the next refit."""
        for each in several(user):
            self._live.forget(each)

    def refit(self, model: Model | str | None = None) -> "Recommender":
        """A new recommender, fitted on everything so far. This one is left as it is."""
        snapshot = self._live.snapshot()
        fitted = snapshot.fitted
        refitted = train(
            Corpus.so_far(snapshot),
            as_model(model or fitted.model),
            fitted.standing_filter,
            fitted.seed,
            self._workers,
        )
        refitted.metadata.update(snapshot.metadata)
        return Recommender(refitted, self._workers)

    def save(self, path: FilePath) -> None:
        """Write one self-contained file, live changes included. A failed save leaves the old file whole."""
        model_file.save(self._live.snapshot(), path)

    def warm(self) -> None:
        """Run each kernel that answers need, so that no caller waits for one to load or compile."""
        fitted = self._live.fitted
        items = self._live.items.labels(list(range(min(fitted.context.n_items, 2))))
        for visitor in (Visitor(liked=items[:1], disliked=items[1:]), Visitor(about="warm"), Visitor()):
            self.explain_many(None, [found.item for found in self.recommend(**visitor)], **visitor)
        for item in items[:1]:
            self.similar_items(item)
            self.taste(liked=[item])

    def __reduce__(self) -> tuple[Any, ...]:
        """For copying and for handing to another process. To keep one, use `save`."""
        return Recommender, (self._live.snapshot(), self._workers)

    def _answer(self, asked: Question, n: int, filters: Filters) -> Recommendations:
        return self._answers(asked, n, filters)[0]

    def _answers(self, asked: Question, n: int, filters: Filters) -> list[Recommendations]:
        selection = self._selection(asked.fitted, n, filters)
        lists = selection.lists(asked.chain, asked.query, selection.hidden(asked.query))
        answers = []
        for keys, sources in zip(lists.keys.tolist(), lists.sources.tolist(), strict=True):
            records = self._records(asked.fitted, *columns_and_scores(keys), [SOURCES[at] for at in sources])
            answers.append(Recommendations(records, asked.skipped))
        return answers

    def _batch(self, users: Iterable[Id] | None, n: int, filters: Filters) -> Batch:
        given = None if users is None else several(users)
        audience, ids = self._live.audience(given)
        fitted, positions = audience.fitted, audience.positions
        askers = ids.labels.gather(positions) if (positions >= 0).all() else labels_of(several(given))
        selection = self._selection(fitted, n, filters)
        items = self._live.items.ids().labels.alias("item")
        return Batch(askers.alias("user"), audience.queries, Chain(fitted, fitted.scorer), selection, items)

    def _selection(self, fitted: Fitted, n: int, filters: Filters) -> Selection:
        return Selection.of(fitted, self._live.items, n, filters, self._judge)

    def _judge(self, fitted: Fitted) -> Scorer:
        return fitted.scorer if fitted.scorer.knows_similar else self._overlap(fitted)

    def _overlap(self, fitted: Fitted) -> Overlap:
        """Made again once a user is forgotten."""
        made, present = self._overlap_made, fitted.context.present
        if made is None or made[0] is not present:
            interactions = fitted.interactions if present is None else fitted.interactions.only_of(present)
            made = self._overlap_made = present, Overlap(interactions, self._workers)
        return made[1]
