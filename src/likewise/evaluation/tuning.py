"""`lw.tune`: search a model's settings on one hold-out, and check the winner on another."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from likewise.errors import SettingsError, did_you_mean, needs_extra
from likewise.evaluation.compare import check_count, compare, set_exam
from likewise.evaluation.comparison import Comparison
from likewise.evaluation.exam import Exam
from likewise.evaluation.metrics import ERRORS, RANKING
from likewise.evaluation.splits import split_data
from likewise.models.base import Model
from likewise.models.registry import as_model
from likewise.models.settings import Range
from likewise.workers.threads import report

if TYPE_CHECKING:
    from optuna import Trial

Ranges = dict[str, Range | tuple[object, ...]]

_SAMPLED_USERS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The best model found, every trial, and how it compares on rows that the search never saw."""

    model: Model
    metric: str
    trials: pl.DataFrame
    comparison: Comparison

    @property
    def settings(self) -> dict[str, Any]:
        return self.model.settings

    def __repr__(self) -> str:
        return (
            f"The best of {self.trials.height} trials by {self.metric}: {self.model!r}\n"
            f"On held-out rows that the search never saw:\n\n{self.comparison}"
        )


def tune(
    events: Any,
    items: Any = None,
    *,
    model: Model | str = "item-knn",
    budget: float = 60.0,
    trials: int | None = None,
    fixed: Collection[str] = (),
    metric: str = "ndcg",
    split: str | None = None,
    test: Any = None,
    k: int = 10,
    holdout: float = 0.2,
    max_users: int | None = None,
    available: Mapping[str, Any] | None = None,
    threads: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Tuning:
    """Search the model's own ranges for about `budget` seconds, or for `trials` trials if that comes first.

    The first trial is the model as given. Settings that differ from their defaults stay as they are, as do
    those named in `fixed`. The other keywords are those of `evaluate`.
    """
    started, start = time.monotonic(), as_model(model)
    _check(budget, trials, metric)
    ranges = _ranges(start, fixed)
    fitting = {"available": available, "threads": threads, "seed": seed}
    final = set_exam(events, items, split, test, k, holdout, max_users, fitting, options)
    repeat = bool(final.filters.get("repeat"))
    inner = split_data(final.split.train, split, holdout, seed + 1, repeat)
    practice = replace(final, split=inner, max_users=max_users or _SAMPLED_USERS)
    if metric in ERRORS and practice.ratings.is_empty():
        raise SettingsError(f'There are no held-out ratings to measure {metric} on. Use metric="ndcg".')
    tried = _search(practice, start, ranges, metric, started + budget, trials)
    best, _ = (min if metric in ERRORS else max)(tried, key=lambda trial: trial[1])
    table = [{name: one.settings[name] for name in ranges} | {metric: score} for one, score in tried]
    contenders = {"untuned": start} | ({} if best == start else {"tuned": best})
    return Tuning(best, metric, pl.DataFrame(table, infer_schema_length=None), compare(final, contenders))


def _check(budget: float, trials: int | None, metric: str) -> None:
    with needs_extra("tune"):
        import optuna  # noqa: F401
    if trials is not None:
        check_count("trials", trials)
    if not isinstance(budget, int | float) or not 0 < budget < float("inf"):
        raise SettingsError(f"budget= is a number of seconds above 0, not {budget!r}.")
    if metric not in (known := RANKING + ERRORS):
        raise SettingsError(
            f"There is no metric {metric!r}.{did_you_mean(metric, known)} Use {', '.join(known)}."
        )


def _ranges(model: Model, fixed: Collection[str]) -> Ranges:
    defaults = type(model)().settings
    if unknown := sorted(set(fixed) - set(defaults)):
        raise SettingsError(f"fixed= names {unknown[0]!r}, and {model!r} has only: {', '.join(defaults)}.")
    ranges = {
        name: space
        for name, space in model.search.items()
        if name not in fixed and model.settings[name] == defaults[name]
    }
    if not ranges:
        raise SettingsError(f'{model!r} has no setting left to tune. Choose another, such as model="als".')
    return ranges


def _search(
    exam: Exam, start: Model, ranges: Ranges, metric: str, deadline: float, trials: int | None
) -> list[tuple[Model, float]]:
    import optuna

    began = time.monotonic()
    tried = {repr(start): (start, exam.score(start, metric))}
    with _quiet():
        study = optuna.create_study(
            direction="minimize" if metric in ERRORS else "maximize",
            sampler=optuna.samplers.TPESampler(seed=exam.fitting["seed"], n_startup_trials=6),
        )
        wasted = 0  # suggestions in a row that were repeats or not allowed: a small space runs out
        while len(tried) != trials and wasted < 50:
            now = time.monotonic()
            # Leave time for one more trial, and for the last comparison's two fits.
            if now + 3 * (now - began) / len(tried) > deadline:
                break
            report("Searching", int(99 * (now - began) / (deadline - began)), 100)
            trial = study.ask()
            try:
                model = start.replace(
                    **{name: _suggest(trial, name, space) for name, space in ranges.items()}
                )
            except SettingsError:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                wasted += 1
                continue
            wasted = wasted + 1 if repr(model) in tried else 0
            if not wasted:
                tried[repr(model)] = model, exam.score(model, metric)
            study.tell(trial, tried[repr(model)][1])
    report("Searching", 100, 100)
    return list(tried.values())


def _suggest(trial: "Trial", name: str, space: Range | tuple[object, ...]) -> object:
    if not isinstance(space, Range):
        return space[trial.suggest_categorical(name, range(len(space)))]
    if isinstance(space.low, int) and isinstance(space.high, int):
        return trial.suggest_int(name, space.low, space.high, log=space.log)
    return float(f"{trial.suggest_float(name, space.low, space.high, log=space.log):.3g}")


@contextmanager
def _quiet() -> Iterator[None]:
    from optuna import logging

    level = logging.get_verbosity()
    logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        logging.set_verbosity(level)
