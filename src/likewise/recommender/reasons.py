"""Contributions to a score, in plain sentences. No sentence names another user."""

from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

import numpy as np

from likewise.kernels.jit import Ints
from likewise.models.base import Contribution, Scorer
from likewise.models.content_based import ContentScorer
from likewise.models.context import Queries
from likewise.recommender.fitted import Fitted
from likewise.recommender.gist import SHARES, Gists
from likewise.recommender.overlap import Overlap
from likewise.recommender.results import Explanation, Reason
from likewise.recommender.roster import Roster
from likewise.recommender.shared_terms import SharedTerms
from likewise.recommender.views import Steered

_MOST_REASONS = 20  # the smaller ones are summed into one more
_WITH_TERMS = 8  # how many reasons say which terms are shared


@dataclass(frozen=True)
class Narrator:
    fitted: Fitted
    items: Roster

    @cached_property
    def _shared(self) -> SharedTerms:
        return SharedTerms(self.fitted.context.content, self.fitted.context.n_items)

    def explain(self, scorer: Scorer, query: Queries, items: Ints) -> list[Explanation]:
        context, explanations, gists = self.fitted.context, [], Gists()
        for item, parts in zip(items.tolist(), scorer.contributions(query, items, context), strict=True):
            reasons = self._reasons(_merged(parts), scorer, query, item)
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
                found = found or [("much alike", "other")]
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
        largest = nlargest(_MOST_REASONS, parts, key=lambda part: abs(part.amount))
        against = sum(part.amount for part in parts) < 0
        largest.sort(key=lambda part: (part.amount < 0) != against)  # first the side that won
        reasons = [
            self._reason(part, scorer, query, item, at < _WITH_TERMS) for at, part in enumerate(largest)
        ]
        if len(parts) > len(largest):
            rest = sum(part.amount for part in parts) - sum(part.amount for part in largest)
            reasons.append(Reason(f"and {len(parts) - len(largest):,} smaller reasons", rest, "rest"))
        return reasons

    def _reason(
        self, part: Contribution, scorer: Scorer, query: Queries, item: int, with_terms: bool
    ) -> Reason:
        amount, kind = float(part.amount), part.kind
        if kind in ("item", "content"):
            (label,) = self.items.labels([int(part.source)])
            text = self._because(
                part,
                query,
                "it before" if part.source == item else self.fitted.title(part.source) or str(label),
            )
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

    def _because(self, part: Contribution, query: Queries, name: str) -> str:
        history = query.histories
        at = np.searchsorted(history.seen.indices, part.source)
        vote = 1 if history.vote is None else history.vote[at]
        rating = np.nan if history.rating is None else history.rating[at]
        if vote > 0:
            bought = np.isnan(rating) and {"weight", "basket", "event"} & {
                *self.fitted.schema.columns.values()
            }
            text = f"because you {'chose' if bought else 'liked'} {name}"
        elif vote < 0 and (part.amount < 0 or not history.scale.rated):
            text = f"because you disliked {name}"
        elif np.isnan(rating):
            text = f"because you saw {name}"
        else:
            text = (
                f"because you tried {name}, {'though' if part.amount > 0 else 'and'} you gave it {rating:g}"
            )
        return text if part.amount > 0 else f"less so {text}"

    def _popular(self, item: int) -> str:
        weights = self.fitted.popularity.weights
        return "popular with others" if item < len(weights) and weights[item] > 0 else "not yet widely tried"


def _merged(parts: list[Contribution]) -> list[Contribution]:
    """One for each item of the history, however many of a blend's parts lean on it."""
    merged: dict[object, Contribution] = {}
    for part in parts:
        key = part.source if part.kind in ("item", "content") else part[1:]
        if (other := merged.get(key)) is not None:
            part = (other if abs(other.amount) > abs(part.amount) else part)._replace(
                amount=other.amount + part.amount
            )
        merged[key] = part
    return [part for part in merged.values() if part.amount]
