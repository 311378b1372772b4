"""Dense passes for a block of queries: over every item, or over the candidates of each."""

import numpy as np

from likewise.kernels.jit import Bools, Floats, Ints, Longs, Scalar, inline, kernel

_AT_ONCE = 128  # candidates: their features stay in the processor's cache through all the units


@kernel
def add_signal(
    scores: Floats, indptr: Longs, seen: Ints, weights: Floats, cold: Bools, blend: Floats, tops: Floats
) -> None:
    """blend += a·x + b·√x, where x is a score over its row's top, the largest size among the unseen items.

    A row of `weights` holds a and b, then the two that cold items take instead. The root keeps x's sign.
    """
    width = scores.shape[1]
    sizes = np.empty(width, np.int32)
    bits = scores.view(np.int32)
    for row in range(len(scores)):
        for item in range(width):  # as integers, sizes keep their order and their maximum vectorises
            sizes[item] = bits[row, item] & 0x7FFFFFFF
        for at in range(indptr[row], indptr[row + 1]):
            if seen[at] < width:
                sizes[seen[at]] = 0
        largest = np.int32(0)
        for item in range(width):
            largest = max(largest, sizes[item])
        top = np.int32(largest).view(np.float32)
        tops[row] = top if top > 1e-9 else 0
        scale = np.float32(1) / top if top > 1e-9 else np.float32(0)
        own = weights[row, 0], weights[row, 1], weights[row, 2], weights[row, 3]
        for item in range(width if own[0] or own[1] or own[2] or own[3] else 0):
            blend[row, item] += _weighed(scores[row, item] * scale, own, cold[item])


@inline
def _weighed(x: Scalar, weights: Scalar, cold: Scalar) -> Scalar:
    root = np.copysign(np.sqrt(abs(x)), x)
    return weights[2] * x + weights[3] * root if cold else weights[0] * x + weights[1] * root


@kernel
def blend_parts(features: Floats, weights: Floats, measure_weights: Floats) -> Floats:
    """What each signal, then each measure, adds to the blend. The first measure says which items are cold.

    `features` and `weights` run by signals and queries, and the features go on with the measures.
    """
    n_signals, (n_queries, n_measures) = len(weights), measure_weights.shape
    parts = np.empty((n_signals + n_measures, n_queries, features.shape[2]), np.float32)
    for at in range(len(parts)):
        for query in range(n_queries):
            given, cold, out = features[at, query], features[n_signals, query], parts[at, query]
            if at < n_signals:
                own = (
                    weights[at, query, 0],
                    weights[at, query, 1],
                    weights[at, query, 2],
                    weights[at, query, 3],
                )
                for item in range(len(out)):
                    out[item] = _weighed(given[item], own, cold[item] > 0)
            else:
                for item in range(len(out)):
                    out[item] = measure_weights[query, at - n_signals] * given[item]
    return parts


@kernel
def settle_scores(blend: Floats, pools: Ints, filled: Bools, ranked: Floats, tops: Floats) -> None:
    """Turn blends into scores, in place: 1 + margin from the pool's last up, and 1 / (1 − margin) below it.

    With `ranked`, pool items go by that instead, from just over 1. A query with no signal gets zeros.
    """
    one = np.float32(1)
    for row in range(len(blend)):
        size, heard, least = 0, False, np.float32(np.inf)
        while size < pools.shape[1] and filled[row, size]:
            least = min(least, ranked[row, size]) if len(ranked) else least
            size += 1
        for signal in range(len(tops)):
            heard |= tops[signal, row] > 0
        cut = blend[row, pools[row, size - 1]] if size else np.float32(0)
        for item in range(blend.shape[1]):
            margin = blend[row, item] - cut
            blend[row, item] = (one + margin if margin >= 0 else one / (one - margin)) if heard else 0
        for place in range(size if heard and len(ranked) else 0):
            blend[row, pools[row, place]] = np.float32(1.001 + (np.float64(ranked[row, place]) - least))


