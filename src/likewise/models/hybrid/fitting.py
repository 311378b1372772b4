"""Fitting the sources of the signals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from likewise.kernels.factors import on_grid
from likewise.kernels.jit import Floats
from likewise.kernels.product import with_long_rows_filled
from likewise.kernels.rows import Rows
from likewise.models.als import ALS
from likewise.models.context import Training
from likewise.models.ease import ItemWeights, regress_in_groups
from likewise.models.hybrid.content_signals import Themes, Words
from likewise.models.hybrid.evidence import Panel
from likewise.models.hybrid.plan import Plan
from likewise.models.hybrid.popularity import Standing
from likewise.models.hybrid.rating_factors import RatingFactors
from likewise.models.hybrid.reading import heaviest, tempered
from likewise.models.hybrid.sequence import successors
from likewise.models.hybrid.signals import Band, Links, Nearby, Peers, Source, Successors, Tastes
from likewise.models.interest import interest, noise_level
from likewise.models.item_knn import ItemKNN
from likewise.models.spectrum import damped, directions
from likewise.models.user_knn import UserKNN
from likewise.workers.threads import Workers

# A fit's vectors by source, for the next fit to go on from.
Start = dict[str, Floats]

_SMALL = (
    500_000  # pairs up to which sources are fitted side by side, since each alone would not fill the cores
)
_JOINT_ENTRIES, _TERM_WEIGHT = 2_000_000, 1.5


class _Shape(NamedTuple):
    share: float  # of the plan's rank
    most: int
    confidence: float  # against the default's
    strength: float  # of the penalty, likewise


# No one strength suits all data, so the blend gets several to choose from.
_ALS = {
    "broad als": _Shape(1 / 6, 48, 0.7, 1.7),
    "fine als": _Shape(2 / 3, 192, 1.0, 0.7),
    "confident als": _Shape(1 / 3, 96, 4.0, 0.6),
    "joint als": _Shape(2 / 3, 128, 1.5, 0.6),
}


def fit_panel(training: Training, plan: Plan, start: Start) -> Panel:
    """`start` is read, and left holding this fit's vectors."""
    pairs = interest(training.interactions, training.interactions.seen.width)
    if pairs.values is not None:
        pairs = pairs.with_values(np.maximum(tempered(pairs.values), 0))
    matrix = pairs.nonzero()
    fit = _Fit(training, plan, start, matrix.take(np.flatnonzero(matrix.lengths > 1)))
    jobs = [fit.linear, fit.fine, fit.other_factors, fit.neighbours]
    workers = training.workers if len(pairs.indices) <= _SMALL else Workers(1)
    sources: dict[str, Source] = {"street": Nearby(0.5), "area": Nearby(8.0)} if plan.placed else {}
    for found in workers.stream(lambda job: job(), jobs, "Fitting signals"):
        sources |= found
    return Panel(sources, plan.signals, Standing.fit(training.interactions, pairs, plan.timed))


@dataclass(frozen=True)
class _Fit:
    training: Training
    plan: Plan
    start: Start
    matrix: Rows  # the users who link items. From those with only one, factors would make up links

    def wants(self, source: str) -> bool:
        return any(signal.source == source for signal in self.plan.signals)

    def neighbours(self) -> dict[str, Source]:
        training, k = self.training, min(self.plan.kept, 100)

        def links(model: ItemKNN) -> Source:
            return Links(ItemWeights(model.fit_to(training.interactions, training.workers).nearest_to))

        peers = UserKNN(k=150, similarity="random-walk", shrink=0, max_users=300_000).fit(training)
        sources = {
            "peers": Peers(peers),
            "neighbours": links(ItemKNN(k=k, similarity="random-walk", shrink=0)),
        }
        if self.wants("cosines"):
            sources["cosines"] = links(ItemKNN(k=k, similarity="cosine", shrink=10))
        if self.wants("next"):
            sources["next"] = Successors(ItemWeights(successors(training, k)))
        return sources

    def linear(self) -> dict[str, Source]:
        """The graph filters, and EASE in groups that their leading directions draw."""
        plan, workers, cut = self.plan, self.training.workers, self.plan.size(1 / 5)
        matrix, scales = damped(self.matrix, 0.25, 0.3)
        rank, start = plan.size(1) if self.wants("fine band") else cut + 16, self.start.get("basis")
        values, basis = directions(
            matrix, rank, workers, self.training.seed, start, 3 if start is None else 1
        )
        self.start["basis"], gains = (
            basis,
            values / (values + values[min(2 * cut, rank - 1)] + np.float32(1e-9)),
        )
        sources: dict[str, Source] = {
            name: Band(on_grid(basis[:, band] / scales[:, None]), np.square(scales), gains[band].copy())
            for name, band in (("broad band", slice(cut)), ("fine band", slice(cut, None)))
            if self.wants(name)
        }
        matrix = damped(self.matrix, 0.25, 0)[0]
        penalty = 1.5 * noise_level(matrix) ** 2
        weights = regress_in_groups(matrix, penalty, basis[:, :16], plan.group, plan.kept, workers)
        return sources | {"ease": Links(ItemWeights(with_long_rows_filled(weights)))}

    def fine(self) -> dict[str, Source]:
        """The finest ALS, and what is built on it."""
        training, content, themes = self.training, self.training.context.content, None
        fine = self._als("fine als", self.matrix)
        sources: dict[str, Source] = {"fine als": fine}
        if self.plan.content:
            size = 128 if self.plan.wordy or content.fitted.dense.size else 32
            themes = Themes.fit(
                content, fine.factors.vectors[:, :size], self.matrix.column_counts(), training.workers
            )
            sources |= {"words": Words.fit(content), "themes": themes}
        if self.plan.rated:
            vectors = None if themes is None else themes.vectors
            sources["ratings"] = RatingFactors.fit(
                training.interactions, vectors, training.workers, training.seed
            )
        return sources

    def other_factors(self) -> dict[str, Source]:
        name, matrix = (
            ("joint als", self._with_terms()) if self.plan.wordy else ("confident als", self.matrix)
        )
        return {"broad als": self._als("broad als", self.matrix), name: self._als(name, matrix)}

    def _with_terms(self) -> Rows:
        """Each term as one more user, who likes its items. Cold items stay out, as those added live must."""
        terms = self.training.context.content.fitted.terms
        terms = terms.keep(np.repeat(self.matrix.column_counts() > 0, terms.lengths))
        if len(terms.indices) > _JOINT_ENTRIES:
            terms = heaviest(terms, max(_JOINT_ENTRIES // int(np.count_nonzero(terms.lengths)), 2))
        by_term = terms.with_values(terms.data * _TERM_WEIGHT).transposed()
        return Rows.stack([self.matrix, by_term.take(np.flatnonzero(by_term.lengths > 1))])

    def _als(self, name: str, matrix: Rows) -> Tastes:
        shape, start = _ALS[name], self.start.get(name)
        usual, penalty = ALS().strengths(matrix)
        model = ALS(
            factors=self.plan.size(shape.share, shape.most),
            confidence=usual * shape.confidence,
            regularization=penalty * shape.strength * (1 + usual * shape.confidence) / (1 + usual),
            iterations=(7 - (len(matrix.indices) < _SMALL)) if start is None else 4,
        )
        factors = model.factorise(matrix, self.training.workers, self.training.seed, start)
        self.start[name] = factors.vectors
        return Tastes(factors)
