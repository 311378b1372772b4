"""Contributions to a score, in plain sentences. No sentence names another user."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from typing import Any

import numpy as np

from likewise.data.ids import Id
from likewise.data.interactions import Interactions
from likewise.kernels.jit import Ints
from likewise.models.base import MOST_REASONS, Contribution, Scorer
from likewise.models.content_based import ContentScorer
from likewise.models.context import Queries
from likewise.recommender.fitted import Fitted
from likewise.recommender.gist import SHARES, Gists
from likewise.recommender.overlap import Overlap
from likewise.recommender.results import Explanation, Reason
from likewise.recommender.roster import Roster
from likewise.recommender.shared_terms import SharedTerms
from likewise.recommender.views import Steered

_WITH_TERMS = 8  # how many reasons say which terms are shared


@dataclass(frozen=True)
class Narrator:
    """For one query."""

    fitted: Fitted
    items: Roster
    _said: dict[tuple[int, bool, bool], tuple[Id, str]] = field(default_factory=dict)

    @cached_property
    def _shared(self) -> SharedTerms:
        return SharedTerms(self.fitted.context.content, self.fitted.context.n_items)

    def explain(self, scorer: Scorer, query: Queries, items: Ints) -> list[Explanation]:
        context, explanations, gists = self.fitted.context, [], Gists()
        for item, parts in zip(items.tolist(), scorer.contributions(query, items, context), strict=True):
            reasons = self._reasons(_summed(parts), scorer, query, item)
            if sum(part.amount for part in parts) <= scorer.floor or not reasons:
                reasons += self._fallback(query, item)
            (label,) = self.items.labels([item])
            explanations.append(Explanation(reasons, summary=gists.of(label, reasons)))
        return explanations

    def explain_similar(
        self, judge: Scorer, overlap: Overlap | None, item: int, others: Ints
    ) -> list[Explanation]:
        """What two items have in common. The first reason carries their similarity."""
        context, asked = self.fitted.context, np.array([item], np.int32)
        scores = judge.similar(asked, context)[0, others].tolist()
        counts = overlap.shared_users(asked, context)[0, others].tolist() if overlap else [0] * len(others)
        explanations = []
        for other, score, count in zip(others.tolist(), scores, counts, strict=True):
            terms = self._shared.between(item, other)
            people = f"chosen by {count:,.0f} of the same people" if count > 1 else "one person chose both"
            found = [(people, "neighbours")] * bool(count) + [(f"shares: {terms}", "content")] * bool(terms)
            if score > 0:
                found = found or [("loosely alike", "other")]
            else:
                found = found[-1:] if terms else [(self._popular(other), "popular")]
            summary = "; ".join(text for text, _ in found)
            explanations.append(Explanation([Reason(summary, score + 0.0, found[0][1])]))
        return explanations

    def _fallback(self, query: Queries, item: int) -> list[Reason]:
        """Why the rest of the chain would offer it. This adds nothing to the model's score."""
        content = ContentScorer()
        parts = content.contributions(query, np.array([item], np.int32), self.fitted.context)[0]
        if sum(part.amount for part in parts) > 0:
            best = max(parts, key=lambda part: part.amount)
            return [self._reason(best, content, query, item, with_terms=True)._replace(contribution=0.0)]
        return [Reason(self._popular(item), 0.0, "popular")]

    def _reasons(self, parts: list[Contribution], scorer: Scorer, query: Queries, item: int) -> list[Reason]:
        largest = nlargest(
            MOST_REASONS, (part for part in parts if part.kind != "rest"), key=lambda part: abs(part.amount)
        )
        against = sum(part.amount for part in parts) < 0
        # First the side that won, and last the base.
        largest.sort(key=lambda part: (part.kind == "base", (part.amount < 0) != against))
        reasons = [
            self._reason(part, scorer, query, item, at < _WITH_TERMS) for at, part in enumerate(largest)
        ]
        if smaller := sum(part.source if part.kind == "rest" else 1 for part in parts) - len(largest):
            rest = sum(part.amount for part in parts) - sum(part.amount for part in largest)
            reasons.append(Reason(f"and {smaller:,} smaller reasons", rest, "rest"))
        return reasons

    def _reason(
        self, part: Contribution, scorer: Scorer, query: Queries, item: int, with_terms: bool
    ) -> Reason:
        amount, kind = float(part.amount), part.kind
        if kind in ("item", "content"):
            label, text = self._because(query, part.source, part.amount > 0, again=part.source == item)
            alike = kind == "content" and with_terms and part.source != item
            terms = alike and self._shared.between(part.source, item)
            return Reason(f"{text}{SHARES}{terms})" if terms else text, amount, kind, label)
        if kind == "neighbours":
            people = "1 person" if part.source == 1 else f"{part.source:,} people"
            return Reason(
                f"{people} with taste like yours {'liked' if amount > 0 else 'disliked'} it", amount, kind
            )
        if kind == "words" and isinstance(scorer, Steered):
            return Reason(f"matches: {self._shared.matching(scorer.words.terms, item)}", amount, kind)
        return Reason(part.text or (self._popular(item) if amount > 0 else "not widely liked"), amount, kind)

    def _because(self, query: Queries, source: int, helps: bool, *, again: bool) -> tuple[Id, str]:
        """The id of an item in the history, and its sentence. Those recur all through a list."""
        if (key := (source, helps, again)) not in self._said:
            (label,) = self.items.labels([source])
            name = "it before" if again else self.fitted.title(source) or str(label)
            text = self._deed(query.histories, source, helps, name)
            self._said[key] = label, f"because you {text}" if helps else f"less so because you {text}"
        return self._said[key]

    def _deed(self, history: Interactions, source: int, helps: bool, name: str) -> str:
        at = history.seen.indices.searchsorted(np.int32(source))
        vote = 1 if history.vote is None else history.vote.item(at)
        rating = math.nan if history.rating is None else history.rating.item(at)
        if vote > 0:
            bought = math.isnan(rating) and {"weight", "basket", "event"} & {
                *self.fitted.schema.columns.values()
            }
            return f"{'chose' if bought else 'liked'} {name}"
        if vote < 0 and not helps:
            return f"disliked {name}"
        if vote < 0 and getattr(self.fitted.model, "votes", "signed") == "signed":
            return f"disliked {name}, and this is different"
        if math.isnan(rating):
            return f"saw {name}"
        return f"tried {name}, {'though' if helps else 'and'} you gave it {rating:g}"

    def _popular(self, item: int) -> str:
        weights = self.fitted.popularity.weights
        return "popular with others" if item < len(weights) and weights[item] > 0 else "not yet widely tried"


def _summed(parts: list[Contribution]) -> list[Contribution]:
    """Parts that would read the same, as one."""
    amounts: dict[Any, float] = {}
    for part in parts:
        amounts[part[1:]] = amounts.get(part[1:], 0) + part.amount
    return [Contribution(amount, *what) for what, amount in amounts.items() if amount]