@kernel
def softmax_loss(terms: Floats, base: Floats, credit: Floats, weights: Floats, slopes: Floats) -> float:
    """−Σ credit · log softmax(base + weights · terms), with a row of weights and of slopes a question.

    `terms` runs by questions, terms and items, so each question's are read from memory once.
    """
    loss, width = 0.0, terms.shape[2]
    logits, errors = np.empty(width, np.float32), np.empty(width, np.float32)
    for question in range(len(terms)):
        own, due = terms[question], credit[question]
        for item in range(width):
            logits[item] = base[question, item]
        for term in range(len(own)):
            weight = weights[question, term]
            for item in range(width):
                logits[item] += weight * own[term, item]
        top, total, odds = logits[0], np.float32(0), np.float32(0)
        for item in range(width):
            top = max(top, logits[item])
        for item in range(width):
            errors[item] = np.exp(logits[item] - top)
            odds, total = odds + errors[item], total + due[item]
            loss -= due[item] * (logits[item] - top) if due[item] else 0.0
        loss += total * np.log(odds)
        for item in range(width):
            errors[item] = errors[item] * (total / odds) - due[item]
        for term in range(len(own)):
            slope = np.float32(0)
            for item in range(width):
                slope += own[term, item] * errors[item]
            slopes[question, term] = slope
    return loss


@kernel
def nearness(indptr: Longs, anchors: Ints, weights: Floats, points: Floats, out: Floats) -> None:
    """out += Σ weight / (1 + distance²) from each row's anchors. `points` has a row for each of 3 axes."""
    for row in range(len(out)):
        for at in range(indptr[row], indptr[row + 1]):
            x, y, z, weight = (
                points[0, anchors[at]],
                points[1, anchors[at]],
                points[2, anchors[at]],
                weights[at],
            )
            for item in range(out.shape[1]):
                dx, dy, dz = points[0, item] - x, points[1, item] - y, points[2, item] - z
                out[row, item] += weight / (np.float32(1) + dx * dx + dy * dy + dz * dz)


@kernel
def squared_distances(indptr: Longs, anchors: Ints, points: Floats, items: Ints) -> Floats:
    """From each row's anchors to its items: the least, and the geometric mean of 1 + each. Else ∞."""
    out = np.full((2, *items.shape), np.inf, np.float32)
    for row in range(len(items)):
        own = anchors[indptr[row] : indptr[row + 1]]
        for place, item in enumerate(items[row, : items.shape[1] if len(own) else 0]):
            least, logs = np.float32(np.inf), np.float32(0)
            for anchor in own:
                square = np.float32(0)
                for axis in range(3):
                    square += (points[axis, item] - points[axis, anchor]) ** 2
                least, logs = min(least, square), logs + np.log(np.float32(1) + square)
            out[0, row, place], out[1, row, place] = least, np.exp(logs / len(own))
    return out


@kernel
def through_network(
    columns: Floats,
    centres: Floats,
    scales: Floats,
    farthest: float,
    inward: Floats,
    biases: Floats,
    outward: Floats,
) -> Floats:
    """relu(x · inward + biases) · outward, for each column x, centred, scaled and kept within `farthest`."""
    count, limit = columns.shape[1], np.float32(farthest)
    out, hidden = np.zeros(count, np.float32), np.empty(_AT_ONCE, np.float32)
    inputs = np.empty((len(columns), _AT_ONCE), np.float32)
    for start in range(0, count, _AT_ONCE):
        size = min(_AT_ONCE, count - start)
        for feature in range(len(columns)):
            given, centre, scale = columns[feature, start:], centres[feature], scales[feature]
            for at in range(size):
                inputs[feature, at] = min(max((given[at] - centre) * scale, -limit), limit)
        for unit in range(len(biases)):
            for at in range(size):
                hidden[at] = biases[unit]
            for feature in range(len(columns)):
                weight = inward[feature, unit]
                for at in range(size):
                    hidden[at] += weight * inputs[feature, at]
            for at in range(size):
                out[np.uint64(start + at)] += outward[unit] * max(hidden[at], np.float32(0))
    return out
