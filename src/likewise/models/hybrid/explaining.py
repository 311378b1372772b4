"""What drove a score of the learnt model.

A blend is a sum, so each signal's part is exact, and most signals are sums over the history in turn. What the
trees add is shared among the families of signals by Shapley values. Popularity counts against that of the
items in the history, so it is a reason only where an item stands out from this user's usual choices.
"""

from math import comb
from typing import get_args

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints
from likewise.models.base import Contribution
from likewise.models.hybrid.evidence import Blend, Evidence
from likewise.models.hybrid.features import features_of, measure, split
from likewise.models.hybrid.fixed import merged
from likewise.models.hybrid.ranker import Ranker, Trees
from likewise.models.hybrid.signals import Family
from likewise.models.interest import from_items, proportions

FAMILIES: tuple[Family, ...] = get_args(Family)
_USUAL_ITEMS = 32
# By the first word of a measure's name: its words for and against. "" leaves them to the narrator.
_POPULAR = ("", "less widely chosen than your usual picks")
_TIMELY = ("popular at the moment", "not much chosen at the moment")
_WORDING = {
    "liked": ("well liked by those who tried it", "less liked by those who tried it"),
    "cold": ("new, and not yet tried", "not yet tried by anyone"),
    "trend": _TIMELY,
    "age": _TIMELY,
    "era": _TIMELY,
}


def reasons(
    evidence: Evidence, items: Ints, pool: Ints, blend: Blend, ranker: Ranker | None
) -> list[list[Contribution]]:
    """For one query: what lifts each item, in log odds, above one with no tie to the history."""
    panel, reading = evidence.panel, evidence.reading
    features = measure(evidence, np.concatenate([items, pool])[None])
    usual = _usual(evidence)
    of_signals, of_measures = _lifts(blend, features, usual)
    ranked = np.isin(items, pool)
    if ranker is not None and ranked.any():
        ranker(features, np.arange(features.shape[2])[None] >= len(items))
        own_signals, own_measures = _lifts(ranker.blend, features, usual)
        if ranker.trees is not None:
            lifts = np.concatenate([own_signals, own_measures])[:, : len(items)]
            lifts += _from_trees(evidence, ranker.trees, features[:, 0, : len(items)], usual[:, 0], lifts)
            own_signals, own_measures = np.split(lifts, [len(own_signals)])
        of_signals[:, np.flatnonzero(ranked)] = own_signals[:, np.flatnonzero(ranked)]
        of_measures[:, np.flatnonzero(ranked)] = own_measures[:, np.flatnonzero(ranked)]
    history = reading.queries.histories.seen.indices
    shares = np.zeros((2, len(history), len(items)), np.float32)
    wholes = _of_standing(panel.standing.measures, of_measures[:, : len(items)])
    for signal, lift in zip(panel.signals, of_signals[:, : len(items)], strict=True):
        source = panel.sources[signal.source]
        if not lift.any():
            continue
        if whole := source.as_a_whole(lift, reading, items):
            wholes.append(whole)
        else:
            own = source.shares(reading.view(signal.view), reading, items)
            shares[int(source.family == "content"), : len(own)] += _shared_out(lift, own)
    parts = zip(
        from_items(history, shares[0]), from_items(history, shares[1], "content"), *wholes, strict=True
    )
    return [merged([*by_choice, *by_content, *others]) for by_choice, by_content, *others in parts]


def adding_up_to(score: float, parts: list[Contribution]) -> list[Contribution]:
    """The same proportions on the score's scale. Where the reasons mostly cancel, the rest is a base."""
    total, size = sum(part.amount for part in parts), sum(abs(part.amount) for part in parts)
    if not score or not size:
        return [Contribution(score, "other", text="what any item starts with")] * bool(score)
    scale = score / max(total, size / 4)
    scaled = [part._replace(amount=part.amount * scale) for part in parts]
    base = Contribution(score - total * scale, "other", text="what any item starts with")
    return scaled if total >= size / 4 else [*scaled, base]


def _usual(evidence: Evidence) -> Floats:
    """The features of an item with no signal, and the standing of those in the history."""
    history = evidence.reading.queries.histories.seen.indices
    usual = measure(evidence, history[None, :: 1 + len(history) // _USUAL_ITEMS]).mean(axis=2, keepdims=True)
    usual[2 : 3 + len(evidence.scores)] = 0  # the signals, and being cold
    return np.asarray(usual, np.float32)


def _lifts(blend: Blend, features: Floats, usual: Floats) -> tuple[Floats, Floats]:
    of_signals, of_measures = blend.parts(*split(features, blend))
    return of_signals[:, 0], (of_measures - blend.parts(*split(usual, blend))[1])[:, 0]


def _from_trees(evidence: Evidence, trees: Trees, features: Floats, usual: Floats, lifts: Floats) -> Floats:
    """What the trees add to each of `lifts`: its family's Shapley value, shared out by size."""
    of_features = np.array([str(feature.family) for feature in features_of(evidence.panel)])
    of_lifts = of_features[2 : 2 + len(lifts)]
    families = [family for family in FAMILIES if family in of_lifts]
    present: Bools = (np.arange(2 ** len(families))[:, None] >> np.arange(len(families)) & 1) > 0
    mixed = np.repeat(features[:, None], len(present), axis=1)
    for family, has in zip(families, present.T, strict=True):
        mixed[np.ix_(of_features == family, ~has)] = usual[of_features == family, None]
        mixed[0, ~has] -= lifts[of_lifts == family].sum(axis=0)
    values, added = trees(mixed), np.zeros_like(lifts)
    odds = np.array([1 / (len(families) * comb(len(families) - 1, size)) for size in range(len(families))])
    for family, has in zip(families, present.T, strict=True):
        value = odds[present[~has].sum(axis=1)] @ (values[has] - values[~has])
        added[of_lifts == family] = value * proportions(lifts[of_lifts == family])
    return added


def _shared_out(lift: Floats, shares: Floats) -> Floats:
    """Shares of a raw score, scaled to add up to its lift. Those that nearly cancel are not blown up."""
    total, size = shares.sum(axis=0), np.abs(shares).sum(axis=0)
    scaled = shares * (
        lift * np.sign(total) / np.maximum(np.maximum(np.abs(total), size / 4), np.float32(1e-30))
    )
    shared: Floats = scaled + (lift - scaled.sum(axis=0)) * proportions(shares)
    return shared


def _of_standing(measures: list[str], lifts: Floats) -> list[list[Contribution]]:
    totals: dict[tuple[str, str], Floats] = {}
    for name, lift in zip(measures, lifts, strict=True):
        wording = _WORDING.get(name.split()[0], _POPULAR)
        totals[wording] = totals.get(wording, 0) + lift
    return [
        [Contribution(amount, "popular", text=wording[amount < 0]) for amount in total.tolist()]
        for wording, total in totals.items()
    ]
