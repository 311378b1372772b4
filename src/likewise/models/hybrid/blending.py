"""The blend's weights: fixed ones, and those that make the held-out likes most probable."""

from typing import NamedTuple

import numpy as np

from likewise.kernels.blending import softmax_loss
from likewise.kernels.jit import Array, Bools, Doubles, Floats
from likewise.kernels.rows import Rows, plain
from likewise.kernels.select import top_of_dense
from likewise.models.hybrid.evidence import Blend, Evidence, Panel
from likewise.workers.threads import Workers, spans

_LEADERS, _DRAWN, _ANSWERS = 48, 48, 12
_BLOCK = 512  # questions
_TRUST = 2.0  # the penalty for leaving the fixed weights, against about one unit for each question


def fixed_blend(panel: Panel) -> Blend:
    """For data too thin to learn from, and where learning starts. Its scores are on the scale of log odds."""
    weights = np.array([signal.weight for signal in panel.signals])
    cold = weights * panel.for_cold
    own = np.where(panel.for_cold, 0.6 * weights, weights)
    own, cold = 3.5 * own / own.sum(), 3.25 * cold / max(cold.sum(), 1)
    measures = [
        {"popularity": 0.15, "liked": 0.5, "trend 20": 0.1}.get(name, 0) for name in panel.standing.measures
    ]
    signals = np.stack([own, own, cold, cold], axis=1)
    return Blend(np.array([signals] * 2, np.float32), np.array([measures] * 2, np.float32))


def content_blend(panel: Panel) -> Blend:
    """The fixed blend, with every item weighed as a cold one is."""
    fixed = fixed_blend(panel)
    return Blend(np.tile(fixed.signals[:, :, 2:], 2), fixed.measures)


def mixed(first: Blend, second: Blend, share: float) -> Blend:
    """With this share of the second."""
    return Blend(
        first.signals + share * (second.signals - first.signals),
        first.measures + share * (second.measures - first.measures),
    )


def only(panel: Panel, blend: Blend, signal: int | None) -> Blend:
    """One signal, or with None popularity, in place of the blend. Cold items keep their order."""
    signals, measures = blend.signals.copy(), np.zeros_like(blend.measures)
    signals[:, :, :2] = 0
    if signal is None:
        measures[:, panel.standing.names.index("popularity")] = 1
    else:
        signals[:, signal, 0] = 1
    if signal is not None and panel.for_cold[signal]:
        signals[:, :, 2:] = signals[:, :, :2]
    else:  # the best of them just reaches the part's leaders
        signals[:, :, 2:] *= 0.7 / np.maximum(signals[:, :, 2:].sum(axis=(1, 2), keepdims=True), 1e-9)
    return Blend(signals, measures)


class Choices(NamedTuple):
    """For each question, a sample of the items that stands for all of them, with the answers among it."""

    signals: Floats  # signals by questions by items
    measures: Floats
    counts: Floats  # the log of how many items each one stands for; −∞ for padding
    credit: Floats  # how much each one counts as an answer
    shortness: Floats

    @classmethod
    def joined(cls, parts: list["Choices"]) -> "Choices":
        axes = (1, 1, 0, 0, 0)
        return cls(*(np.concatenate(arrays, axis) for *arrays, axis in zip(*parts, axes, strict=True)))

    @classmethod
    def sample(
        cls,
        evidence: Evidence,
        answers: Rows,
        among: Bools,
        hidden: Rows,
        weight: float,
        rng: np.random.Generator,
    ) -> "Choices":
        """The blend's leaders, some items drawn at random, and some of the answers."""
        count = len(evidence.blended)
        rows = np.arange(count)[:, None]
        is_open = np.tile(among, (count, 1))
        is_open[hidden.owners(), hidden.indices] = False
        is_open[answers.owners(), answers.indices] = False
        top = top_of_dense(np.where(is_open, evidence.blended, -np.inf), _LEADERS)
        padding = ((0, 0), (0, _LEADERS - top.keys.shape[1]))
        leaders, is_leader = np.pad(top.columns * top.filled, padding), np.pad(top.filled, padding)
        is_open[np.nonzero(is_leader)[0], leaders[is_leader]] = False
        drawn = rng.choice(np.flatnonzero(among) if among.any() else np.zeros(1, np.int32), (count, _DRAWN))
        # Evenly through each row of answers, which is all of a short one.
        lengths = answers.lengths[:, None]
        is_answer, stride = np.arange(_ANSWERS) < lengths, np.maximum(lengths / _ANSWERS, 1)
        places = answers.indptr[:-1, None] + (np.arange(_ANSWERS) * stride).astype(np.int64)
        chosen = np.append(answers.indices, 0).take(places, mode="clip")
        items = np.concatenate([leaders, drawn, chosen], axis=1).astype(np.int32)
        counts = np.concatenate(
            [is_leader, is_open[rows, drawn] * among.sum() / _DRAWN, is_answer * stride], axis=1
        )
        credit = np.zeros(items.shape, np.float32)
        credit[:, -_ANSWERS:] = weight * is_answer / np.sqrt(np.clip(lengths, 1, _ANSWERS))
        asked = answers.lengths > 0
        with np.errstate(divide="ignore"):
            logs = np.log(counts[asked], dtype=np.float32)
        measures = evidence.panel.standing.at(items, evidence.reading)
        shortness = evidence.reading.shortness
        return cls(
            evidence.signals_at(items)[:, asked], measures[:, asked], logs, credit[asked], shortness[asked]
        )


