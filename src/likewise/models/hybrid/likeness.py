"""Similar items: chosen by the same people, and alike in content, which counts more where events are few."""

import numpy as np

from likewise.kernels.jit import Floats, Ints
from likewise.kernels.product import product
from likewise.kernels.rows import Rows
from likewise.models.content_based import ContentScorer
from likewise.models.context import Context
from likewise.models.hybrid.evidence import Panel, inverse
from likewise.models.hybrid.signals import Links, Tastes
from likewise.models.interest import widened

_FACTORS, _NEIGHBOURS, _CONTENT = np.float32(0.5), np.float32(0.25), np.float32(0.25)
_CHANCE = np.float32(0.05)  # the cosine that factors with nothing in common may have


def likeness(panel: Panel, items: Ints, context: Context) -> Floats:
    tastes, links = panel.sources["fine als"], panel.sources["neighbours"]
    assert isinstance(tastes, Tastes) and isinstance(links, Links) and isinstance(links.weights.weights, Rows)
    trust = widened(panel.standing.trust[None], context.n_items)[0]
    near = product(Rows.one_each(items, context.n_items), links.weights.weights, context.n_items)
    near *= _NEIGHBOURS * inverse(near.max(axis=1, keepdims=True, initial=0))
    alike = tastes.factors.similar(items, context)
    alike -= _CHANCE
    np.maximum(alike, 0, out=alike)
    alike *= _FACTORS
    alike += near
    alike *= trust
    alike *= trust[items, None]
    if not context.content.empty:
        content = np.maximum(ContentScorer().similar(items, context), 0)
        # An item with few events must match closely to stand beside those that the same people chose.
        lacking = (1 - trust[items, None]) ** 2
        alike += content * (
            _CONTENT + np.float32(0.5) * (lacking + (1 - lacking) * (trust == 0) * content**2)
        )
    return alike
