"""What drove a score of the learnt model.

A blend is a sum, so each signal's part is exact, and most signals are sums over the history in turn. What the
network adds is shared among the families of signals by Shapley values. Popularity counts against that of the
items in the history, so it is a reason only where an item stands out from this user's usual choices.
"""

from math import comb
from typing import get_args

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints
from likewise.models.base import MOST_REASONS, Contribution
from likewise.models.hybrid.evidence import Blend, Evidence
from likewise.models.hybrid.features import features_of, measure
from likewise.models.hybrid.fixed import is_about_content
from likewise.models.hybrid.network import Network
from likewise.models.hybrid.ranker import Ranker
from likewise.models.hybrid.signals import Family
from likewise.models.interest import proportions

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
    evidence: Evidence, items: Ints, scores: Floats, pool: Ints, blend: Blend, ranker: Ranker | None
) -> list[list[Contribution]]:
    """For one query: what lifts each item above one with no tie to the history, scaled to its score."""
    panel, reading = evidence.panel, evidence.reading
    of_signals, of_measures = np.split(_all_lifts(evidence, items, pool, blend, ranker), [len(panel.signals)])
    history = reading.queries.histories.seen.indices
    shares, by_content = np.zeros((2, len(history), len(items)), np.float32)
    wholes = _of_standing(
        panel.standing.measures, of_measures, panel.standing.cold(reading.context.n_items)[items]
    )
    for signal, lift in zip(panel.signals, of_signals, strict=True):
        source = panel.sources[signal.source]
        if not lift.any():
            continue
        if whole := source.as_a_whole(lift, reading, items):
            wholes.append(whole)
        else:
            own = _shared_out(lift, source.shares(reading.view(signal.view), reading, items))
            shares[: len(own)] += own
            by_content[: len(own)] += own * (source.family == "content")
    about_content = is_about_content(by_content, shares)
    return [
        _adding_up_to(score, history, shares[:, at], about_content[:, at], [whole[at] for whole in wholes])
        for at, score in enumerate(scores.tolist())
    ]


def _all_lifts(evidence: Evidence, items: Ints, pool: Ints, blend: Blend, ranker: Ranker | None) -> Floats:
    """In log odds: a row for each signal, then each measure, by whichever scored the item."""
    features, usual = measure(evidence, np.concatenate([items, pool])[None]), _usual(evidence)
    lifts, ranked = _lifts(blend, features[:, :, : len(items)], usual), np.isin(items, pool)
    if ranker is None or not ranked.any():
        return lifts
    ranker(features, np.arange(features.shape[2])[None] >= len(items))
    own = _lifts(ranker.blend, features[:, :, : len(items)], usual)
    own += _from_network(evidence, ranker.network, features[:, 0, : len(items)], usual[:, 0], own)
    return np.where(ranked, own, lifts)


def _adding_up_to(
    score: float, history: Ints, shares: Floats, about_content: Bools, wholes: list[Contribution]
) -> list[Contribution]:
    """The same proportions on the score's scale. Where the reasons mostly cancel, the rest is a base."""
    amounts = np.append(shares, [whole.amount for whole in wholes])
    total, least = float(amounts.sum()), float(np.abs(amounts).sum()) / 4 + 1e-12
    scale, count = score / max(total, least), np.count_nonzero(shares)
    told, rest = np.split(np.argsort(-np.abs(shares), kind="stable")[:count], [MOST_REASONS])
    parts = [
        Contribution(share * scale, "content" if alike else "item", item)
        for share, alike, item in zip(
            *(each[told].tolist() for each in (shares, about_content, history)), strict=True
        )
    ]
    parts += [Contribution(float(shares[rest].sum()) * scale, "rest", len(rest))] if len(rest) else []
    parts += [whole._replace(amount=whole.amount * scale) for whole in wholes if whole.amount]
    base = Contribution(score - total * scale, "base", text="the score that any item starts with")
    return parts if total >= least else [*parts, base]


def _usual(evidence: Evidence) -> Floats:
    """The features of an item with no signal, and the standing of those in the history."""
    history = evidence.reading.queries.histories.seen.indices
    usual = measure(evidence, history[None, :: 1 + len(history) // _USUAL_ITEMS]).mean(axis=2, keepdims=True)
    usual[
        [family not in (None, "popularity") or name == "cold" for name, family in features_of(evidence.panel)]
    ] = 0
    return np.asarray(usual, np.float32)


def _lifts(blend: Blend, features: Floats, usual: Floats) -> Floats:
    return (blend.parts(features) - blend.parts(usual))[:, 0]


def _from_network(
    evidence: Evidence, network: Network, features: Floats, usual: Floats, lifts: Floats
) -> Floats:
    """What the network adds to each of `lifts`: its family's Shapley value, shared out by size."""
    of_features = np.array([str(feature.family) for feature in features_of(evidence.panel)])
    of_lifts = of_features[2 : 2 + len(lifts)]
    families = [family for family in FAMILIES if family in of_lifts]
    present: Bools = (np.arange(2 ** len(families))[:, None] >> np.arange(len(families)) & 1) > 0
    mixed = np.repeat(features[:, None], len(present), axis=1)
    for family, has in zip(families, present.T, strict=True):
        mixed[np.ix_(of_features == family, ~has)] = usual[of_features == family, None]
        mixed[0, ~has] -= lifts[of_lifts == family].sum(axis=0)
    values, added = network(mixed), np.zeros_like(lifts)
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


def _of_standing(measures: list[str], lifts: Floats, cold: Bools) -> list[list[Contribution]]:
    """All that a cold item gains or loses here is for being cold, which is the first measure."""
    lifts = np.vstack([lifts.sum(axis=0) * cold + lifts[0] * ~cold, lifts[1:] * ~cold])
    totals: dict[tuple[str, str], Floats] = {}
    for name, lift in zip(measures, lifts, strict=True):
        wording = _WORDING.get(name.split()[0], _POPULAR)
        totals[wording] = totals.get(wording, 0) + lift
    return [
        [Contribution(amount, "popular", text=wording[amount < 0]) for amount in total.tolist()]
        for wording, total in totals.items()
    ]
