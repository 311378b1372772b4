"""Which signals a data set gets, how large they are, and their fitting."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.factors import on_grid
from likewise.kernels.jit import Floats
from likewise.kernels.product import COSINE, Formula, top_of_product, with_long_rows_filled
from likewise.kernels.rows import Rows
from likewise.models.als import ALS
from likewise.models.baseline import ratings_of
from likewise.models.context import Training
from likewise.models.ease import ItemWeights, regress_in_groups
from likewise.models.hybrid.content_signals import Themes, Words
from likewise.models.hybrid.evidence import Panel
from likewise.models.hybrid.popularity import Standing
from likewise.models.hybrid.rating_factors import RatingFactors
from likewise.models.hybrid.reading import tempered
from likewise.models.hybrid.signals import Band, Links, Nearby, Peers, Signal, Source, Tastes
from likewise.models.interest import interest, noise_level
from likewise.models.item_knn import ItemKNN
from likewise.models.spectrum import damped, directions
from likewise.models.user_knn import UserKNN
from likewise.workers.threads import Workers, spans

SIGNALS = (
    Signal("item neighbours", "neighbours", "interest", 1.0),
    Signal("recent items' neighbours", "neighbours", "recent", 0.5),
    Signal("similar users", "peers", "interest", 1.0),
    Signal("EASE", "ease", "interest", 1.5),
    Signal("EASE on recent items", "ease", "recent", 0.7),
    Signal("EASE on ratings", "ease", "opinion", 0.5),
    Signal("broad graph filter", "broad band", "interest", 0.3),
    Signal("fine graph filter", "fine band", "interest", 0.7),
    Signal("graph filter on recent items", "broad band", "recent", 0.3),
    Signal("graph filter on ratings", "broad band", "opinion", 0.3),
    Signal("broad ALS", "broad als", "interest", 1.0),
    Signal("fine ALS", "fine als", "interest", 1.0),
    Signal("predicted rating", "ratings", "opinion", 0.5),
    Signal("what comes next", "next", "latest", 0.5),
    Signal("shared terms", "words", "interest", 1.5),
    Signal("terms of recent items", "words", "recent", 0.2),
    Signal("terms by ratings", "words", "opinion", 0.3),
    Signal("themes", "themes", "interest", 0.5),
    Signal("same street", "street", "interest", 0.2),
    Signal("same area", "area", "interest", 0.5),
)

_QUERY_CELLS = 24_000_000  # the most numbers in item vectors that one query reads
_SEQUENCE_PAIRS = 3_000_000
_STEPS = {
    1: 1.0,
    2: 0.7,
    3: 0.55,
    4: 0.45,
    5: 0.35,
    6: 0.3,
    7: 0.25,
    8: 0.2,
    -1: 0.6,
    -2: 0.4,
    -3: 0.3,
    -4: 0.2,
}


class Plan(NamedTuple):
    """Settled on all the data, so that the fits on part of it give the same signals."""

    timed: bool
    rated: bool
    content: bool
    placed: bool
    rank: int  # of the largest factor model; the others have a share of it
    group: int  # items to an EASE regression
    kept: int  # its weights for each item

    @classmethod
    def of(cls, training: Training) -> "Plan":
        interactions, context = training.interactions, training.context
        seen = interactions.seen
        pairs, items = len(seen.indices), max(int(np.count_nonzero(seen.column_counts())), 1)
        times = interactions.filled("last_time") if interactions.timed else np.zeros(1)
        users = np.count_nonzero(seen.lengths > 1)
        rank = min(0.4 * _QUERY_CELLS / max(seen.width, 1), 0.6 * np.sqrt(pairs), users / 3, items / 3, 384)
        return cls(
            timed=bool(np.nanmin(times) < np.nanmax(times)),
            rated=len(np.unique(ratings_of(interactions).data[:: 1 + pairs // 100_000])) > 1,
            content=not context.content.empty,
            placed=context.coordinates is not None,
            rank=max(int(rank) // 16 * 16, 16),
            group=int(np.clip(np.sqrt(4e5 * min(pairs, 4e6) / items), 500, 4000)),
            kept=int(np.clip(10_000_000 // items, 30, 300)),
        )

    @property
    def signals(self) -> list[Signal]:
        missing = {"recent": self.timed, "latest": self.timed, "opinion": self.rated}
        missing |= {"words": self.content, "themes": self.content, "street": self.placed, "area": self.placed}
        return [s for s in SIGNALS if missing.get(s.view, True) and missing.get(s.source, True)]


@dataclass
class Start:
    """The last fit's vectors, which the next one goes on from."""

    basis: Floats | None = None
    broad: Floats | None = None
    fine: Floats | None = None


