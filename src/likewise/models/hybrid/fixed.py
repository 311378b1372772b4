"""A blend of whole models at weights that the user chose."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.models.base import Contribution, Scorer
from likewise.models.context import Context, Queries
from likewise.storage.parts import stored


@stored
@dataclass(frozen=True, eq=False)
class FixedBlend(Scorer):
    """Σ weight · score, each model's scores first divided by their largest among the unseen items."""

    names: list[str]
    parts: list[Scorer]
    weights: list[float]

    def scores(self, queries: Queries, context: Context) -> Floats:
        return self._sum([part.scores(queries, context) for part in self.parts], queries.histories.seen)

    def similar(self, items: Ints, context: Context) -> Floats:
        itself = Rows.one_each(items, context.n_items)
        return self._sum([part.similar(items, context) for part in self.parts], itself)

    def _sum(self, scores: list[Floats], seen: Rows) -> Floats:
        total = np.zeros_like(scores[0])
        for part, weight in zip(scores, self.weights, strict=True):
            part *= (np.float32(weight) / _largest(part, seen))[:, None]
            total += part
        return total

    def contributions(self, query: Queries, items: Ints, context: Context) -> list[list[Contribution]]:
        found: list[list[Contribution]] = [[] for _ in items]
        for part, weight in zip(self.parts, self.weights, strict=True):
            factor = weight / float(_largest(part.scores(query, context), query.histories.seen)[0])
            for reasons, more in zip(found, part.contributions(query, items, context), strict=True):
                reasons += [reason._replace(amount=reason.amount * factor) for reason in more]
        return [_merged(reasons) for reasons in found]

    def predict(self, queries: Queries, wanted: Rows, context: Context) -> Floats:
        estimates = [part.predict(queries, wanted, context) for part in self.parts]
        return np.average(estimates, axis=0, weights=self.weights).astype(np.float32)

    def without_users(self, users: Bools) -> Self:
        return replace(self, parts=[part.without_users(users) for part in self.parts])

    def describe(self) -> list[str]:
        shares = ", ".join(
            f"{name} {weight:g}" for name, weight in zip(self.names, self.weights, strict=True)
        )
        return [f"A fixed blend: {shares}.", *(line for part in self.parts for line in part.describe())]


def is_about_content(by_content: Any, total: Any) -> Any:
    """Whether content makes a third of a reason, for numbers or arrays."""
    return 3 * by_content * total > total * total


def _merged(parts: list[Contribution]) -> list[Contribution]:
    """One reason for each item of the history, however many of the models lean on it."""
    totals: dict[int, float] = {}
    by_content: dict[int, float] = {}
    for part in parts:
        if part.kind in ("item", "content"):
            totals[part.source] = totals.get(part.source, 0) + part.amount
            by_content[part.source] = by_content.get(part.source, 0) + part.amount * (part.kind == "content")
    return [
        Contribution(total, "content" if is_about_content(by_content[source], total) else "item", source)
        for source, total in totals.items()
    ] + [part for part in parts if part.kind not in ("item", "content")]


def _largest(scores: Floats, seen: Rows) -> Floats:
    sizes = np.abs(scores)
    sizes[seen.owners(), seen.indices] = 0
    largest: Floats = sizes.max(axis=1, initial=0)
    return np.where(largest > 1e-20, largest, np.float32(1))
