"""The settings of `Hybrid`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field, InstanceOf

from likewise.data.content import Content
from likewise.data.interactions import Interactions
from likewise.errors import SettingsError
from likewise.models.base import Model, Scorer
from likewise.models.content_based import ContentBased
from likewise.models.content_index import ContentIndex
from likewise.models.context import Training
from likewise.models.hybrid.blending import fixed_blend
from likewise.models.hybrid.fitting import Start, fit_panel
from likewise.models.hybrid.fixed import FixedBlend
from likewise.models.hybrid.holdout import Kind
from likewise.models.hybrid.learning import learn
from likewise.models.hybrid.plan import Plan
from likewise.models.hybrid.predicting import FIXED_WEIGHTS
from likewise.models.hybrid.scorer import Learnt
from likewise.workers.threads import Workers

_MOST_PAIRS = 20_000_000
_LONGEST_HISTORY = 5000


def _as_pairs(weights: Any) -> Any:
    """A mapping, or text such as "item-knn:2,content:1", as pairs: settings are immutable."""
    if isinstance(weights, str):
        return [pair.strip().split(":") for pair in weights.split(",")]
    return list(weights.items()) if isinstance(weights, Mapping) else weights


Weights = Annotated[
    tuple[tuple[str | InstanceOf[Model], Annotated[float, Field(ge=0, le=1e9)]], ...] | None,
    BeforeValidator(_as_pairs),
]


class Hybrid(Model):
    """Learns how to combine collaborative, content, popularity and recency signals.

    With `weights`, such as `{"item-knn": 2, ContentBased(terms=20): 1}`, it is instead a fixed blend of those
    models.
    """

    name: ClassVar[str] = "hybrid"

    weights: Weights = None
    holdout: Literal["auto", "random", "latest", "date"] = "auto"

    def __post_init__(self) -> None:
        if self.weights is not None and not self._blended():
            raise SettingsError("Hybrid(weights=) needs at least one model with a weight above 0.")
        if len(self._content_models()) > 1:
            raise SettingsError("A recommender weighs content in one way, so a blend takes one ContentBased.")

    def _content_models(self) -> list[Model]:
        return [model for model, _ in self._blended() if isinstance(model, ContentBased)]

    def index_content(self, content: Content) -> ContentIndex:
        return (self._content_models() or [ContentBased()])[0].index_content(content)

    def _blended(self) -> list[tuple[Model, float]]:
        from likewise.models.registry import model_named  # which imports this module

        pairs = self.weights or ()
        models = [
            (model_named(model) if isinstance(model, str) else model, weight) for model, weight in pairs
        ]
        return [(model, weight) for model, weight in models if weight > 0]

    def fit(self, training: Training) -> Scorer:
        if self.weights is None:
            return self._learn(training)
        models, weights = zip(*self._blended(), strict=True)
        names = [model.name for model in models]
        return FixedBlend(names, [model.fit(training) for model in models], list(weights))

    def _learn(self, training: Training) -> Scorer:
        training, notes = _sampled(_without_hoards(training))
        with Workers(
            1
        ).bound():  # BLAS adds in another order on more threads; blocks of work fill them instead
            plan, start = Plan.of(training), Start()
            lesson = learn(training, plan, self._kinds(plan), start)
            panel = fit_panel(training, plan, start)
        if lesson is None:
            notes.append("There is too little data to learn a blend from, so it uses a fixed one.")
            return Learnt(panel, fixed_blend(panel), None, FIXED_WEIGHTS, notes)
        return Learnt(panel, lesson.blend, lesson.ranker, lesson.rating_weights, lesson.notes + notes)

    def _kinds(self, plan: Plan) -> list[Kind]:
        if self.holdout == "auto":
            return ["date", "latest"] if plan.timed else ["random"]
        if self.holdout != "random" and not plan.timed:
            raise SettingsError(
                f"Hybrid(holdout={self.holdout!r}) needs events with times. Name their column with time=, or "
                "leave holdout out."
            )
        return [self.holdout]

    def memory_needed(self, interactions: Interactions) -> int:
        if self.weights is not None:
            return sum(model.memory_needed(interactions) for model, _ in self._blended())
        seen = interactions.seen
        return 200 * min(len(seen.indices), _MOST_PAIRS) + 12 * len(seen.indices) + 1500 * seen.width


def _without_hoards(training: Training) -> Training:
    """Only a sample of a very long history teaches: its cost grows with its square, and it says little."""
    lengths = training.interactions.seen.lengths
    if lengths.max(initial=0) <= _LONGEST_HISTORY:
        return training
    kept = np.repeat(lengths <= _LONGEST_HISTORY, lengths)
    long = lengths[lengths > _LONGEST_HISTORY]
    kept[~kept] = np.random.default_rng(training.seed).random(long.sum()) < np.repeat(
        _LONGEST_HISTORY / long, long
    )
    return replace(training, interactions=training.interactions.keep(kept))


def _sampled(training: Training) -> tuple[Training, list[str]]:
    """On a very large log, only some users' pairs. Everyone is still served from their own whole history."""
    seen = training.interactions.seen
    if len(seen.indices) <= _MOST_PAIRS:
        return training, []
    chosen = np.random.default_rng(training.seed).random(seen.height) < _MOST_PAIRS / len(seen.indices)
    fewer = training.interactions.keep(np.repeat(chosen, seen.lengths))
    note = f"It learnt from a random {np.count_nonzero(chosen):,} of the {seen.height:,} users."
    return replace(training, interactions=fewer), [note]