def learn_blend(panel: Panel, choices: Choices, cold_choices: Choices, workers: Workers) -> Blend:
    """First how to order cold items among themselves, then the other items and where the cold ones fit in."""
    start = fixed_blend(panel)
    signals, for_cold = start.signals.copy(), panel.for_cold
    if for_cold.any() and cold_choices.credit.any():
        terms = _terms(cold_choices.signals[for_cold])
        weights = _maximise(terms, cold_choices, _flat(signals[:, for_cold, 2:]), len(terms), workers)
        signals[:, for_cold, 2:] = weights.reshape(2, 2, -1).transpose(0, 2, 1)
    return adjusted(Blend(signals, start.measures), choices, workers, positive=True)


def adjusted(start: Blend, choices: Choices, workers: Workers, *, positive: bool) -> Blend:
    """With new weights for the items that have events. Unless `positive`, a signal may count against."""
    signals, terms, cold = start.signals.copy(), _terms(choices.signals), choices.measures[0]
    counts = choices.counts + cold * _logits(terms, _flat(signals[:, :, 2:]), choices.shortness)
    first = np.concatenate([_flat(signals[:, :, :2]), start.measures], axis=1)
    every = np.concatenate([terms * (1 - cold), choices.measures])
    weights = _maximise(every, choices._replace(counts=counts), first, len(terms) * positive, workers)
    signals[:, :, :2] = weights[:, : len(terms)].reshape(2, 2, -1).transpose(0, 2, 1)
    return Blend(signals, weights[:, len(terms) :].astype(np.float32))


def _terms(signals: Floats) -> Floats:
    return np.concatenate([signals, np.copysign(np.sqrt(np.abs(signals)), signals)])


def _flat(weights: Floats) -> Floats:
    """In the order of `_terms`."""
    return weights.transpose(0, 2, 1).reshape(2, -1)


def _logits(terms: Floats, weights: Array, shortness: Floats) -> Floats:
    short, long = (
        (side @ terms.reshape(len(terms), -1)).reshape(terms.shape[1:]) for side in weights.astype(np.float32)
    )
    logits: Floats = long + shortness[:, None] * (short - long)
    return logits


def _maximise(terms: Floats, choices: Choices, start: Floats, n_positive: int, workers: Workers) -> Doubles:
    """The weights under which a softmax best finds the answers. The first `n_positive` stay ≥ 0."""
    from scipy.optimize import minimize

    # The search goes faster where each term spreads about as much as the others.
    spread = np.tile(np.maximum(terms[:, ::4].std(axis=2).mean(axis=1), 0.15), 2).astype(np.float64)
    arrays = [
        plain(array, np.float32) for array in (terms.transpose(1, 0, 2), choices.counts, choices.credit)
    ]
    sides = np.stack([choices.shortness, 1 - choices.shortness], axis=1)
    slopes = np.empty(arrays[0].shape[:2], np.float32)

    def loss(scaled: Doubles) -> tuple[float, Doubles]:
        weights = (scaled / spread).reshape(2, -1)
        own = sides @ weights.astype(np.float32)

        def of(block: slice) -> float:
            return softmax_loss(*(array[block] for array in (*arrays, own, slopes)))

        moved, apart = weights - start, weights - weights[::-1]
        value = sum(workers.map(of, spans(len(sides), _BLOCK)))
        value += _TRUST / 2 * (np.square(moved).sum() + np.square(apart[0]).sum())
        return float(value), (sides.T @ slopes + _TRUST * (moved + apart)).ravel() / spread

    bounds = ([(0, None)] * n_positive + [(None, None)] * (len(terms) - n_positive)) * 2
    options = {"maxiter": 50, "maxfun": 70, "maxcor": 30, "ftol": 1e-6}
    found = minimize(
        loss, start.ravel() * spread, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    weights: Doubles = (found.x / spread).reshape(2, -1)
    return weights
