"""The commands that measure: `evaluate` and `tune`."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from likewise.cli import parsing
from likewise.cli.opening import inputs_of, read_dataset
from likewise.cli.options import (
    MODEL_NAMES,
    Available,
    Data,
    Filters,
    Fitting,
    Reading,
    Seed,
    Text,
    Texts,
    Threads,
    option,
)
from likewise.cli.output import Output, check_output, note, say
from likewise.cli.progress import working
from likewise.cli.wording import with_flags
from likewise.data.filter_text import parse_where
from likewise.errors import QueryError, SettingsError

if TYPE_CHECKING:
    from likewise.evaluation.comparison import Comparison
    from likewise.models.base import Model


@dataclass(frozen=True)
class Measuring:
    """What is held out, and where the report goes."""

    split: Annotated[Text, option("--split NAME", "date, latest, random, new-items or new-users.")] = None
    test: Annotated[Text, option("--test FILE", "Held-out events of your own.")] = None
    k: Annotated[int, option("-k,--k N", "The length of the lists.", min=1)] = 10
    holdout: Annotated[float, option("--holdout SHARE", "How much to hold out.")] = 0.2
    max_users: Annotated[int | None, option("--max-users N", "Score a sample of the users.", min=1)] = None
    report: Annotated[Path | None, option("--report FILE", "Also write a web page with plots.")] = None

    def keywords(self, inputs: list[str], output: Output, filters: Filters) -> dict[str, Any]:
        if filters.offset:
            raise QueryError("Lists are measured from their top, so --offset does not apply.")
        output.check([*inputs, self.test])
        check_output(self.report, [*inputs, self.test])
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise SettingsError(f"The report is a web page, so end {self.report} in .html.")
        return {name: value for name, value in vars(self).items() if name != "report"} | filters.keywords()

    def write_report(self, comparison: "Comparison") -> None:
        if self.report:
            comparison.save_report(self.report)
            note(f"Wrote {self.report}.")


def evaluate(
    sources: Data = None,
    *,
    models: Annotated[
        Texts,
        option(
            "--model NAME", f"{MODEL_NAMES}; with settings, 'item-knn k=50'. Repeatable. By default, all."
        ),
    ] = None,
    measuring: Measuring,
    output: Output,
    filters: Filters,
    available: Available = None,
    seed: Seed = None,
    threads: Threads = None,
    reading: Reading,
) -> None:
    """Compare models on data held out from them."""
    from likewise.evaluation import compare

    keywords = measuring.keywords(inputs_of(sources, reading), output, filters)
    chosen = {spec: _model_from(spec) for spec in models} if models else None
    dataset = read_dataset(sources, reading)
    with working("Evaluating"):
        allowed = parse_where(available, "--available")
        comparison = compare.evaluate(
            dataset, models=chosen, available=allowed, seed=seed or 0, threads=threads, **keywords
        )
    measuring.write_report(comparison)
    if output.is_table:
        say(with_flags(str(comparison)))
    else:
        note("\n".join(comparison.notes))
        output.show(comparison.to_polars())


def tune(
    sources: Data = None,
    *,
    budget: Annotated[float, option("--budget SECONDS", "How long to search.")] = 60,
    trials: Annotated[int | None, option("--trials N", "Stop sooner, after so many.", min=1)] = None,
    metric: Annotated[str, option("--metric NAME", "ndcg, recall, map, mrr, rmse and so on.")] = "ndcg",
    measuring: Measuring,
    output: Output,
    filters: Filters,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Search for a model's best settings.

    Those given with --set stay fixed. With --format or -o, lists every trial.
    """
    from likewise.evaluation import tuning

    if fitting.model is None:
        raise SettingsError(
            "Say which model to tune, such as --model als. The default, hybrid, needs no tuning."
        )
    keywords = measuring.keywords(inputs_of(sources, reading), output, filters) | fitting.keywords()
    dataset = read_dataset(sources, reading)
    with working("Tuning"):
        fixed = parsing.pairs(fitting.settings, "--set")
        tuned = tuning.tune(dataset, budget=budget, trials=trials, fixed=fixed, metric=metric, **keywords)
    measuring.write_report(tuned.comparison)
    advice = f"Fit with: {_as_flags(tuned.model)}"
    if output.is_table:
        say(f"{with_flags(str(tuned))}\n\n{advice}")
    else:
        note(advice)
        output.show(tuned.trials)


def _model_from(spec: str) -> "Model":
    from likewise.models.registry import model_named

    name, *settings = spec.split() or [""]
    return model_named(name, **parsing.settings(settings, "A setting in --model"))


def _as_flags(model: "Model") -> str:
    defaults, words = type(model)().settings, ["--model", model.name]
    for name, value in model.settings.items():
        if value != defaults[name]:
            words += ["--set", f"{name}={json.dumps(value) if isinstance(value, dict) else value}"]
    return shlex.join(words)
