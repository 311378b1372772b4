"""Ways to hide part of the data from a model. All the events of a (user, item) pair go to the same side."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from likewise.data.dataset import Dataset
from likewise.data.ids import Ids
from likewise.data.interactions import Interactions
from likewise.data.live_events import read_events_like
from likewise.data.scale import UNRATED
from likewise.errors import DataError, SettingsError, did_you_mean
from likewise.kernels.jit import Bools
from likewise.kernels.rows import Rows

_PAIR = ["user", "item"]
NEWCOMER_LIKES = 3


@dataclass(frozen=True)
class Split:
    """What a model may learn from, and what it is then asked for."""

    name: str
    description: str
    train: Dataset
    test: Interactions
    users: Ids  # the training data's, followed by any that only a test file has
    items: Ids
    told: Rows | None = None  # the likes that each new user arrives with

    @property
    def candidates(self) -> Bools:
        """The items that lists may hold."""
        if self.name == "new-items":
            return np.asarray(self.train.interactions.seen.column_sums() == 0)
        return np.ones(len(self.train.items), np.bool_)


def split_data(dataset: Dataset, name: str | None, share: float, seed: int, repeat: bool = False) -> Split:
    """Hold out about `share` of the data. `repeat` lets the future hold items that a user has met before."""
    name = name or ("date" if _mostly_timed(dataset) else "random")
    if name not in _SPLITS:
        raise SettingsError(
            f"There is no split {name!r}.{did_you_mean(name, _SPLITS)} Use {', '.join(_SPLITS)}."
        )
    if not isinstance(share, float) or not 0 < share < 1:
        raise SettingsError(f"holdout= is a share between 0 and 1, not {share!r}.")
    if repeat and name != "date":
        raise SettingsError(
            'Repeats can be told apart only by time: repeat=True needs split="date" or test=.'
        )
    if dataset.events.is_empty():
        raise DataError("There are no events, so there is nothing to hold out and measure against.")
    if repeat:
        return _by_date(dataset, share, np.random.default_rng(seed), repeat=True)
    return _SPLITS[name](dataset, share, np.random.default_rng(seed))


def given_split(dataset: Dataset, source: Any, name: str | None, repeat: bool = False) -> Split:
    """All of the data to learn from, and another source to measure against."""
    if name not in (None, "new-items"):
        raise SettingsError(
            f'test= is itself the split, so it goes only with split="new-items", not {name!r}.'
        )
    events = read_events_like(source, dataset)
    users, items = _with_all(dataset.users, events["user"]), _with_all(dataset.items, events["item"])
    events = events.with_columns(user=users.find_many(events["user"]), item=items.find_many(events["item"]))
    description = "The given test rows were held out"
    if not repeat:
        fresh = events.join(dataset.events.select(_PAIR), on=_PAIR, how="anti", maintain_order="left")
        if known := events.height - fresh.height:
            description += f", less {known:,} whose user and item are also in the training data"
        events = fresh
    description += ", and only items with no training rows were ranked." if name else "."
    # A test file with no ratings lists what people went on to like.
    has_ratings = "rating" in events.columns and events["rating"].count()
    test = Interactions.from_events(events, len(users), len(items), dataset.scale if has_ratings else UNRATED)
    return Split(name or "given", description, dataset, test, users, items)


def _with_all(ids: Ids, labels: pl.Series) -> Ids:
    distinct = labels.unique().sort()
    return ids.extended(distinct.filter(ids.find_many(distinct) < 0))


def _by_date(dataset: Dataset, share: float, _: np.random.Generator, repeat: bool = False) -> Split:
    if not _mostly_timed(dataset):
        raise SettingsError(
            'A split by date needs times. Name their column with time=, or use split="random".'
        )
    times = _pairs(dataset.interactions)["time"].drop_nulls().to_numpy()
    cutoff = max(
        np.quantile(times, 1 - share, method="higher"), times[times > times.min()].min(initial=times.max())
    )
    is_later = (pl.col("time") >= cutoff).fill_null(False)
    train, later = dataset.events.filter(~is_later), dataset.events.filter(is_later)
    if not repeat:  # a return to a known item is in the future, so it is dropped from both sides
        later = later.join(train.select(_PAIR), on=_PAIR, how="anti", maintain_order="left")
    test = later.join(train.select("user"), on="user", how="semi", maintain_order="left")
    day = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(cutoff))
    description = f"Everything from {day:%Y-%m-%d %H:%M} UTC on was held out."
    if newcomers := later["user"].n_unique() - test["user"].n_unique():
        description += f" Users with nothing before then ({newcomers:,}) are not scored."
    return _split("date", description, dataset, train, test)


def _latest(dataset: Dataset, share: float, rng: np.random.Generator) -> Split:
    timed = dataset.interactions.timed
    by_row = dataset.events.lazy().select(_PAIR).unique(keep="first", maintain_order=True)
    pairs = _in_order(_pairs(dataset.interactions), rng) if timed else by_row.collect()
    train, test = _apart(dataset, _last_of_each_user(pairs, share))
    if timed:  # nor may a later return to an earlier item tell of the user's future
        ends = test.group_by("user").agg(end=pl.col("time").min())
        dated = train.join(ends, on="user", how="left", maintain_order="left")
        train = dated.filter((pl.col("time") <= pl.col("end")).fill_null(True)).drop("end")
    order = "" if timed else ", by the order of the rows"
    return _split("latest", f"Each user's latest {share:.0%} was held out{order}.", dataset, train, test)


def _random(dataset: Dataset, share: float, rng: np.random.Generator) -> Split:
    held = _last_of_each_user(_in_order(_pairs(dataset.interactions).select(_PAIR), rng), share)
    return _split(
        "random", f"A random {share:.0%} of each user's items was held out.", dataset, *_apart(dataset, held)
    )


def _new_items(dataset: Dataset, share: float, rng: np.random.Generator) -> Split:
    train, test = _apart(dataset, _some(dataset, "item", share, rng))
    test = test.join(train.select("user"), on="user", how="semi", maintain_order="left")
    description = (
        f"A random {share:.0%} of the items lost all their events, and only items with none were ranked."
    )
    return _split("new-items", description, dataset, train, test)


def _new_users(dataset: Dataset, share: float, rng: np.random.Generator) -> Split:
    train, theirs = _apart(dataset, _some(dataset, "user", share, rng))
    histories = dataset.with_events(theirs).interactions
    liked = _in_order(_pairs(histories.keep(histories.votes.data > 0)), rng)
    told = liked.filter(
        pl.int_range(pl.len()).over("user") < (pl.len().over("user") - 1).clip(0, NEWCOMER_LIKES)
    )
    rest = theirs.join(told, on=_PAIR, how="anti", maintain_order="left")
    test = rest.join(told, on="user", how="semi", maintain_order="left")
    description = f"A random {share:.0%} of users came as visitors with up to {NEWCOMER_LIKES} likes."
    arrivals = Interactions.from_events(told.select(_PAIR), len(dataset.users), len(dataset.items), UNRATED)
    return replace(_split("new-users", description, dataset, train, test), told=arrivals.seen)


_SPLITS: dict[str, Callable[[Dataset, float, np.random.Generator], Split]] = {
    "date": _by_date,
    "latest": _latest,
    "random": _random,
    "new-items": _new_items,
    "new-users": _new_users,
}


def _mostly_timed(dataset: Dataset) -> bool:
    """Rows with no time can only be trained on, so there must be few of them."""
    times = dataset.events.get_column("time", default=None)
    return times is not None and times.count() > 0.9 * len(times) and times.min() != times.max()


def _pairs(interactions: Interactions) -> pl.DataFrame:
    """Each pair and its first time, in an order that does not depend on the file's."""
    times = {} if interactions.first_time is None else {"time": interactions.first_time}
    pairs = {"user": interactions.seen.owners(), "item": interactions.seen.indices}
    return pl.DataFrame(pairs | times, nan_to_null=True)