def fit_panel(training: Training, plan: Plan, start: Start) -> Panel:
    interactions, workers, content = training.interactions, training.workers, training.context.content
    pairs = interest(interactions, interactions.seen.width)
    if pairs.values is not None:
        pairs = pairs.with_values(np.maximum(tempered(pairs.values), 0))
    matrix = pairs.nonzero()
    matrix = matrix.take(np.flatnonzero(matrix.lengths))
    neighbours = ItemKNN(k=min(plan.kept, 100), similarity="random-walk", shrink=0).fit_to(
        interactions, workers
    )
    sources: dict[str, Source] = {
        "neighbours": Links(ItemWeights(neighbours.nearest_to)),
        "peers": Peers(UserKNN(k=150, similarity="random-walk", shrink=0, max_users=300_000).fit(training)),
        **_bands(matrix, plan, start, training),
    }
    assert start.basis is not None
    sources["ease"] = _ease(matrix, plan, start.basis[:, :16], workers)
    sources["broad als"], start.broad = _als(matrix, max(plan.rank // 48 * 8, 8), 1.5, start.broad, training)
    sources["fine als"], start.fine = _als(
        matrix, min(plan.rank // 24 * 16 + 8, 192), 0.7, start.fine, training
    )
    if plan.timed:
        sources["next"] = _next(interactions, min(plan.kept, 100), training)
    themes = None
    if plan.content:
        themes = Themes.fit(content, start.fine[:, :128], matrix.column_counts(), workers)
        sources |= {"words": Words.fit(content), "themes": themes}
    if plan.rated:
        sources["ratings"] = RatingFactors.fit(
            interactions, themes and themes.vectors, workers, training.seed
        )
    if plan.placed:
        sources |= {"street": Nearby(0.5), "area": Nearby(8.0)}
    return Panel(sources, plan.signals, Standing.fit(interactions, pairs, plan.timed))


def _bands(matrix: Rows, plan: Plan, start: Start, training: Training) -> dict[str, Source]:
    matrix, scales = damped(matrix, 0.25, 0.3)
    rounds = 3 if start.basis is None else 1
    values, start.basis = directions(matrix, plan.rank, training.workers, training.seed, start.basis, rounds)
    gains, cut = values / (values + values[plan.rank // 3] + np.float32(1e-9)), max(plan.rank // 48 * 8, 8)
    return {
        name: Band(on_grid(start.basis[:, band] / scales[:, None]), np.square(scales), gains[band].copy())
        for name, band in (("broad band", slice(cut)), ("fine band", slice(cut, None)))
    }


def _ease(matrix: Rows, plan: Plan, places: Floats, workers: Workers) -> Source:
    matrix = damped(matrix, 0.25, 0)[0]
    weights = regress_in_groups(
        matrix, 1.5 * noise_level(matrix) ** 2, places, plan.group, plan.kept, workers
    )
    return Links(ItemWeights(with_long_rows_filled(weights)))


def _als(
    matrix: Rows, size: int, strength: float, start: Floats | None, training: Training
) -> tuple[Source, Floats]:
    confidence, penalty = ALS().strengths(matrix)
    rounds = 5 if start is None else 2
    model = ALS(factors=size, confidence=confidence, regularization=strength * penalty, iterations=rounds)
    factors = model.factorise(matrix, training.workers, training.seed, start)
    factors = replace(factors, vectors=on_grid(factors.vectors))
    return Tastes(factors), factors.vectors


def _next(interactions: Interactions, k: int, training: Training) -> Source:
    """Links each item to those that people met just after it and, less strongly, just before."""
    seen, times = interactions.seen, interactions.filled("first_time")
    rng = np.random.default_rng(training.seed)
    order = rng.permutation(np.flatnonzero(~np.isnan(times)))  # items met at one time have no order
    if len(order) > _SEQUENCE_PAIRS:
        order = order[np.argpartition(-times[order], _SEQUENCE_PAIRS)[:_SEQUENCE_PAIRS]]
    owners = seen.owners()
    order = order[np.lexsort((times[order], owners[order]))]
    items, users, reach = seen.indices[order], owners[order], max(_STEPS)
    padded_items, padded_users = np.pad(items, reach), np.pad(users, reach, constant_values=-1)
    shifts = [slice(reach + step, reach + step + len(items)) for step in _STEPS]
    around = Rows.of(
        np.arange(len(items) + 1) * len(shifts),
        np.stack([padded_items[shift] for shift in shifts], axis=1).ravel(),
        (
            np.stack([padded_users[shift] == users for shift in shifts], axis=1)
            * np.float32([*_STEPS.values()])
        ).ravel(),
        seen.width,
    )
    moments = Rows.one_each(items, seen.width).transposed()
    counts = moments.lengths.astype(np.float32)
    formula = Formula(COSINE, counts**0.5, counts**0.3, 5.0)

    def follow(block: slice) -> Rows:
        itself = Rows.one_each(np.arange(block.start, block.stop), seen.width)
        top = top_of_product(moments.take(block), around, k, None, itself, 0.0, formula.of_rows(block))
        return top.to_rows(seen.width)

    return Links(ItemWeights(Rows.stack(training.workers.map(follow, spans(seen.width, 1024)))))
