"""Ratings and amounts as numbers, however they were spelt. Nothing unreadable passes as empty."""

from collections.abc import Callable

import polars as pl

from likewise.errors import DataError

# Makes the error for the value in a row of the column being converted: `blame(row, problem)`.
Blame = Callable[[int, str], DataError]

MISSING = frozenset(
    {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"}
)
LARGEST = 1e30  # sums must still fit 32-bit floats

_VERDICTS = {
    **dict.fromkeys(("true", "yes", "y", "x", "like", "liked", "up"), True),
    **dict.fromkeys(("false", "no", "n", "dislike", "disliked", "down"), False),
}
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_POINT = r"^[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?(e[-+]?\d+)?$"
_WITH_COMMA = r"^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[-+]?\d+)?$"


def to_numbers(
    column: pl.Series, blame: Blame, decimal: str | None = None, doubt_points: bool = False
) -> pl.Series:
    """Float64, null where empty. With `doubt_points`, as among semicolons, 1.200 may be twelve hundred."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        numbers = column.cast(pl.Float64)
    elif column.dtype == pl.Duration:
        numbers = column.dt.total_milliseconds() / 1000
    elif column.dtype in (pl.String, pl.Categorical, pl.Enum):
        numbers = _parse(column.cast(pl.String), blame, decimal, doubt_points)
    elif column.count():
        raise blame(column.is_not_null().arg_true()[0], "is not a number. Name another column.")
    else:
        numbers = pl.Series([None] * len(column), dtype=pl.Float64)
    numbers = numbers.fill_nan(None)
    if (too_large := numbers.abs() > LARGEST).any():
        raise blame(too_large.arg_true()[0], "is not a finite number of a usable size. Mend or empty it.")
    return numbers


def compacted(texts: pl.Series) -> pl.Series:
    """One batch of a column as numbers, if no other batch could give its texts another meaning."""
    if texts.dtype != pl.String:
        return texts
    whole = texts.head(100).cast(pl.Int64, strict=False).null_count() == texts.head(100).null_count()
    for dtype in [pl.Int64] * whole + [pl.Float64]:
        # A text as long as 1.200 may be in the thousands.
        if dtype == pl.Int64 or (texts.str.len_bytes() <= 4).all():
            numbers = texts.cast(dtype, strict=False)
            if numbers.null_count() == texts.null_count():
                return numbers
    return texts


def as_verdicts(column: pl.Series) -> pl.Series | None:
    """True and false, if the column holds only words like yes and no."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column if column.dtype == pl.Boolean else None
    for part in (column.head(100), column):
        words = tidied(part.cast(pl.String))
        if not words.is_in(list(_VERDICTS)).all():
            return None
    return words.replace_strict(_VERDICTS, default=None, return_dtype=pl.Boolean) if words.count() else None


def tidied(texts: pl.Series) -> pl.Series:
    """Plain lower-case characters with no outer spaces, and null for each way of saying "no value"."""
    tidy = texts.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return tidy.set(tidy.is_in(list(MISSING)).fill_null(False), None)


def _parse(texts: pl.Series, blame: Blame, decimal: str | None, doubt_points: bool) -> pl.Series:
    plain = texts.cast(pl.Float64, strict=False)
    if plain.null_count() == texts.null_count() and not (
        (decimal == "," or doubt_points) and texts.str.contains(".", literal=True).any()
    ):
        return plain
    spellings = texts.drop_nulls().unique(maintain_order=True)

    def blame_spelling(at: int, problem: str) -> DataError:
        return blame(texts.index_of(spellings[at]) or 0, problem)

    numbers = _parse_spellings(tidied(spellings), blame_spelling, decimal, doubt_points)
    return texts.replace_strict(spellings, numbers, default=None, return_dtype=pl.Float64)


def _parse_spellings(texts: pl.Series, blame: Blame, decimal: str | None, doubt_points: bool) -> pl.Series:
    texts = texts.str.replace("−", "-", literal=True).str.replace_all(r"[ '’](\d{3})\b", "$1")
    mark = decimal or _decimal_mark(texts, blame, doubt_points)
    fits = texts.str.contains(_WITH_POINT if mark == "." else _WITH_COMMA)
    digits = texts.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".")
    numbers = digits.cast(pl.Float64, strict=False)
    if (bad := texts.is_not_null() & (numbers.is_null() | ~fits)).any():
        row = bad.arg_true()[0]
        if not fits[row] and numbers[row] is not None and set(".,") & set(texts[row]):
            raise blame(row, f"is not a number with {mark!r} as its decimal mark. Mend it, or give decimal=.")
        raise blame(row, "is not a number. Mend or empty it.")
    return numbers


def _decimal_mark(texts: pl.Series, blame: Blame, doubt_points: bool) -> str:
    unsure = texts.str.contains(_EITHER_MARK)
    sure = texts.filter(~unsure & texts.str.contains(r"\d") & texts.str.contains("[.,]"))
    points, commas = sure.str.contains(_WITH_POINT).sum(), sure.str.contains(_WITH_COMMA).sum()
    if points or commas:
        return "," if commas > points else "."
    if (doubtful := unsure & (texts.str.contains(",") | doubt_points)).any():
        raise blame(
            doubtful.arg_true()[0],
            'may be in the thousands or have decimals. Give the decimal mark: decimal="." or decimal=",".',
        )
    return "."
