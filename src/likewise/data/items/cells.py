"""Item cells to typed values. A cell that a function cannot read comes back null, for the caller to judge."""

import numpy as np
import polars as pl

from likewise.kernels.jit import Bools

YES = ["yes", "y", "true", "t", "1", "1.0", "x"]
NO = ["no", "n", "false", "f", "0", "0.0"]

_MISSING = ["", "?", "-", "--", "None", "null", "NULL", "N/A", "n/a", "#N/A", "NaN", "nan", "\\N", "<NA>"]
_CURRENCY = r"^[$€£¥₹]\s*|\s*[$€£¥₹%]$"
_WITH_POINT = r"^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$"
_WITH_COMMA = r"^[-+]?(?:\d+|[1-9]\d{0,2}(?:[. \u{a0}\u{202f}]\d{3})+)(?:,\d+)?$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2},\d{3}\s*[€%]?$"

# Built once: for a single new item, making an expression takes longer than running it.
_TEXT = pl.first().str.strip_chars().replace("", None)
_UNQUOTED = pl.first().str.strip_chars().str.replace(r"^u?'([^']*)'$", "$1")
_VALUE = _UNQUOTED.replace(_MISSING, None)
_TOKEN = _UNQUOTED.str.to_lowercase().replace(sorted({"na", "unknown", *map(str.lower, _MISSING)}), None)
_FLAG = _UNQUOTED.str.to_lowercase().replace_strict(
    YES + NO, [word in YES for word in YES + NO], default=None
)
_TAGS = pl.first().list.eval(pl.element().str.strip_chars().replace(_MISSING, None).drop_nulls())


def is_list(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.List | pl.Array)


def elements(column: pl.Series) -> pl.Series:
    """The values that are there, out of their lists."""
    return (column.explode() if is_list(column) else column).drop_nulls()


def as_text(column: pl.Series) -> pl.Series:
    """Each cell as text, without outer spaces; a list's values joined by commas."""
    return _through(column, _TEXT)


def as_values(column: pl.Series) -> pl.Series:
    """As `as_text`, with `?` and its kin as missing and Python's `u'...'` quotes taken off."""
    return _through(column, _VALUE)


def as_tokens(column: pl.Series) -> pl.Series:
    """As `as_values`, in lower case, for numbers and yes/no, among which `NA` cannot be a name."""
    return _through(column, _TOKEN)


def as_flags(column: pl.Series) -> pl.Series:
    return column if column.dtype == pl.Boolean else _through(column, _FLAG)


def _through(column: pl.Series, steps: pl.Expr) -> pl.Series:
    if is_list(column):
        column = column.cast(pl.List(pl.String)).list.join(", ")
    elif column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif column.dtype == pl.Duration:
        column = column.dt.to_string("polars")
    elif column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    return column.cast(pl.String).to_frame().select(steps).to_series()


def as_numbers(column: pl.Series, decimal: str | None = None) -> pl.Series:
    """The whole column decides between `1,234.5` and `1.234,5`. Where it cannot, nothing is read."""
    numeric = column.dtype.is_numeric() or column.dtype == pl.Boolean
    if numeric or (column.dtype == pl.String and decimal != ","):
        # By way of text, a 32-bit 19.99 stays 19.99.
        numbers = (column.cast(pl.String) if column.dtype == pl.Float32 else column).cast(
            pl.Float64, strict=False
        )
        if numbers.null_count() == column.null_count():
            return blank(numbers, ~np.isfinite(numbers.to_numpy()))
    written = as_tokens(column)
    text = written.str.replace_all(_CURRENCY, "")
    with_point, with_comma = (text.str.contains(form).fill_null(False) for form in (_WITH_POINT, _WITH_COMMA))
    # "$1,200" is left out of the doubt: where dollars and pounds come first, commas mark thousands.
    if decimal is None and with_point.equals(with_comma) and written.str.contains(_EITHER_WAY).any():
        return pl.Series(column.name, dtype=pl.Float64).clear(len(column))
    if with_comma.sum() > with_point.sum() or (decimal == "," and with_comma.sum() == with_point.sum()):
        text, readable = text.str.replace_all(r"[.\s]", "").str.replace(",", ".", literal=True), with_comma
    else:
        text, readable = text.str.replace_all(",", "", literal=True), with_point
    return as_numbers(blank(text, ~readable.to_numpy()).cast(pl.Float64, strict=False))


def blank(column: pl.Series, where: Bools) -> pl.Series:
    return column.set(pl.Series(where), None) if where.any() else column


def as_dates(column: pl.Series) -> pl.Series:
    """UTC times from typed columns, from ISO text and from text that names the month. Others are unclear."""
    if column.dtype == pl.Date or isinstance(column.dtype, pl.Datetime):
        return column.cast(pl.Datetime("us", "UTC")).dt.replace_time_zone(None)
    text = pl.first().str.replace(r"(\d) (\d+:)", "${1}T$2")
    forms = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%+", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y"]
    tries = [text.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False) for form in forms]
    return as_values(column).to_frame().select(pl.coalesce(tries).dt.replace_time_zone(None)).to_series()


def as_tags(column: pl.Series) -> pl.Series:
    """Lists as they are; text cut at the first of bar, semicolon and comma that the column uses."""
    if not is_list(column):
        column = _cut(as_values(column))
    return column.cast(pl.List(pl.String)).to_frame().select(_TAGS).to_series()


def _cut(text: pl.Series) -> pl.Series:
    if text.str.contains(r"^\[.*\]$").all():  # lists written out: ['a', "b"] or [1, 2]
        found = text.str.extract_all(r"""u?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\[\],\s][^\[\],]*""")
        return found.list.eval(pl.element().str.replace(r"""^u?["'](.*)["']$""", "$1"))
    return text.str.split(next((mark for mark in "|;、" if text.str.contains(mark, literal=True).any()), ","))


def as_vectors(column: pl.Series, width: int | None = None) -> pl.Series:
    """Lists of `width` finite numbers (by default, as many as in the first)."""
    if not is_list(column):
        column = as_values(column).str.extract_all(r"[^\s,;|\[\]()]+")
    lists = column.cast(pl.List(pl.Float32), strict=False)
    sizes = lists.list.len()
    width = width or next(iter(sizes.filter(sizes > 0).head(1)), 1)
    whole = (sizes == width) & (lists.list.eval(pl.element().is_finite()).list.sum() == width)
    return lists.to_frame().select(pl.when(whole).then(pl.first())).to_series().list.to_array(width)
