"""Hold-outs, each with the signals as fitted without it, ready to be asked."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from likewise.kernels.jit import Bools
from likewise.models.context import Context, Training
from likewise.models.hybrid.evidence import Blend, Evidence, Panel
from likewise.models.hybrid.fitting import Start, fit_panel
from likewise.models.hybrid.holdout import Holdout, Kind, Questions, hold_out
from likewise.models.hybrid.plan import Plan
from likewise.models.hybrid.reading import Reading
from likewise.workers.threads import Workers, spans

Result = TypeVar("Result")

_LEAST, _MOST = 4000, 24_000  # questions wanted
_THIN = 100_000  # pairs
_CHEAP = 400_000  # pairs in all the hold-outs so far, up to which a kind may get more turns
_LATEST_WEIGHT = 0.3  # beside a hold-out by date, which is what serving is like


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


def holdouts_of(training: Training, plan: Plan, kinds: list[Kind]) -> list[Holdout]:
    """One of each kind, and more where that asks few questions and another fit is cheap."""
    rng, pairs = np.random.default_rng(training.seed), len(training.interactions.seen.indices)
    wanted = _wanted(pairs, max(training.context.n_items, 1), len(plan.signals)) // len(kinds)
    holdouts: list[Holdout] = []
    for turn in range(6 if 500 < pairs < 1_000_000 else 1):
        for kind in kinds:
            asked = sum(len(holdout.questions) for holdout in holdouts if holdout.kind == kind)
            turns = 3 if kind == kinds[0] else 2
            if len(holdouts) * pairs < _CHEAP:  # turns by time step back ever further from the present
                turns = 6 if kind == "random" and asked > 500 * turn else 3
            if asked < 0.4 * wanted and turn < turns:
                with_cold = plan.content or plan.placed
                holdout = hold_out(training.interactions, kind, turn, wanted - asked, with_cold, rng)
                if len(holdout.questions) > 0.15 * max((len(each.questions) for each in holdouts), default=0):
                    holdouts.append(holdout)
    return holdouts


def _wanted(pairs: int, n_items: int, n_signals: int) -> int:
    """How many questions. Each reads every item. Thin data needs the most, and has time for them."""
    scores = n_items * n_signals
    least = np.clip(15 * 10**8 // scores, _LEAST // 2, _LEAST)
    usual = np.clip(min(pairs // 14 - 3000, 3 * 10**9 // n_items), least, _MOST)
    return int(min(usual + 16_000 * max(_THIN - pairs, 0) // scores, _MOST))


def exam_of(holdout: Holdout, kinds: list[Kind], training: Training, plan: Plan, start: Start) -> Exam:
    inner, fresh = training.narrowed(holdout.rest), Start()  # vectors from another fit would know the answers
    panel = fit_panel(inner, plan, fresh)
    if not start:
        start.update(fresh)
    # Items that are not on offer teach what people choose as well as any.
    context = replace(inner.context, available=holdout.candidates)
    weight = _LATEST_WEIGHT if holdout.kind == "latest" and "date" in kinds else 1.0
    return Exam(holdout.questions, panel, context, weight)
