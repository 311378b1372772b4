"""The settings of `Hybrid`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, InstanceOf

from likewise.data.interactions import Interactions
from likewise.errors import SettingsError
from likewise.models.base import Model, Scorer
from likewise.models.context import Training
from likewise.models.hybrid.fixed import FixedBlend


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

    def _blended(self) -> list[tuple[Model, float]]:
        from likewise.models.registry import model_named  # which imports this module

        pairs = _as_pairs(self.weights or {"item-knn": 1.0, "als": 1.0, "content": 0.3})
        models = [
            (model_named(model) if isinstance(model, str) else model, weight) for model, weight in pairs
        ]
        return [(model, weight) for model, weight in models if weight > 0]

    def fit(self, training: Training) -> Scorer:
        models, weights = zip(*self._blended(), strict=True)
        names = [model.name for model in models]
        return FixedBlend(names, [model.fit(training) for model in models], list(weights))

    def memory_needed(self, interactions: Interactions) -> int:
        return sum(model.memory_needed(interactions) for model, _ in self._blended())
