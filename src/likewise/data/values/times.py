"""Times as seconds since 1970. A time with no zone is in UTC."""

import re
from contextlib import suppress
from itertools import product

import polars as pl

from likewise.data.values.numbers import Blame, tidied, to_numbers
from likewise.errors import DataError, SettingsError

# 1e11 seconds is the year 5138, and 1e11 milliseconds is 1973: so the size of a number tells its unit.
LARGEST_IN_SECONDS = 1e11

_UNREADABLE = "is not a date or a time. Mend it, or give date_format= (like '%d/%m/%Y %H:%M') or time=."
_YEAR_OR_DAY = "may have the year first. Say which order, like date_format='%y/%m/%d' or 'day-first'."
_LARGEST = LARGEST_IN_SECONDS * 1e9
_DAY = 86_400
_SPREADSHEET_1970 = 25_569
_ORDERS = {"day-first": "%d/%m/", "month-first": "%m/%d/"}
_DAY_AND_MONTH = r"^(\d{1,2})/(\d{1,2})/\d"
_SPELT_DATES = ("%Y/%m/%d", "%d %B %y", "%d %B %Y", "%B %d %Y", "%Y %B %d")
_CLOCKS = ("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p")
_ZONES = ("", "%#z")
# Applied in order, these leave few enough spellings to try them all.
_RESPELLINGS = {
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+": "",
    r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일]": "$1/$2/$3",
    r"^(\d+)[-./] ?(\d+)[-./] ?(\d+)\.?": "$1/$2/$3",
    r"^(\d+)[-./ ]*([a-z]{3,})[-./ ]*(\d+)": "$1 $2 $3",
    r"(\d)(st|nd|rd|th)\b": "$1",
    r"(\d)t(\d)": "$1 $2",
    r"(:\d\d),(\d)": "$1.$2",
    r"(\d)([ap]m)": "$1 $2",
    r"([a-z])\.|,| at ": "$1 ",
    r"\bsept\b": "sep",
    r"\s*(z|utc|gmt)$": "",
    r"\s*(utc|gmt)?\s*([-+]\d\d:?\d{0,2})$": "$2",
    r"\s+": " ",
}


def to_seconds(
    column: pl.Series, blame: Blame, date_format: str | None = None
) -> tuple[pl.Series, str | None]:
    """Float64, null where empty; and the format that more times from the same place should be read with."""
    if column.dtype in (pl.Date, pl.Datetime):
        return _seconds(column), date_format
    if column.dtype in (pl.Categorical, pl.Enum) or (
        column.dtype.is_integer() and "%" in (date_format or "")
    ):
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        numbers = to_numbers(column, blame)
        if (too_late := numbers.abs() >= _LARGEST).any():
            raise blame(too_late.arg_true()[0], _UNREADABLE)
        return _from_numbers(numbers), date_format
    if "%" not in (date_format or ""):
        for convert in (_from_plain_numbers, _from_iso):
            if convert(column.drop_nulls().head(5)).null_count() == 0:
                seconds = convert(column)
                if seconds.null_count() == column.null_count():
                    return seconds, date_format
    return _from_any_text(column, blame, date_format)


def _seconds(moments: pl.Series) -> pl.Series:
    microseconds = moments.dt.epoch("us")
    return (microseconds // 10**6).cast(pl.Float64) + (microseconds % 10**6) / 1e6


def _from_plain_numbers(texts: pl.Series) -> pl.Series:
    numbers = texts.cast(pl.Float64, strict=False)
    fits = (numbers.abs() < _LARGEST).fill_null(True)
    return _from_numbers(numbers if fits.all() else numbers.set(~fits, None))


def _from_numbers(numbers: pl.Series) -> pl.Series:
    if not numbers.count():
        return numbers
    least, most = numbers.min(), numbers.max()
    assert isinstance(least, float) and isinstance(most, float)
    for digits, size in (("%Y%m%d", 1), ("%Y%m%d%H%M%S", 1e6)):
        if least >= 1900_00_00 * size and most < 2100_00_00 * size:
            moments = _with_format(numbers.cast(pl.Int64).cast(pl.String), digits)
            if moments.null_count() == numbers.null_count():
                return moments
    if re.search("date|year|month", numbers.name.casefold()):
        for first_day, size in (("0101", 1), ("01", 100)):  # 2021, or 202103
            if least >= 1900 * size and most < 2100 * size:
                moments = _with_format(numbers.cast(pl.String).str.strip_suffix(".0") + first_day, "%Y%m%d")
                if moments.null_count() == numbers.null_count():
                    return moments
    if "date" in numbers.name.casefold() and least >= _SPREADSHEET_1970 and most < 3 * _SPREADSHEET_1970:
        return ((numbers - _SPREADSHEET_1970) * _DAY).round()
    if max(most, -least) < LARGEST_IN_SECONDS:
        return numbers
    sizes = numbers.abs()
    thousands = sum((sizes >= LARGEST_IN_SECONDS * 1000**step).cast(pl.Int32) for step in range(3))
    return numbers / 1000.0**thousands


def _from_iso(texts: pl.Series) -> pl.Series:
    if texts.str.contains(r"^\d{4}-").all():
        with suppress(pl.exceptions.PolarsError):
            return _seconds(texts.str.to_datetime(time_unit="us", time_zone="UTC", strict=False))
    return texts.clear(len(texts)).cast(pl.Float64)


def _with_format(texts: pl.Series, spelling: str) -> pl.Series:
    try:
        return _seconds(texts.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False))
    except pl.exceptions.PolarsError:
        raise SettingsError(
            f"date_format={spelling!r} is not a whole date format, such as '%d/%m/%Y %H:%M'."
        ) from None