def _in_order(pairs: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """By time. Ties fall at random: by row, a file sorted by item would always lose its highest ids."""
    shuffled = pairs[rng.permutation(pairs.height)]
    return shuffled.sort("time", maintain_order=True) if "time" in pairs.columns else shuffled


def _last_of_each_user(pairs: pl.DataFrame, share: float) -> pl.DataFrame:
    """At least one of a user's pairs, but never all."""
    users = pairs["user"].to_numpy()
    counts = np.bincount(users)
    held = np.minimum(np.maximum(np.round(counts * share), 1), counts - 1)
    rows_by_user = np.sort(users.astype(np.int64) << 32 | np.arange(len(users))) & 0xFFFFFFFF
    is_held = np.arange(len(users)) >= np.repeat(counts.cumsum() - held, counts)
    return pairs.select(_PAIR)[rows_by_user[is_held]]


def _some(dataset: Dataset, column: str, share: float, rng: np.random.Generator) -> pl.DataFrame:
    present = dataset.events[column].unique().sort().to_numpy()
    return pl.DataFrame({column: rng.choice(present, max(1, round(share * len(present))), replace=False)})


def _apart(dataset: Dataset, held: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events that match no row of `held`, and those that do."""
    marked = dataset.events.join(
        held.with_columns(held=True), on=held.columns, how="left", maintain_order="left"
    )
    is_held = marked["held"].is_not_null()
    return dataset.events.filter(~is_held), dataset.events.filter(is_held)


def _split(name: str, description: str, dataset: Dataset, train: pl.DataFrame, test: pl.DataFrame) -> Split:
    held = Interactions.from_events(test, len(dataset.users), len(dataset.items), dataset.scale)
    return Split(name, description, dataset.with_events(train), held, dataset.users, dataset.items)
