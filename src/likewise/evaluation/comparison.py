"""The outcome of an evaluation: figures by model, as a table, a verdict or a web page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from likewise.data.terminal import as_table, printable
from likewise.evaluation.exam import Exam, Result
from likewise.evaluation.metrics import Estimate
from likewise.kernels.jit import Bools
from likewise.storage.atomic import replacing

BASELINE = "popular"

_FEW_USERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, Result]):
    """Each model's result by its label, best NDCG first."""

    results: dict[str, Result]
    k: int
    split: str
    n_users: int
    groups: dict[str, Bools]  # "short" and "long" histories, unless all are equally long
    short_up_to: int
    diversity_by: str
    notes: list[str]

    @classmethod
    def of(cls, exam: Exam, results: dict[str, Result]) -> "Comparison":
        lengths = exam.history_lengths
        short_up_to = int(min(np.median(lengths), lengths[lengths < lengths.max()].max(initial=0)))
        short = lengths <= short_up_to
        return cls(
            dict(sorted(results.items(), key=lambda entry: -entry[1].metrics["ndcg"].value)),
            exam.k,
            exam.split.name,
            len(lengths),
            {"short": short, "long": ~short} if 0 < short.sum() < len(short) else {},
            short_up_to,
            "tags" if exam.content.is_tag.any() else "audiences",
            _notes(exam),
        )

    def __getitem__(self, label: str) -> Result:
        return self.results[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def best(self) -> str:
        return next(iter(self.results))

    def ndcg(self, label: str, group: str) -> Estimate:
        """A model's NDCG among users with "short" or "long" histories."""
        return Estimate.of(self[label].ndcg_by_user[self.groups[group]], most=1)

    def lead(self, label: str, other: str = BASELINE) -> Estimate:
        """One model's NDCG minus another's. Taken user by user, it is surer than their intervals suggest."""
        return Estimate.of(self[label].ndcg_by_user - self[other].ndcg_by_user, least=-1, most=1)

    def clearly_beats(self, label: str, other: str = BASELINE) -> bool:
        return (self.lead(label, other).low or 0) > 0

    @property
    def verdict(self) -> str:
        best, others = self.best, list(self)[1:]
        if not others:
            return "Only popularity was measured."
        top, popular = (self[label].metrics["ndcg"].value for label in (best, BASELINE))
        if not top:
            return "No model found anything that was held out."
        if top == self[others[-1]].metrics["ndcg"].value:
            return "The models did equally well."
        verdict = f"The best lists came from {best}"
        if best != BASELINE and popular:
            verdict += f", with {top / popular:.2f} times the NDCG of recommending what is popular"
        if close := [other for other in others if not self.clearly_beats(best, other)]:
            return f"{verdict}. Its lead over {', '.join(close)} could be chance."
        return f"{verdict}. Its lead is clear."

    def to_dicts(self) -> list[dict[str, Any]]:
        """A row a model. Each interval is in `<figure>_low` and `<figure>_high`."""
        rows = []
        for label, result in self.items():
            row: dict[str, Any] = {"model": label}
            by_group = {f"ndcg_{group}": self.ndcg(label, group) for group in self.groups}
            for name, figure in (result.metrics | by_group).items():
                row[name] = figure.value
                if name != "coverage":
                    row |= {f"{name}_low": figure.low, f"{name}_high": figure.high}
            times = {name: getattr(result, name) for name in ("fit_seconds", "query_ms", "users_per_second")}
            rows.append(row | times | {"users": self.n_users})
        return rows

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self.to_dicts())

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.to_dicts())

    def to_html(self) -> str:
        """One page with plots, which needs no other file and no network."""
        from likewise.evaluation.report import page

        return page(self)

    def save_report(self, path: str | PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_text(self.to_html(), encoding="utf-8")

    def __repr__(self) -> str:
        rows = self.to_dicts()

        def columns(formats: dict[str, str]) -> dict[str, list[str]]:
            return {
                _heading(name, self.k): [
                    _figure(row.get(name), spec).rjust(len(_heading(name, self.k))) for row in rows
                ]
                for name, spec in formats.items()
                if any(name in row for row in rows)
            }

        intervals = [
            "-" if row["ndcg_low"] is None else f"{row['ndcg_low']:.4f} to {row['ndcg_high']:.4f}"
            for row in rows
        ]
        accuracy = columns(dict.fromkeys(("recall", "precision", "map", "mrr", "hit_rate"), ".4f"))
        first = {"model": list(self), **columns({"ndcg": ".4f"}), "95% interval": intervals, **accuracy}
        second = columns(
            dict.fromkeys(("ndcg_short", "ndcg_long", "rmse", "mae"), ".4f")
            | {
                "coverage": ".1%",
                "novelty": ".2f",
                "diversity": ".2f",
                "fit_seconds": "6.2f",
                "query_ms": ".2f",
            }
        )
        notes = [*self.notes]
        if self.groups:
            notes.append(
                f"short and long: the NDCG of users with up to {self.short_up_to:,} items, and with more."
            )
        parts = [as_table(first), as_table({"model": list(self), **second}), "\n".join(map(printable, notes))]
        return "\n\n".join([*parts, printable(self.verdict)])


def _heading(name: str, k: int) -> str:
    return {"ndcg": f"ndcg@{k}", "fit_seconds": "fit s"}.get(
        name, name.removeprefix("ndcg_").replace("_", " ")
    )


def _figure(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _notes(exam: Exam) -> list[str]:
    split, n_users, wanted = exam.split, len(exam.users), exam.relevant.indices
    notes = [
        split.description,
        f"Models learnt from {len(split.train.interactions.seen.indices):,} user-item pairs, and their top "
        f"{exam.k} were checked against {len(wanted):,} held-out likes. Users scored: {n_users:,}.",
    ]
    limits = {"available": exam.fitting["available"], **exam.filters}
    if limits.pop("repeat", False):
        notes.append("Coming back to a known item counted as a find.")
    if named := [
        f"{name} ({len(value):,} ids)" if name in ("among", "exclude") else f"{name} {value}"
        for name, value in limits.items()
        if value is not None
    ]:
        notes.append(f"Filters: {'; '.join(named)}. They allow {exam.eligible.sum():,} items.")
    if unknown := int((wanted >= len(split.train.items)).sum()):
        notes.append(f"{unknown:,} of those likes are of unknown items, and count as misses.")
    if strangers := int((exam.history_lengths == 0).sum()):
        notes.append(f"{strangers:,} of those users have no training rows, and got popular items.")
    if split.name == "given" and not exam.audience[wanted[wanted < len(exam.audience)]].any():
        notes.append('No held-out item has a training row. To rank only such items, add split="new-items".')
    if n_users < _FEW_USERS:
        advice = ' split="latest" scores nearly everyone.' if split.name == "date" else ""
        notes.append(f"So few users give rough figures.{advice}")
    return notes
