"""Every model, by the name that the command line and blends know it by."""

from typing import Any

from likewise.errors import SettingsError, did_you_mean
from likewise.models.als import ALS
from likewise.models.base import Model
from likewise.models.content_based import ContentBased
from likewise.models.ease import EASE
from likewise.models.hybrid import Hybrid
from likewise.models.item_knn import ItemKNN
from likewise.models.popular import Popular
from likewise.models.user_knn import UserKNN

MODELS: dict[str, type[Model]] = {
    model.name: model for model in (Popular, UserKNN, ItemKNN, ContentBased, EASE, ALS, Hybrid)
}


def model_named(name: str, /, **settings: Any) -> Model:
    """`item-knn`, `item_knn` and `ItemKNN` are one name. Settings may be given as text."""
    wanted = name.casefold().replace("-", "").replace("_", "")
    for known, model in MODELS.items():
        if wanted in (known.replace("-", ""), model.__name__.casefold()):
            return model(**settings)
    raise SettingsError(
        f"There is no model {name!r}.{did_you_mean(name, MODELS)} There are: {', '.join(MODELS)}."
    )


def as_model(model: object) -> Model:
    """What callers may pass as `model=`: settings, a class, a name, or None for the default."""
    if isinstance(model, str):
        return model_named(model)
    if isinstance(model, type) and issubclass(model, Model):
        return model()
    if model is None or isinstance(model, Model):
        return model or Hybrid()
    raise SettingsError(f"model= takes a model such as lw.ItemKNN(k=50), or its name, not {model!r}.")
