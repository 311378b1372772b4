"""Learning the blend and the ranker on hold-outs, and checking them against the best single signal."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from likewise.kernels.jit import Array, Bools, Doubles, Floats
from likewise.kernels.rows import Rows
from likewise.kernels.select import top_of_dense
from likewise.models.context import Training
from likewise.models.hybrid.blending import Choices, fixed_blend, learn_blend, mixed, only
from likewise.models.hybrid.evidence import Blend, Evidence
from likewise.models.hybrid.exams import Exam, exam_of, holdouts_of
from likewise.models.hybrid.features import POOL, measure, pool_of
from likewise.models.hybrid.fitting import Start
from likewise.models.hybrid.holdout import Kind
from likewise.models.hybrid.plan import Plan
from likewise.models.hybrid.predicting import FIXED_WEIGHTS, departures, learn_weights
from likewise.models.hybrid.ranker import Pools, Ranker
from likewise.models.hybrid.summary import reliance
from likewise.workers.threads import Workers

_LEAST_FOR_BLEND, _LEAST_FOR_RANKER = 100, 400  # held-out histories
_LIKES_FOR_RANKER = 1000
_LEANINGS = (0.5, 0.75, 0.9)  # shares of a part that beats the blend
_BLEND_QUESTIONS, _CHECK_QUESTIONS, _RATING_QUESTIONS = 1500, 1500, 1500
_DEPTH = 20  # of the NDCG by which the choice is checked
_DOUBT = 2  # standard errors by which the blend must beat the ranker, which is nearly always the better
_BLEND, _RANKER = "a learnt blend", "a ranker over a learnt blend"


class Lesson(NamedTuple):
    blend: Blend
    ranker: Ranker | None
    rating_weights: list[float]
    notes: list[str]


class Option(NamedTuple):
    quality: float
    blend: Blend
    ranker: Ranker | None = None
    doubt: float = 0.0  # how far chance alone could put its quality below the blend's


def learn(training: Training, plan: Plan, kinds: list[Kind], start: Start) -> Lesson | None:
    """None where there is too little to learn from. `start` is left holding vectors for the final fit."""
    holdouts = holdouts_of(training, plan, kinds)
    n_answers = sum(len(holdout.questions.answers.indices) for holdout in holdouts)
    n_questions = sum(len(holdout.questions) for holdout in holdouts)
    if n_questions < _LEAST_FOR_BLEND:
        return None
    used = " and ".join(dict.fromkeys(holdout.kind for holdout in holdouts))
    exams = [exam_of(holdout, kinds, training, plan, start) for holdout in holdouts]
    del holdouts
    enough = n_questions >= _LEAST_FOR_RANKER and n_answers >= _LIKES_FOR_RANKER
    options, judged = _options(exams, enough and training.context.n_items > POOL, training)
    chosen = _choice(options)
    blend, ranker = options[chosen].blend, options[chosen].ranker
    figures = "; ".join(f"{option.quality:.4f} for {name}" for name, option in options.items())
    behind = options[chosen].quality < options[_BLEND].quality
    notes = [
        f"It uses {chosen}, chosen on {len(judged.weights):,} held-out histories ({used}).",
        f"NDCG@{_DEPTH} there: {figures}." + " The blend's lead is within chance." * behind,
        reliance(
            exams[0].panel, ranker.blend if ranker else blend, judged.features[:, ::2], judged.filled[::2]
        ),
    ]
    return Lesson(
        blend, ranker, _rating_weights(exams, training.workers) if plan.rated else FIXED_WEIGHTS, notes
    )


def _options(exams: list[Exam], ranking: bool, training: Training) -> tuple[dict[str, Option], Pools]:
    """The ways to score, the best single part last, and the pools on which they were judged."""
    panel, workers, n_questions = exams[0].panel, training.workers, sum(len(exam.questions) for exam in exams)
    blend = _blend(exams, min(_BLEND_QUESTIONS / n_questions, 1), training)
    # The last questions of each exam judge, and the ranker never sees them.
    share = min(_CHECK_QUESTIONS / n_questions, 0.15 if ranking else 1)
    cuts = [(exam, int(len(exam.questions) * (1 - share))) for exam in exams]
    asked = (exam.ask(slice(cut, None), blend, _check, workers, "Judging the signals") for exam, cut in cuts)
    checks = list(chain.from_iterable(asked))
    judged = Pools.joined([pools for pools, _ in checks])
    blended = _qualities(judged, None)
    options = {_BLEND: Option(float(np.average(blended, weights=judged.weights)), blend)}
    if ranking and (ranker := _ranker(cuts, blend, training)):
        ranked, shares = _qualities(judged, ranker), judged.weights / judged.weights.sum(dtype=np.float64)
        error = np.std(ranked - blended) * np.linalg.norm(shares)
        options[_RANKER] = Option(float(ranked @ shares), blend, ranker, _DOUBT * float(error))
    parts = np.average(np.concatenate([parts for _, parts in checks]), axis=0, weights=judged.weights)
    signal = int(parts.argmax()) if parts.argmax() < len(panel.signals) else None
    name = "popularity" if signal is None else panel.signals[signal].name
    part = Option(float(parts.max()), only(panel, blend, signal))
    if all(option.quality < part.quality for option in options.values()):
        options |= _leaning(cuts, blend, part, name, workers)
    return options | {f"{name} alone": part}, judged


def _leaning(
    cuts: list[tuple[Exam, int]], blend: Blend, part: Option, name: str, workers: Workers
) -> dict[str, Option]:
    """A part often wins by chance, and alone it is blind to much. So the least of it that does as well."""
    size = np.abs(blend.signals[:, :, :2]).sum() / 2
    strong = Blend(part.blend.signals * size, part.blend.measures * size)
    for share in _LEANINGS:
        leaning = mixed(blend, strong, share)
        asked = (exam.ask(slice(cut, None), leaning, _pools, workers, "") for exam, cut in cuts)
        pools = Pools.joined(list(chain.from_iterable(asked)))
        if (quality := float(np.average(_qualities(pools, None), weights=pools.weights))) >= part.quality:
            return {f"a blend that leans on {name}": Option(quality, leaning)}
    return {}


def _choice(options: dict[str, Option]) -> str:
    best, part = max(options, key=lambda name: options[name].quality), list(options.values())[-1]
    ranker = options.get(_RANKER)
    if ranker and ranker.quality >= max(part.quality, options[best].quality - ranker.doubt):
        return _RANKER
    return best


def _ranker(cuts: list[tuple[Exam, int]], blend: Blend, training: Training) -> Ranker | None:
    workers = training.workers
    asked = (
        exam.ask(slice(cut), blend, _lesson_pools, workers, "Gathering candidates") for exam, cut in cuts
    )
    parts = [part for part in chain.from_iterable(asked) if len(part.right)]
    if not parts:
        return None
    pools = Pools.joined(parts)
    del parts
    return Ranker.learn(pools, blend, workers, training.seed)


def _rating_weights(exams: list[Exam], workers: Workers) -> list[float]:
    def compare(exam: Exam) -> Floats:
        some = exam.questions.take(np.arange(min(len(exam.questions), _RATING_QUESTIONS // len(exams))))
        baseline, moves = departures(exam.panel, some.queries, some.ratings, exam.context)
        return np.concatenate([moves, [some.ratings.data - baseline]])

    found = np.concatenate(workers.map(compare, exams), axis=1)
    return learn_weights(found[:-1], found[-1])


def _blend(exams: list[Exam], share: float, training: Training) -> Blend:
    def sample(exam: Exam, evidence: Evidence, place: int) -> tuple[Choices, Choices]:
        rng, questions = np.random.default_rng([training.seed % 2**32, place]), exam.questions
        cold = exam.open_items & exam.panel.standing.cold(exam.context.n_items)
        return (
            Choices.sample(evidence, questions.answers, exam.open_items, questions.hidden, exam.weight, rng),
            Choices.sample(evidence, questions.cold_answers, cold, questions.hidden, 1.0, rng),
        )

    start = fixed_blend(exams[0].panel)
    samples = [
        found
        for exam in exams
        for found in exam.ask(
            slice(int(np.ceil(len(exam.questions) * share))),
            start,
            sample,
            training.workers,
            "Weighing the signals",
        )
    ]
    choices, cold_choices = (Choices.joined(list(side)) for side in zip(*samples, strict=True))
    return learn_blend(exams[0].panel, choices, cold_choices, training.workers)


def _pools(exam: Exam, evidence: Evidence, _: int = 0) -> Pools:
    answers = exam.questions.answers
    items, filled = pool_of(evidence, exam.questions.hidden)
    features, weights = measure(evidence, items), np.full(len(items), exam.weight, np.float32)
    return Pools(features, filled, filled & _among(answers, items), answers.lengths.astype(np.int32), weights)


def _lesson_pools(exam: Exam, evidence: Evidence, _: int) -> Pools:
    """A pool with no answer in it has no order to teach."""
    pools = _pools(exam, evidence)
    useful = pools.right.sum(axis=1) > 0
    return pools.take(useful)


def _check(exam: Exam, evidence: Evidence, _: int) -> tuple[Pools, Doubles]:
    """The pools, and each question's NDCG by each signal alone and by popularity."""
    questions, standing = exam.questions, exam.panel.standing
    weights = np.tile(np.float32(np.equal(standing.measures, "popularity")), (len(questions), 1))
    qualities = []
    for scores in (*evidence.scores, standing.weighed(weights, evidence.reading)):
        top = top_of_dense(scores, _DEPTH, exam.context.available, questions.hidden)
        qualities.append(
            _ndcg(top.filled & _among(questions.answers, top.columns), questions.answers.lengths)
        )
    return _pools(exam, evidence), np.stack(qualities, axis=1)


def _among(answers: Rows, items: Array) -> Bools:
    """Whether each query's items are among its answers."""
    known = np.append(answers.owners().astype(np.int64) * answers.width + answers.indices, 2**62)
    asked = np.arange(len(items))[:, None] * answers.width + items
    found: Bools = known[np.searchsorted(known, asked)] == asked
    return found


def _qualities(pools: Pools, ranker: Ranker | None) -> Doubles:
    scores = pools.features[0] if ranker is None else ranker(pools.features, pools.filled)
    order = np.argsort(np.where(pools.filled, -scores, np.inf), axis=1, kind="stable")[:, :_DEPTH]
    return _ndcg(np.take_along_axis(pools.right, order, 1), pools.n_answers)


def _ndcg(right: Bools, n_answers: Array) -> Doubles:
    gains = 1 / np.log2(np.arange(_DEPTH) + 2)
    quality: Doubles = right @ gains[: right.shape[1]] / np.cumsum(gains)[np.minimum(n_answers, _DEPTH) - 1]
    return quality
