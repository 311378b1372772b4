"""Learning the blend and the ranker on hold-outs."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from likewise.kernels.jit import Floats
from likewise.models.context import Training
from likewise.models.hybrid.blending import Choices, fixed_blend, learn_blend
from likewise.models.hybrid.evidence import Blend, Evidence
from likewise.models.hybrid.exams import Exam, exam_of, holdouts_of
from likewise.models.hybrid.features import POOL
from likewise.models.hybrid.fitting import Start
from likewise.models.hybrid.holdout import Kind
from likewise.models.hybrid.judging import DEPTH, Jury, Verdict, pools_of
from likewise.models.hybrid.plan import Plan
from likewise.models.hybrid.predicting import FIXED_WEIGHTS, departures, learn_weights
from likewise.models.hybrid.ranker import Pools, Ranker
from likewise.models.hybrid.summary import reliance
from likewise.workers.threads import Workers

_LEAST_FOR_BLEND, _LEAST_FOR_RANKER = 100, 400  # held-out histories
_LIKES_FOR_BLEND, _LIKES_FOR_RANKER = 4000, 1000  # the first are wanted, the second needed
_BLEND_QUESTIONS, _RATING_QUESTIONS = 1500, 1500
_JURY, _LARGE_JURY, _JURY_BESIDE_RANKER = 1500, 8000, 0.15
_JURY_SCORES = 10**9  # that a large jury may take to work out


class Lesson(NamedTuple):
    blend: Blend
    ranker: Ranker | None
    rating_weights: list[float]
    notes: list[str]


def learn(training: Training, plan: Plan, kinds: list[Kind], start: Start) -> Lesson | None:
    """None where there is too little to learn from. `start` is left holding vectors for the final fit."""
    holdouts = holdouts_of(training, plan, kinds)
    if sum(len(holdout.questions) for holdout in holdouts) < _LEAST_FOR_BLEND:
        return None
    used = " and ".join(dict.fromkeys(holdout.kind for holdout in holdouts))
    exams = [exam_of(holdout, kinds, training, plan, start) for holdout in holdouts]
    del holdouts
    (chosen, options, _), pools = _verdict(exams, training)
    figures = "; ".join(f"{option.quality:.4f} for {option.name}" for option in options)
    behind = chosen.quality < options[0].quality
    weighing = chosen.ranker.blend if chosen.ranker else chosen.blend
    notes = [
        f"It uses {chosen.name}, chosen on {len(pools.weights):,} held-out histories ({used}).",
        f"NDCG@{DEPTH} there: {figures}." + " The blend's lead is within chance." * behind,
        reliance(exams[0].panel, weighing, pools.features[:, ::2], pools.filled[::2]),
    ]
    rating_weights = _rating_weights(exams, training.workers) if plan.rated else FIXED_WEIGHTS
    return Lesson(chosen.blend, chosen.ranker, rating_weights, notes)


def _verdict(exams: list[Exam], training: Training) -> tuple[Verdict, Pools]:
    """Also the pools on which it was reached."""
    n_questions = sum(len(exam.questions) for exam in exams)
    n_likes = sum(len(exam.questions.answers.indices) for exam in exams)
    blend = _blend(exams, min(max(_BLEND_QUESTIONS / n_questions, _LIKES_FOR_BLEND / n_likes), 1), training)
    ranking = (
        n_questions >= _LEAST_FOR_RANKER and n_likes >= _LIKES_FOR_RANKER and training.context.n_items > POOL
    )
    share = min(_JURY / n_questions, _JURY_BESIDE_RANKER if ranking else 1)
    jury = Jury.of(exams, share, blend, training.workers)
    verdict = jury.verdict(_ranker(jury.cuts, blend, training) if ranking else None)
    if verdict.for_part and share < 1:  # on few histories, the best of many parts often wins by chance
        size = np.clip(
            _JURY_SCORES // (training.context.n_items * len(exams[0].panel.signals)), _JURY, _LARGE_JURY
        )
        jury = Jury.of(exams, size / n_questions, blend, training.workers)
        verdict = jury.verdict(None)
    return jury.softened(verdict) if verdict.for_part else verdict, jury.pools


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


def _lesson_pools(exam: Exam, evidence: Evidence, _: int) -> Pools:
    """A pool with no answer in it has no order to teach."""
    pools = pools_of(exam, evidence)
    useful = pools.right.sum(axis=1) > 0
    return pools.take(useful)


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
