"""Ranked, explained, live recommendations from the file you already have.

>>> import likewise as lw
>>> rec = lw.fit([{"user": "u", "item": "A"}, {"user": "v", "item": "A"}, {"user": "v", "item": "B"}])
>>> [found.item for found in rec.recommend("u")]
['B']
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from likewise.data.dataset import Dataset
    from likewise.data.read import read
    from likewise.errors import DataError, LikewiseError, ModelFileError, QueryError, SettingsError
    from likewise.evaluation.compare import evaluate
    from likewise.evaluation.tuning import tune
    from likewise.models.als import ALS
    from likewise.models.content_based import ContentBased
    from likewise.models.ease import EASE
    from likewise.models.hybrid import Hybrid
    from likewise.models.item_knn import ItemKNN
    from likewise.models.popular import Popular
    from likewise.models.user_knn import UserKNN
    from likewise.recommender.fitting import fit
    from likewise.recommender.recommender import Recommender, load

# Names load on first use, so that `import likewise` and `likewise --help` are instant.
_HOMES = {
    "data.dataset": ["Dataset"],
    "data.read": ["read"],
    "errors": ["DataError", "LikewiseError", "ModelFileError", "QueryError", "SettingsError"],
    "evaluation.compare": ["evaluate"],
    "evaluation.tuning": ["tune"],
    "models.als": ["ALS"],
    "models.content_based": ["ContentBased"],
    "models.ease": ["EASE"],
    "models.hybrid": ["Hybrid"],
    "models.item_knn": ["ItemKNN"],
    "models.popular": ["Popular"],
    "models.user_knn": ["UserKNN"],
    "recommender.fitting": ["fit"],
    "recommender.recommender": ["Recommender", "load"],
}

__all__ = [
    "ALS",
    "EASE",
    "ContentBased",
    "DataError",
    "Dataset",
    "Hybrid",
    "ItemKNN",
    "LikewiseError",
    "ModelFileError",
    "Popular",
    "QueryError",
    "Recommender",
    "SettingsError",
    "UserKNN",
    "evaluate",
    "fit",
    "load",
    "read",
    "tune",
]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"likewise.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'likewise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
