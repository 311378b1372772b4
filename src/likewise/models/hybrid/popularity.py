"""What is known of each item whoever asks: how popular it is, how well liked, and when."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from likewise.data.interactions import Interactions
from likewise.kernels.factors import weighted_sums
from likewise.kernels.jit import Array, Bools, Doubles, Floats, Ints
from likewise.kernels.rows import Rows
from likewise.models.hybrid.reading import Reading
from likewise.storage.parts import stored

_HALF_LIVES = (5, 20, 80, 320)  # so many to the time that the data spans
_MOST_ERAS, _ERA_CELLS = 48, 8_000_000


@stored
@dataclass(frozen=True, eq=False)
class Standing:
    """A row a measure and a column an item, with one more column for the items added since the fit.

    Measures are centred on the items with events, and are 0 for the others: the cold ones. After the named
    rows come the eras: popularity at each time, of which a query reads the one in which its history ends.
    """

    names: list[str]
    table: Floats
    era_starts: Doubles
    first_met: Floats  # as a share of the span before `now`
    trust: Floats  # from 0 to 1: how far an item's events can be taken to say what it is
    now: float
    span: float

    def check(self) -> None:
        if (
            len(self.table) != len(self.names) + len(self.era_starts)
            or len(self.first_met) != self.table.shape[1]
        ):
            raise ValueError("the items' standing does not fit its names")

    @classmethod
    def fit(cls, interactions: Interactions, pairs: Rows, timed: bool) -> "Standing":
        """`pairs` weighs each entry of the histories."""
        counts = interactions.seen.column_counts()
        warm = counts > 0
        measures = {"popularity": np.log1p(pairs.column_sums()), "rarity": 1 / np.maximum(counts, 1)}
        # Some items draw regulars and others passers-by, and a user is one or the other.
        activity = np.log(np.maximum(interactions.seen.lengths, 1))
        typical = activity @ interactions.seen.lengths / max(counts.sum(), 1)
        measures["audience"] = interactions.seen.scaled(activity - typical).column_sums() / (counts + 1)
        if interactions.scale.rated:
            likes = interactions.seen.with_values(interactions.votes.data > 0).column_sums()
            usual = (likes.sum() + 1) / (counts.sum() + 2)
            measures["liked"] = np.log((likes + 5 * usual) / (counts + 5))
        starts, first_met, now, span = np.empty(0), np.zeros(len(counts)), 0.0, 1.0
        eras: list[Array] = []
        if timed:
            times = interactions.filled("last_time")
            sample = times[:: 1 + len(times) // 200_000]
            # Quantiles, so that a stray date in 1970 or 2099 moves nothing.
            first, middle, now = np.nanquantile(sample, [0.01, 0.5, 0.999]).tolist()
            span = max(now - first, 1.0)

            def ages(times: Doubles) -> Floats:
                return _ago(np.nan_to_num(times, nan=middle), now, span)

            last_ages = ages(times)
            for count in _HALF_LIVES:
                faded = pairs.data * np.exp2(-np.minimum(last_ages * count, 60))
                measures[f"trend {count}"] = _log_share(pairs.with_values(faded).column_sums(), warm)
            np.maximum.at(
                first_met, pairs.indices, ages(interactions.filled("first_time")).astype(np.float64)
            )
            measures["age"] = np.log(first_met + 0.003)
            n_eras = int(np.clip(min(_ERA_CELLS // len(counts), len(times) // 500), 1, _MOST_ERAS))
            starts = np.nanquantile(sample, np.arange(n_eras) / n_eras)
            eras = _eras(pairs, _era_of(np.nan_to_num(times, nan=middle), starts), n_eras, warm)
        rows = [
            np.where(warm, row - row[warm].sum() / max(warm.sum(), 1), 0)
            for row in [*measures.values(), *eras]
        ]
        table = np.pad(np.array([~warm, *rows], np.float32), ((0, 0), (0, 1)))
        table[0, -1] = 1
        return cls(
            ["cold", *measures],
            table,
            starts,
            np.append(first_met, 0).astype(np.float32),
            (counts / (counts + 3)).astype(np.float32),
            now,
            span,
        )

    @cached_property
    def measures(self) -> list[str]:
        """What a query reads."""
        return [*self.names, "era"] if len(self.era_starts) else self.names

    def cold(self, n_items: int) -> Bools:
        return self._cold if n_items == len(self._cold) else _stretched(self.table[:1] > 0, n_items).ravel()

    @cached_property
    def _cold(self) -> Bools:
        return self.table[0, :-1] > 0

    def _rows(self, reading: Reading) -> Array:
        rows = self._named_rows.repeat(len(reading), axis=0)
        if len(self.era_starts):
            rows[:, -1] += _era_of(reading.extreme_time(np.maximum), self.era_starts)
        return rows

    @cached_property
    def _named_rows(self) -> Array:
        return np.arange(len(self.measures))[None]

    def weighed(self, weights: Floats, reading: Reading) -> Floats:
        """Every item's sum of measures, with a row of weights for each query."""
        rows = self._rows(reading)
        chosen = Rows.of(
            np.arange(len(rows) + 1) * rows.shape[1], rows.ravel(), weights.ravel(), len(self.table)
        )
        return _stretched(weighted_sums(chosen, self.table), reading.context.n_items)

    def at(self, items: Ints, reading: Reading) -> Floats:
        """Measures by queries by the given items, of which each query has a row."""
        width = self.table.shape[1]
        found: Floats = self.table.take(
            self._rows(reading).T[:, :, None] * width + np.minimum(items, width - 1)
        )
        return found

    def ago(self, times: Doubles) -> Floats:
        return _ago(times, self.now, self.span)


def _ago(times: Doubles, now: float, span: float) -> Floats:
    return np.asarray(np.clip((now - times) / span, 0, 2), np.float32)


def _stretched(rows: Array, n_items: int) -> Array:
    """The last column stands for every item added since the fit."""
    missing = n_items - rows.shape[1]
    if missing > 0:
        return np.pad(rows, ((0, 0), (0, missing)), mode="edge")
    return np.ascontiguousarray(rows[:, :n_items])


def _log_share(sums: Doubles, warm: Bools) -> Doubles:
    """Against the average item's, so that busy and quiet times read alike."""
    shares: Doubles = np.log(sums * warm.sum() / max(sums.sum(), 1e-30) + 0.2)
    return shares


def _era_of(times: Doubles, starts: Doubles) -> Array:
    return np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)


def _eras(pairs: Rows, eras: Array, n_eras: int, warm: Bools) -> list[Array]:
    counts = np.bincount(eras * pairs.width + pairs.indices, pairs.data, n_eras * pairs.width)
    apart = np.arange(n_eras)[None, :] - np.arange(n_eras)[:, None]
    smoothing = np.exp(-np.abs(apart) / np.where(apart < 0, 1.5, 2.5))  # what comes next matters more
    return [_log_share(sums, warm) for sums in smoothing @ counts.reshape(n_eras, -1)]
