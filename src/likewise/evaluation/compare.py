"""`lw.evaluate`: several models on one split."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from likewise.data.read import read
from likewise.errors import SettingsError
from likewise.evaluation.comparison import BASELINE, Comparison
from likewise.evaluation.exam import FILTERS, Exam
from likewise.evaluation.splits import given_split, split_data
from likewise.models.base import Model
from likewise.models.popular import Popular
from likewise.models.registry import MODELS, as_model
from likewise.recommender.given import several
from likewise.workers.threads import report

Models = Model | str | Iterable[Model | str] | Mapping[str, Model | str]


def evaluate(
    events: Any,
    items: Any = None,
    *,
    models: Models | None = None,
    split: str | None = None,
    test: Any = None,
    k: int = 10,
    holdout: float = 0.2,
    max_users: int | None = None,
    available: Mapping[str, Any] | None = None,
    threads: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Hide part of the data, fit each model on the rest, and see how well its top `k` finds what was hidden.

    `models` are models or names, or a mapping of labels to them; by default all. Popularity is always one.
    `split` is "date" (the default where there are times), "latest", "random", "new-items" or "new-users";
    `test` is a source of held-out events instead. `max_users` scores a random sample of the users.
    `options` are the filters of `recommend` and the keywords of `read`.
    """
    chosen = None if models is None else _labelled(models)
    fitting = {"available": available, "threads": threads, "seed": seed}
    exam = set_exam(events, items, split, test, k, holdout, max_users, fitting, options)
    return compare(exam, _all_that_apply(exam) if chosen is None else chosen)


def set_exam(
    events: Any,
    items: Any,
    split: str | None,
    test: Any,
    k: int,
    holdout: float,
    max_users: int | None,
    fitting: dict[str, Any],
    options: dict[str, Any],
) -> Exam:
    check_count("k", k)
    check_count("seed", fitting["seed"], least=0)
    if max_users is not None:
        check_count("max_users", max_users)
    filters = {name: options[name] for name in FILTERS if options.get(name) is not None}
    filters |= {name: several(filters[name]) for name in filters.keys() & {"among", "exclude"}}
    dataset = read(events, items, **{name: value for name, value in options.items() if name not in FILTERS})
    repeat = bool(filters.get("repeat"))
    if test is None:
        parts = split_data(dataset, split, holdout, fitting["seed"], repeat)
    else:
        parts = given_split(dataset, test, split, repeat)
    return Exam(parts, k, filters, fitting, max_users)


def compare(exam: Exam, models: dict[str, Model]) -> Comparison:
    models = {BASELINE: Popular()} | models
    results = {}
    for done, (label, model) in enumerate(models.items()):
        report("Comparing models", done, len(models))
        results[label] = exam.sit(model)
    report("Comparing models", len(models), len(models))
    return Comparison.of(exam, results)


def check_count(name: str, count: object, least: int = 1) -> None:
    if not isinstance(count, Integral) or not least <= int(count) < 2**63:
        raise SettingsError(f"{name}= must be a whole number from {least} up to 2**63, not {count!r}.")


def _labelled(models: Models) -> dict[str, Model]:
    """A model with default settings goes by its name, and another by its settings."""
    if isinstance(models, Mapping):
        return {str(label): as_model(model) for label, model in models.items()}
    listed = [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
    return {model.name if model == type(model)() else repr(model): model for model in map(as_model, listed)}


def _all_that_apply(exam: Exam) -> dict[str, Model]:
    has_content = len(exam.content.counts.indices) or exam.content.vectors is not None
    return {name: model() for name, model in MODELS.items() if has_content or name != "content"}
