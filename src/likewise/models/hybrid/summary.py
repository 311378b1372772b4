"""What was learnt, in words."""

import numpy as np

from likewise.kernels.jit import Bools, Floats
from likewise.models.hybrid.evidence import Blend, Panel

_NAMED_SIGNALS = 4


def reliance(panel: Panel, blend: Blend, features: Floats, filled: Bools) -> str:
    """Each family's share in how far candidates' scores lie apart."""
    of_signals, of_measures = np.split(blend.parts(features), [len(panel.signals)])
    families = np.array(panel.families)
    parts = {family: of_signals[families == family].sum(axis=0) for family in dict.fromkeys(panel.families)}
    parts["popularity"] = of_measures.sum(axis=0)
    spreads = {family: _spread(part, filled) for family, part in parts.items()}
    total = sum(spreads.values()) or 1.0
    shares = ", ".join(
        f"{name} {spreads[name] / total:.0%}" for name in sorted(spreads, key=lambda name: -spreads[name])
    )
    strengths = np.array([_spread(part, filled) for part in of_signals])
    strongest = [panel.signals[at].name for at in np.argsort(-strengths)[:_NAMED_SIGNALS] if strengths[at]]
    return f"It relies on {shares}." + f" Its strongest signals: {', '.join(strongest)}." * bool(strongest)


def _spread(part: Floats, filled: Bools) -> float:
    means = (part * filled).sum(axis=1, keepdims=True) / np.maximum(filled.sum(axis=1, keepdims=True), 1)
    return float((np.abs(part - means) * filled).sum())
