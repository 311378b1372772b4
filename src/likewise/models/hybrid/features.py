"""What the ranker knows of a candidate. It depends on the history and the item, never on other candidates."""

from typing import NamedTuple

import numpy as np

from likewise.kernels.jit import Array, Bools, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.kernels.select import top_of_dense
from likewise.models.hybrid.evidence import Blend, Evidence, Panel
from likewise.models.hybrid.signals import Family, Source

POOL = 128
_DETAILED = ("fine als", "street")


class Feature(NamedTuple):
    name: str
    family: Family | None  # None for what describes the history alone


def pool_of(evidence: Evidence, hidden: Rows) -> tuple[Ints, Bools]:
    """Each query's best items by the blend, best first, and which places they fill."""
    top = top_of_dense(evidence.blended, POOL, evidence.reading.context.available, hidden)
    filled = top.filled
    return top.columns * filled, filled


def split(features: Floats, blend: Blend) -> tuple[Floats, Floats, Floats]:
    """The signals, the measures and the histories' shortness, as a blend takes them."""
    n_signals, n_measures = blend.signals.shape[1], blend.measures.shape[1]
    return features[2 : 2 + n_signals], features[2 + n_signals :][:n_measures], features[1, :, 0]


def features_of(panel: Panel) -> list[Feature]:
    """The rows of `measure`, in order."""
    signals = [
        Feature(signal.name, family) for signal, family in zip(panel.signals, panel.families, strict=True)
    ]
    timed = len(panel.standing.era_starts) > 0
    return [
        Feature("blend", None),
        Feature("shortness", None),
        *signals,
        *(Feature(name, "popularity") for name in panel.standing.measures),
        *(Feature(name, source.family) for source in _detailed(panel) for name in source.detail_names),
        Feature("popularity against the history's", "popularity"),
        *([Feature("age when the history ends", "popularity")] * timed),
        *(Feature(f"top of {signal.name}", None) for signal in panel.signals),
        *(Feature(name, None) for name in ("history's length", "history's popularity", "usual rating")),
        *(Feature(name, None) for name in ("time away", "time since the first") if timed),
    ]


def _detailed(panel: Panel) -> list[Source]:
    """Only a ranker reads details, and a catalogue that fits in one pool has none."""
    names = _DETAILED if len(panel.standing.trust) > POOL else ()
    return [panel.sources[name] for name in names if name in panel.sources]


def measure(evidence: Evidence, items: Ints) -> Floats:
    """Features by queries by the given items."""
    reading, standing = evidence.reading, evidence.panel.standing
    seen, measures = reading.queries.histories.seen, standing.at(items, reading)
    popularity = standing.names.index("popularity")
    met = seen.with_values(standing.table[popularity].take(seen.indices, mode="clip"))
    usual = (met.row_sums() / np.maximum(reading.lengths, 1)).astype(np.float32)
    of_pairs = [measures[popularity] - usual[:, None]]
    of_history = [np.log1p(reading.lengths), usual, reading.usual_rating]
    if len(standing.era_starts):
        away = standing.ago(reading.extreme_time(np.maximum))
        of_pairs.append(standing.first_met.take(items, mode="clip") - away[:, None])
        of_history += [away, standing.ago(reading.extreme_time(np.minimum))]
    blend = evidence.blended[np.arange(len(items))[:, None], items]
    details = [source.details(reading, items) for source in _detailed(evidence.panel)]
    of_items: list[Array] = [evidence.signals_at(items), measures, *details, np.array(of_pairs)]
    last = 2 + sum(len(part) for part in of_items)
    features = np.empty((last + len(evidence.tops) + len(of_history), *items.shape), np.float32)
    features[0], features[1] = blend, reading.shortness[:, None]
    np.concatenate(of_items, out=features[2:last])
    features[last:] = np.concatenate([np.log(evidence.tops + np.float32(1e-4)), of_history])[:, :, None]
    return features
