"""Which scale ratings are on. Where they cannot tell, reading stops and says which option does."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import polars as pl

from likewise.data.options import Options
from likewise.data.scale import UNRATED, Scale
from likewise.data.values.numbers import Blame
from likewise.errors import DataError, SettingsError
from likewise.kernels.jit import Array

# Smallest first. Those of up to three steps hold whole numbers only.
_STEPS = (Scale(0, 1, 1, 0), Scale(-1, 1, 1, -1), Scale(0, 2, 2, 0))
_RANGES = [(0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (-2, 2), (1, 10), (0.5, 10), (0, 10), (-5, 5)]
_RANGES += [(0, 20), (-10, 10), (0, 100), (-100, 100)]
_FEWEST_TO_JUDGE = 10


@dataclass(frozen=True)
class RatingCounts:
    """Each rating that a table has, in order of first use. `blame` takes a place among them."""

    ratings: pl.Series
    counts: pl.Series
    blame: Blame

    @classmethod
    def joined(cls, parts: Sequence["RatingCounts"]) -> "RatingCounts":
        starts = [0, *accumulate(len(part.ratings) for part in parts)]

        def blame(place: int, problem: str) -> DataError:
            at = bisect_right(starts, place) - 1
            return parts[at].blame(place - starts[at], problem)

        ratings = pl.concat([pl.Series(dtype=pl.Float64), *(part.ratings for part in parts)])
        return cls(ratings, pl.concat([pl.Series(dtype=pl.UInt32), *(part.counts for part in parts)]), blame)


def infer_scale(met: RatingCounts, options: Options) -> Scale:
    """The scale that was given, or the smallest usual one that holds these ratings."""
    ratings, blame = met.ratings, met.blame
    values, places = np.unique(ratings.to_numpy(), return_inverse=True)
    counts = np.bincount(places, met.counts.to_numpy()).astype(np.int64)
    scale: Scale | None
    if options.scale:
        scale = _spanning(*options.scale)
        check_on_scale(met, scale)
    elif not len(values):
        return UNRATED
    else:
        scale = _smallest_holding(values)
        if stray := _scale_with_strays(values, counts, scale):
            raise blame(
                _first_outside(ratings, *stray),
                f"is out of line with the other ratings, which are on a scale up to {stray[1]:g}. Mend it, "
                "or give unrated= if it stands for no rating, or scale= if the scale is wider.",
            )
        if scale is None:
            raise blame(
                _first_outside(ratings, -100, 100),
                "is on no usual scale of ratings. Give scale=, or weight= if the column holds amounts.",
            )
        if options.unrated is None:
            _check_for_placeholder(values, counts, scale)
    return _with_thresholds(scale, options.like_at, options.dislike_at)


def check_on_scale(met: RatingCounts, scale: Scale) -> None:
    outside = ~met.ratings.is_between(scale.low, scale.high) | (not scale.rated)
    if outside.any():
        raise met.blame(outside.arg_true()[0], off_scale(scale))


def off_scale(scale: Scale) -> str:
    if not scale.rated:
        return 'is a rating, and the model has none. Send the event "like" or "dislike", or fit with scale=.'
    span = f"{scale.low:g} to {scale.high:g}"
    return f"is off the scale of {span}. Mend it, or fit with a wider scale= or with unrated=."


def _first_outside(ratings: pl.Series, low: float, high: float) -> int:
    return int((~ratings.is_between(low, high)).arg_true()[0])


def _spanning(low: float, high: float) -> Scale:
    """Likes are the top fifth of a scale of points and dislikes its lower two fifths; else a quarter each."""
    low, high = float(low), float(high)
    for scale in _STEPS:
        if (low, high) == (scale.low, scale.high):
            return Scale(low, high, high, low)
    if 0 <= low <= 1 and high in (5, 10, 20, 100):
        return Scale(low, high, high * 4 / 5, high * 2 / 5)
    return _in_quarters(low, high)


def _in_quarters(low: float, high: float) -> Scale:
    return Scale(float(low), float(high), high - (high - low) / 4, low + (high - low) / 4)


def _smallest_holding(values: Array) -> Scale | None:
    whole = bool((values % 1 == 0).all())
    for scale in _STEPS if whole else ():
        if scale.low <= values[0] and values[-1] <= scale.high:
            return _spanning(scale.low, scale.high)
    for low, high in _RANGES:
        # Where there are half stars, the lowest rating is half a star, whether or not anyone gave it.
        if low <= values[0] and values[-1] <= high and (whole or low != 1):
            return _in_quarters(low, high) if high == 1 else _spanning(low, high)
    return None


def _scale_with_strays(values: Array, counts: Array, holding: Scale | None) -> tuple[float, float] | None:
    """A narrower scale that holds so many of the ratings that the rest look like slips or codes."""
    if holding and holding.high < 5:
        return None
    total = counts.sum()
    reach = max(holding.high, holding.high - holding.low) if holding else np.inf
    for low, high in ((0, 1), (-1, 1), (0, 2), (0, 5), (0, 10), (0, 100)):
        outside = counts[(values < low) | (values > high)].sum()
        if high < 5:
            few = outside <= total / 200
        elif reach >= 4 * high and (holding is None or holding.high > 10):
            few = outside <= total / 2
        else:
            few = total >= _FEWEST_TO_JUDGE and outside <= max(1, total / 50)
        if outside and few:
            return low, high
    return None


def _check_for_placeholder(values: Array, counts: Array, scale: Scale) -> None:
    """Many sites store "not rated" as 0 or as -1."""
    if scale.high < 5 or values[0] not in (0, -1):
        return
    if values[0] == 0:
        suspect = counts[0] > counts[1:].max(initial=0) and (scale.high > 5 or counts[0] >= _FEWEST_TO_JUDGE)
        evidence, whole = "the commonest rating", f"(0, {scale.high:g})"
    else:
        suspect = 0 not in values and values[-1] >= 5 and counts.sum() >= _FEWEST_TO_JUDGE
        evidence, whole = "the only rating below 1", f"(-1, {values[-1]:g})"
    if suspect:
        raise DataError(
            f"{values[0]:g} is {evidence} ({counts[0]:,} of {counts.sum():,}), so it may stand for no "
            f"rating. If it does, give unrated={values[0]:g}. If it is the lowest one, give scale={whole}."
        )


def _with_thresholds(scale: Scale, like_at: float | None, dislike_at: float | None) -> Scale:
    if (like_at is not None and like_at > scale.high) or (
        dislike_at is not None and dislike_at >= scale.high
    ):
        raise SettingsError(
            f"No rating on a scale of {scale.low:g} to {scale.high:g} would be a like. "
            "Lower like_at= or dislike_at=, or give scale=."
        )
    if like_at is not None and dislike_at is not None and dislike_at >= like_at:
        raise SettingsError(f"dislike_at= ({dislike_at:g}) must be below like_at= ({like_at:g}).")
    # A threshold that was given pushes the other one out of its way.
    step = (scale.high - scale.low) / 10
    if like_at is None:
        like_at = (
            scale.like_at if dislike_at is None else min(max(scale.like_at, dislike_at + step), scale.high)
        )
    if dislike_at is None:
        dislike_at = min(scale.dislike_at, like_at - step)
    return replace(scale, like_at=float(like_at), dislike_at=float(dislike_at))