def _from_any_text(column: pl.Series, blame: Blame, date_format: str | None) -> tuple[pl.Series, str | None]:
    """Each distinct text once: by the given format, else as a number, else by a spelling that fits."""
    given = column.drop_nulls().unique(maintain_order=True)
    texts = tidied(given.str.replace(r"^0000-00-00.*", ""))  # MySQL's way to say no date
    seconds = _from_plain_numbers(texts)
    if date_format and "%" in date_format:
        seconds = _with_format(given.str.strip_chars(), date_format).fill_null(seconds)
    texts = texts.set(seconds.is_not_null(), None)
    for pattern, replacement in _RESPELLINGS.items():
        texts = texts.str.replace_all(pattern, replacement)

    def blame_text(at: int, problem: str) -> DataError:
        return blame(column.index_of(given[at]) or 0, problem)

    order = _given_order(date_format) or _evident_order(texts, blame_text)
    dates = [_ORDERS[order or "day-first"] + year for year in ("%y", "%Y")] + list(_SPELT_DATES)
    spellings = [
        date + clock + zone for date, clock, zone in product(dates, _CLOCKS, _ZONES) if clock or not zone
    ]
    while len(left := (texts.is_not_null() & seconds.is_null()).arg_true()):
        example = texts.slice(left[0], 1)
        spelling = next((each for each in spellings if _plausible(example, each).count()), None)
        if spelling is None:
            raise blame_text(left[0], _UNREADABLE)
        seconds = seconds.scatter(left, _plausible(texts.gather(left), spelling))
    return column.replace_strict(given, seconds, default=None, return_dtype=pl.Float64), date_format or order


def _plausible(texts: pl.Series, spelling: str) -> pl.Series:
    """`%Y` also takes 24, as a year of the first century."""
    seconds = _with_format(texts, spelling)
    return seconds.set((seconds < -1e10).fill_null(False), None)


def _given_order(date_format: str | None) -> str | None:
    if date_format is None or date_format in _ORDERS:
        return date_format
    if "%" not in date_format:
        raise SettingsError(
            f'date_format= must be "day-first", "month-first" or like "%d/%m/%Y", not {date_format!r}.'
        )
    return next((order for order, start in _ORDERS.items() if date_format[:2] == start[:2]), None)


def _evident_order(texts: pl.Series, blame: Blame) -> str | None:
    first, second = (texts.str.extract(_DAY_AND_MONTH, group).cast(pl.Int8, strict=False) for group in (1, 2))
    years = texts.str.extract(r"^\d\d?/\d+/(\d\d)\b").cast(pl.Int8, strict=False).drop_nulls()
    if years.n_unique() > first.drop_nulls().n_unique() and (years <= 31).all() and (second <= 12).all():
        raise blame(first.is_not_null().arg_true()[0], _YEAR_OR_DAY)
    days_first, months_first = (first > 12).sum(), (second > 12).sum()
    if days_first or months_first:
        return "day-first" if days_first >= months_first else "month-first"
    if (first != second).any():
        raise blame(
            (first != second).arg_true()[0],
            "may have the day or the month first, and no other date tells. "
            'Say which order: date_format="day-first" or date_format="month-first".',
        )
    return None
