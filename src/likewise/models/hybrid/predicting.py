"""Predicted ratings: the baseline, moved by the factors', the neighbours' and the content's estimates."""

import numpy as np

from likewise.kernels.jit import Doubles, Floats
from likewise.kernels.rows import Rows
from likewise.models.content_based import ContentScorer
from likewise.models.context import Context, Queries
from likewise.models.hybrid.evidence import Panel
from likewise.models.hybrid.rating_factors import RatingFactors
from likewise.models.hybrid.signals import Peers

ESTIMATES = ("factors", "neighbours", "content")
FIXED_WEIGHTS = [0.75, 0.15, 0.5]  # the content's estimate is already much shrunk
_TRUST = 20  # the fixed weights count as much as the errors of some hundreds of ratings


def departures(panel: Panel, queries: Queries, wanted: Rows, context: Context) -> tuple[Floats, Floats]:
    """The baseline at each wanted pair, and a row of departures from it for each of the estimates."""
    baseline = context.baseline.predict(queries.histories, wanted)
    factors, peers = panel.sources.get("ratings"), panel.sources["peers"]
    assert isinstance(peers, Peers)
    estimates = (
        factors.predict(queries.histories, wanted) if isinstance(factors, RatingFactors) else baseline,
        peers.neighbours.predict(queries, wanted, context),
        baseline if context.content.empty else ContentScorer().predict(queries, wanted, context),
    )
    return baseline, np.stack(estimates) - baseline


def learn_weights(moves: Floats, errors: Floats) -> list[float]:
    """The weights, none below 0, under which the estimates' departures best explain the baseline's errors."""
    from scipy.optimize import nnls

    pull = np.sqrt(_TRUST * np.square(errors, dtype=np.float64).sum() / max(len(errors), 1) + 1e-12)
    system: Doubles = np.concatenate([moves.T, pull * np.eye(len(moves))])
    weights: list[float] = nnls(system, np.concatenate([errors, pull * np.array(FIXED_WEIGHTS)]))[0].tolist()
    return weights
