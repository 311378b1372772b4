"""Learning the blend and the ranker on hold-outs, and checking them against the best single signal."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from likewise.kernels.jit import Array, Bools, Doubles, Floats
from likewise.kernels.rows import Rows
from likewise.kernels.select import top_of_dense
from likewise.models.context import Context, Training
from likewise.models.hybrid.blending import Choices, fixed_blend, learn_blend, only
from likewise.models.hybrid.evidence import Blend, Evidence, Panel
from likewise.models.hybrid.features import POOL, measure, pool_of
from likewise.models.hybrid.fitting import Plan, Start, fit_panel
from likewise.models.hybrid.holdout import Holdout, Kind, Questions, hold_out
from likewise.models.hybrid.predicting import FIXED_WEIGHTS, departures, learn_weights
from likewise.models.hybrid.ranker import Pools, Ranker
from likewise.models.hybrid.reading import Reading
from likewise.models.hybrid.summary import reliance
from likewise.workers.threads import Workers, spans

Result = TypeVar("Result")

_LEAST_FOR_BLEND, _LEAST_FOR_RANKER, _LEAST_FOR_TREES = 100, 1000, 1500  # held-out likes
_BLEND_QUESTIONS, _CHECK_QUESTIONS, _RATING_QUESTIONS = 1500, 1500, 1500
_DEPTH = 20  # of the NDCG by which the choice is checked
_LATEST_WEIGHT = 0.3


class Lesson(NamedTuple):
    blend: Blend
    ranker: Ranker | None
    rating_weights: list[float]
    notes: list[str]


class Option(NamedTuple):
    quality: float
    blend: Blend
    ranker: Ranker | None = None


class Exam(NamedTuple):
    """A hold-out, and the signals as fitted without it."""

    questions: Questions
    panel: Panel
    context: Context
    weight: float

    def ask(
        self,
        rows: slice,
        blend: Blend,
        work: Callable[["Exam", Evidence, int], Result],
        workers: Workers,
        task: str,
    ) -> list[Result]:
        """`work` gets each block of these questions, the evidence on it, and the block's place."""
        chosen = np.arange(len(self.questions))[rows]

        def block(span: slice) -> Result:
            part = self._replace(questions=self.questions.take(chosen[span]))
            return work(
                part, self.panel.hear(Reading(part.questions.queries, self.context), blend), span.start
            )

        return workers.map(block, spans(len(chosen), self.panel.block_size(self.context)), task)

    @property
    def open_items(self) -> Bools:
        available = self.context.available
        return np.ones(self.context.n_items, np.bool_) if available is None else available


def learn(training: Training, plan: Plan, kinds: list[Kind], start: Start) -> Lesson | None:
    """None where there is too little to learn from. `start` is left holding vectors for the final fit."""
    holdouts = _holdouts(training, plan, kinds)
    n_answers = sum(len(holdout.questions.answers.indices) for holdout in holdouts)
    if n_answers < _LEAST_FOR_BLEND:
        return None
    exams = [_exam(holdout, kinds, training, plan, start) for holdout in holdouts if len(holdout.questions)]
    del holdouts
    panel, workers, n_questions = exams[0].panel, training.workers, sum(len(exam.questions) for exam in exams)
    blend = _blend(exams, min(_BLEND_QUESTIONS / n_questions, 1), training)
    ranking = n_answers >= _LEAST_FOR_RANKER and training.context.n_items > POOL
    # The last questions of each exam judge, and the ranker never sees them.
    share = min(_CHECK_QUESTIONS / n_questions, 0.2 if ranking else 1)
    cuts = [(exam, int(len(exam.questions) * (1 - share))) for exam in exams]
    checks = [
        found
        for exam, cut in cuts
        for found in exam.ask(slice(cut, None), blend, _check, workers, "Judging the signals")
    ]
    judged = Pools.joined([pools for pools, _ in checks])
    parts = np.average(np.concatenate([parts for _, parts in checks]), axis=0, weights=judged.weights)
    options = {"a learnt blend": Option(_quality(judged, None), blend)}
    if ranking:
        asked = (
            exam.ask(slice(cut), blend, _lesson_pools, workers, "Gathering candidates") for exam, cut in cuts
        )
        pools = Pools.joined([part for parts in asked for part in parts])
        if found := int(pools.right.sum()):
            ranker = Ranker.learn(pools, blend, found >= _LEAST_FOR_TREES, workers.threads, training.seed)
            options["a ranker over a learnt blend"] = Option(_quality(judged, ranker), blend, ranker)
    best = int(parts.argmax())
    signal = best if best < len(panel.signals) else None
    name = "popularity" if signal is None else panel.signals[signal].name
    options[f"{name} alone"] = Option(float(parts[best]), only(panel, blend, signal))
    chosen = max(options, key=lambda name: options[name].quality)
    _, blend, chosen_ranker = options[chosen]
    figures = "; ".join(f"{option.quality:.4f} for {name}" for name, option in options.items())
    notes = [
        f"It uses {chosen}, chosen on {len(judged.weights):,} held-out histories ({' and '.join(kinds)}).",
        f"NDCG@{_DEPTH} there: {figures}.",
        reliance(
            panel,
            chosen_ranker.blend if chosen_ranker else blend,
            judged.features[:, ::2],
            judged.filled[::2],
        ),
    ]
    return Lesson(
        blend, chosen_ranker, _rating_weights(exams, workers) if plan.rated else FIXED_WEIGHTS, notes
    )


