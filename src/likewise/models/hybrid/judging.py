"""Which way to score does best on held-out histories: the ranker, the blend or a single signal."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from likewise.kernels.jit import Array, Bools, Doubles, Floats
from likewise.kernels.rows import Rows
from likewise.kernels.select import top_of_dense
from likewise.models.hybrid.blending import mixed, only
from likewise.models.hybrid.evidence import Blend, Evidence
from likewise.models.hybrid.exams import Exam
from likewise.models.hybrid.features import measure, pool_of
from likewise.models.hybrid.ranker import Pools, Ranker
from likewise.workers.threads import Workers

DEPTH = 20  # of the NDCG that judges
_DOUBT = 2  # standard errors by which the blend must beat the ranker, which is nearly always the better
_LEANINGS = (0.25, 0.5, 0.7, 0.85, 0.95)  # shares of a part that beats the blend


class Option(NamedTuple):
    name: str
    quality: float
    blend: Blend
    ranker: Ranker | None = None


class Verdict(NamedTuple):
    chosen: Option
    options: list[Option]
    for_part: bool  # whether a single signal beat the others


@dataclass(frozen=True, eq=False)
class Jury:
    """The last questions of each exam, from its cut on. A ranker must not learn from them."""

    cuts: list[tuple[Exam, int]]
    blend: Blend
    pools: Pools
    part_qualities: Doubles  # of each signal alone, then of popularity
    workers: Workers

    @classmethod
    def of(cls, exams: list[Exam], share: float, blend: Blend, workers: Workers) -> "Jury":
        cuts = [(exam, int(len(exam.questions) * (1 - min(share, 1)))) for exam in exams]
        asked = (
            exam.ask(slice(cut, None), blend, _check, workers, "Judging the signals") for exam, cut in cuts
        )
        each_pools, qualities = zip(*chain.from_iterable(asked), strict=True)
        pools = Pools.joined(list(each_pools))
        return cls(cuts, blend, pools, np.average(np.concatenate(qualities), 0, pools.weights), workers)

    def verdict(self, ranker: Ranker | None) -> Verdict:
        blended = _qualities(self.pools, None)
        shares = self.pools.weights / self.pools.weights.sum(dtype=float)
        options = [best := Option("a learnt blend", float(blended @ shares), self.blend)]
        if ranker is not None:
            ranked = _qualities(self.pools, ranker)
            options.append(Option("a ranker over a learnt blend", float(ranked @ shares), self.blend, ranker))
            doubt = _DOUBT * float(np.std(ranked - blended) * np.linalg.norm(shares))
            if options[1].quality >= max(best.quality - doubt, self._part.quality):
                best = options[1]
        for_part = best.quality < self._part.quality
        return Verdict(self._part if for_part else best, [*options, self._part], for_part)

    def softened(self, verdict: Verdict) -> Verdict:
        """Alone, a part is blind to much. So the blend with the least of it that does as well, if any."""
        part, size = self._part, np.abs(self.blend.signals[:, :, :2]).sum() / 2
        strong = Blend(part.blend.signals * size, part.blend.measures * size)

        def try_each(exam: Exam, evidence: Evidence, _: int) -> Doubles:
            apart = exam.panel.weigh(evidence.reading, strong, evidence.scores).blended - evidence.blended
            return _alone(exam, (evidence.blended + np.float32(share) * apart for share in _LEANINGS))

        asked = (
            exam.ask(slice(cut, None), self.blend, try_each, self.workers, "") for exam, cut in self.cuts
        )
        qualities = np.average(np.concatenate(list(chain.from_iterable(asked))), 0, self.pools.weights)
        for share, quality in zip(_LEANINGS, qualities.tolist(), strict=True):
            if quality >= part.quality:
                name = f"a blend that leans on {part.name.removesuffix(' alone')}"
                leaning = Option(name, quality, mixed(self.blend, strong, share))
                return Verdict(leaning, [*verdict.options, leaning], for_part=True)
        return verdict

    @cached_property
    def _part(self) -> Option:
        panel, best = self.cuts[0][0].panel, int(self.part_qualities.argmax())
        signal = best if best < len(panel.signals) else None
        name = "popularity" if signal is None else panel.signals[signal].name
        return Option(f"{name} alone", float(self.part_qualities[best]), only(panel, self.blend, signal))


def pools_of(exam: Exam, evidence: Evidence) -> Pools:
    answers = exam.questions.answers
    items, filled = pool_of(evidence, exam.questions.hidden)
    features, weights = measure(evidence, items), np.full(len(items), exam.weight, np.float32)
    return Pools(features, filled, filled & _among(answers, items), answers.lengths.astype(np.int32), weights)


def _check(exam: Exam, evidence: Evidence, _: int) -> tuple[Pools, Doubles]:
    """The pools, and each question's NDCG by each signal alone and by popularity."""
    standing = exam.panel.standing
    weights = np.tile(np.float32(np.equal(standing.measures, "popularity")), (len(exam.questions), 1))
    return pools_of(exam, evidence), _alone(
        exam, [*evidence.scores, standing.weighed(weights, evidence.reading)]
    )


def _alone(exam: Exam, each_scores: Iterable[Floats]) -> Doubles:
    """Questions by ways to score: the NDCG."""
    answers, qualities = exam.questions.answers, []
    for scores in each_scores:
        top = top_of_dense(scores, DEPTH, exam.context.available, exam.questions.hidden)
        qualities.append(_ndcg(top.filled & _among(answers, top.columns), answers.lengths))
    return np.stack(qualities, axis=1)


def _among(answers: Rows, items: Array) -> Bools:
    """Whether each query's items are among its answers."""
    known = np.append(answers.owners().astype(np.int64) * answers.width + answers.indices, 2**62)
    asked = np.arange(len(items))[:, None] * answers.width + items
    found: Bools = known[np.searchsorted(known, asked)] == asked
    return found


def _qualities(pools: Pools, ranker: Ranker | None) -> Doubles:
    scores = pools.features[0] if ranker is None else ranker(pools.features, pools.filled)
    order = np.argsort(np.where(pools.filled, -scores, np.inf), axis=1, kind="stable")[:, :DEPTH]
    return _ndcg(np.take_along_axis(pools.right, order, 1), pools.n_answers)


def _ndcg(right: Bools, n_answers: Array) -> Doubles:
    gains = 1 / np.log2(np.arange(DEPTH) + 2)
    quality: Doubles = right @ gains[: right.shape[1]] / np.cumsum(gains)[np.minimum(n_answers, DEPTH) - 1]
    return quality
