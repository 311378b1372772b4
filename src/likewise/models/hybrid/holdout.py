"""Questions with known answers, cut from the training data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.jit import Array, Bools, Doubles
from likewise.kernels.rows import Rows
from likewise.models.baseline import ratings_of
from likewise.models.context import Queries

Kind = Literal["random", "latest", "date"]

_SHARE, _MOST_LATEST = 0.17, 40  # of each asked user's pairs
_DATE_SHARE = 0.1  # of all pairs
_COLD_ITEMS, _COLD_SHARES = 20, (0.04, 0.15)  # items that lose all their events, within these shares of all
_NEW_SHARE = 0.3
_SHORTENED = 0.1  # where histories are long, this share is also asked with only a like or three
_THINNED, _AGAINST_POPULAR = 1 / 3, 0.6


@dataclass(frozen=True, eq=False)
class Questions:
    queries: Queries
    answers: Rows  # the held-out likes
    cold_answers: Rows  # likes of items with no events left, of which `answers` holds only its usual share
    ratings: Rows  # the held-out ratings
    hidden: Rows  # neither right nor wrong: what the user is known to have met

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, rows: Array) -> "Questions":
        parts = (part.take(rows) for part in (self.answers, self.cold_answers, self.ratings, self.hidden))
        return Questions(self.queries.take(rows), *parts)


@dataclass(frozen=True, eq=False)
class Holdout:
    kind: Kind
    rest: Interactions
    questions: Questions  # in random order
    candidates: Bools | None  # the items that could be an answer; None for all


def hold_out(
    interactions: Interactions, kind: Kind, turn: int, most: int, with_cold: bool, rng: np.random.Generator
) -> Holdout:
    """At most `most` questions. Each later `turn` of a kind that goes by time steps further back."""
    seen = interactions.seen
    owners, liked, counts = seen.owners(), interactions.votes.data > 0, seen.column_counts()
    cold, cut = np.zeros(len(owners), np.bool_), np.inf
    if kind == "date":
        gone, asked, cut = _by_date(interactions, turn)
    else:
        gone, asked = _by_user(interactions, kind, turn, most, rng)
        if with_cold:
            share = np.clip(_COLD_ITEMS / max(int(np.count_nonzero(counts)), 1), *_COLD_SHARES)
            cold = (rng.random(seen.width) < share)[seen.indices]
    rest = _before(interactions.keep(~gone & ~cold), cut)
    answers = seen.keep(asked & liked)
    users = rng.permutation(np.flatnonzero((answers.lengths > 0) & (rest.seen.lengths > 0)))[:most].astype(
        np.int32
    )
    is_cold = (rest.seen.column_counts() == 0)[seen.indices]
    cold_answers, hidden = (
        seen.keep(pairs).take(users) for pairs in (is_cold & liked & (asked | cold), ~asked)
    )
    ratings = ratings_of(interactions.keep(asked).take(users))
    questions = Questions(
        Queries(rest.take(users), users), answers.take(users), cold_answers, ratings, hidden
    )
    candidates = None if kind == "date" else _candidates(counts > 0, rng)
    return Holdout(kind, rest, _some_shortened(questions, counts, rng), candidates)


def _candidates(met: Bools, rng: np.random.Generator) -> Bools:
    """Unless time has passed, an item that nobody has met cannot be an answer, however good it is.

    So a plausible number of such items are taken to be new, and left out. Any more are taken to be unwanted.
    """
    unmet = rng.permutation(np.flatnonzero(~met))
    candidates = np.ones(len(met), np.bool_)
    candidates[unmet[: int(_NEW_SHARE * met.sum())]] = False
    return candidates


def _first_times(interactions: Interactions) -> Doubles:
    times = interactions.filled("first_time")
    return np.where(np.isnan(times), -np.inf, times)


def _by_date(interactions: Interactions, turn: int) -> tuple[Bools, Bools, float]:
    """The pairs to take out, those of them that are asked about, and the date."""
    times = _first_times(interactions)
    shares = [1 - _DATE_SHARE * (turn + 1), 1 - _DATE_SHARE * turn]
    cut, end = np.quantile(times, shares, method="lower").tolist()
    return times > cut, (times > cut) & (times <= end), cut


def _by_user(
    interactions: Interactions, kind: Kind, turn: int, most: int, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """The pairs to take out, and those of them that are asked about."""
    seen = interactions.seen
    lengths = seen.lengths
    shares = np.floor(_SHARE * lengths + rng.random(len(lengths))).astype(np.int64)
    skipped = np.zeros_like(shares)
    if kind == "latest":
        shares = np.minimum(shares, _MOST_LATEST)
        skipped = turn * shares
    users = np.flatnonzero((shares > 0) & (shares + skipped < lengths))
    users = np.sort(rng.permutation(users)[: most + most // 4])
    indptr, pairs = seen.locate(users)
    owners = np.repeat(np.arange(len(users)), lengths[users])
    times = [-_first_times(interactions)[pairs]] if kind == "latest" else []
    order = np.lexsort((rng.random(len(owners)), *times, owners))
    pairs, places = np.asarray(pairs)[order], np.arange(len(order)) - indptr[owners]
    gone, asked = np.zeros((2, len(seen.indices)), np.bool_)
    gone[pairs] = places < (shares + skipped)[users][owners]
    asked[pairs] = gone[pairs] & (places >= skipped[users][owners])
    return gone, asked


def _before(interactions: Interactions, cut: float) -> Interactions:
    """A pair that was met again after the cut must not show it."""
    last = interactions.last_time
    if last is None or cut == np.inf:
        return interactions
    return replace(interactions, last_time=np.where(last > cut, interactions.filled("first_time"), last))


def _some_shortened(questions: Questions, counts: Array, rng: np.random.Generator) -> Questions:
    """Visitors come with a like or two, which data of long histories would never teach.

    Their answers are thinned by popularity. Else one like would only be a cue for what everyone chooses.
    """
    histories = questions.queries.histories
    seen = histories.seen
    if np.count_nonzero(seen.lengths <= 3) >= _SHORTENED * len(histories):
        return questions
    # With times, the latest likes: like a visitor's, they show what is on their mind.
    times = np.nan_to_num(histories.filled("last_time"), nan=-np.inf)
    order = np.lexsort((rng.random(len(times)), -times, histories.votes.data <= 0, seen.owners()))
    lengths = np.where(
        rng.random(len(histories)) < _SHORTENED, rng.integers(1, 4, len(histories)), seen.lengths
    )
    kept = seen.among_first(order, lengths)
    answers = _thinned(questions.answers, lengths < seen.lengths, counts, rng)
    return replace(questions, queries=Queries(histories.keep(kept), questions.queries.users), answers=answers)


def _thinned(answers: Rows, which: Bools, counts: Array, rng: np.random.Generator) -> Rows:
    """Some rows keep only a share of their answers, drawn with the odds against popular items."""
    waits = rng.exponential(size=len(answers.indices)) * counts[answers.indices] ** _AGAINST_POPULAR
    most = np.where(which, np.ceil(answers.lengths * _THINNED), answers.lengths)
    return answers.keep(answers.among_first(np.lexsort((waits, answers.owners())), most))