def _rating_weights(exams: list[Exam], workers: Workers) -> list[float]:
    def compare(exam: Exam) -> Floats:
        some = exam.questions.take(np.arange(min(len(exam.questions), _RATING_QUESTIONS // len(exams))))
        baseline, moves = departures(exam.panel, some.queries, some.ratings, exam.context)
        return np.concatenate([moves, [some.ratings.data - baseline]])

    found = np.concatenate(workers.map(compare, exams), axis=1)
    return learn_weights(found[:-1], found[-1])


def _holdouts(training: Training, plan: Plan, kinds: list[Kind]) -> list[Holdout]:
    """Where one hold-out of each kind asks too few questions, and another fit is cheap, there are more."""
    rng, pairs = np.random.default_rng(training.seed), len(training.interactions.seen.indices)
    wanted = int(np.clip(pairs // 25, 4000, 16_000))
    holdouts: list[Holdout] = []
    for turn in range(3 if 5000 < pairs < 1_000_000 else 1):
        for kind in kinds:
            asked = sum(len(holdout.questions) for holdout in holdouts if holdout.kind == kind)
            if asked < 0.4 * wanted / len(kinds):
                most = wanted // len(kinds) - asked
                holdout = hold_out(training.interactions, kind, turn, most, plan.content or plan.placed, rng)
                if len(holdout.questions) >= 0.15 * max((len(h.questions) for h in holdouts), default=0):
                    holdouts.append(holdout)
    return holdouts


def _exam(holdout: Holdout, kinds: list[Kind], training: Training, plan: Plan, start: Start) -> Exam:
    inner, fresh = training.narrowed(holdout.rest), Start()  # vectors from another fit would know the answers
    panel = fit_panel(inner, plan, fresh)
    if start.basis is None:
        vars(start).update(vars(fresh))
    # Items that are not on offer teach what people choose as well as any.
    context = replace(inner.context, available=holdout.candidates)
    weight = _LATEST_WEIGHT if holdout.kind == "latest" and "date" in kinds else 1.0
    return Exam(holdout.questions, panel, context, weight)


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
    return learn_blend(exams[0].panel, choices, cold_choices)


def _pools(exam: Exam, evidence: Evidence) -> Pools:
    answers = exam.questions.answers
    items, blends = pool_of(evidence, exam.questions.hidden)
    filled, weights = np.isfinite(blends), np.full(len(items), exam.weight, np.float32)
    features = measure(evidence, items)
    return Pools(features, filled, filled & _among(answers, items), answers.lengths.astype(np.int32), weights)


def _lesson_pools(exam: Exam, evidence: Evidence, _: int) -> Pools:
    """A pool with no answer in it has no order to teach."""
    features, *others = pools = _pools(exam, evidence)
    useful = pools.right.any(axis=1)
    return Pools(features[:, useful], *(array[useful] for array in others))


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


def _quality(pools: Pools, ranker: Ranker | None) -> float:
    scores = pools.features[0] if ranker is None else ranker(pools.features, pools.filled)
    order = np.argsort(np.where(pools.filled, -scores, np.inf), axis=1, kind="stable")[:, :_DEPTH]
    return float(
        np.average(_ndcg(np.take_along_axis(pools.right, order, 1), pools.n_answers), weights=pools.weights)
    )


def _ndcg(right: Bools, n_answers: Array) -> Doubles:
    gains = 1 / np.log2(np.arange(_DEPTH) + 2)
    quality: Doubles = right @ gains[: right.shape[1]] / np.cumsum(gains)[np.minimum(n_answers, _DEPTH) - 1]
    return quality
