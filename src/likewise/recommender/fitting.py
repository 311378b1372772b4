"""From data to a recommender."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from likewise.data.read import read
from likewise.models.base import Model
from likewise.models.registry import as_model
from likewise.recommender.recommender import Recommender
from likewise.recommender.training import Corpus, train
from likewise.workers.threads import Workers


def fit(
    events: Any,
    items: Any = None,
    *,
    model: Model | str | None = None,
    threads: int | None = None,
    available: Mapping[str, Any] | None = None,
    seed: int = 0,
    **options: Any,
) -> Recommender:
    """Fit a model, `Hybrid()` unless told otherwise, on a `Dataset` or anything that `read` takes.

    `available` is a standing `where`: other items still teach the model, and are never recommended.
    Further keywords go to `read`.
    """
    settings, workers = as_model(model), Workers.of(threads)
    dataset = read(events, items, **options)
    standing = None if available is None else json.loads(json.dumps(available, default=_as_json))
    return Recommender(train(Corpus.of(dataset), settings, standing, seed, workers), workers)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)
