"""CSV and its kin. Every field is read as text, since guessing types damages ids."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import polars as pl

from likewise.data.options import Options
from likewise.data.sources.layout import SAMPLE_ROWS, find_layout, usual_width
from likewise.data.sources.limits import LARGEST_FIELD, TOO_LARGE, check_width
from likewise.data.sources.table import LINE, Table, numbered
from likewise.data.sources.text import Text
from likewise.errors import DataError

_SEPARATORS = ("\t", "::", ";", ",", "|")
_SPARE = "\0spare"  # takes the empty field after a separator at the end of a line
_STAND_IN = "\x1f"  # parsers take one byte as a separator, so this one replaces a longer one


def read_delimited(text: Text, options: Options) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FIELD))
    text.check_lines(text.start.encode())
    separator = _find_separator(text, options)
    rows, ends = _first_rows(text, separator)
    if not any(map(any, rows)):
        return Table.of(text.name, [])
    layout = find_layout(rows, options)
    lines_above = [0, *ends][layout.first_data_row]
    text.skip_lines(lines_above)
    parser = _Parser(text, separator, layout.names)
    table = Table.of(text.name, parser.batches(lines_above + 1), "line")
    table.headerless, table.separator, table.all_text = layout.headerless, separator, True
    table.notes = layout.notes(text.name, rows)
    return table


def _find_separator(text: Text, options: Options) -> str:
    """The one that cuts the most lines into the same number of fields."""
    given = options.separator and options.separator.replace("\\t", "\t")
    if given and given in text.start:  # it may be meant for another of the files
        return given

    evenness = {separator: _evenness(text, separator) for separator in _SEPARATORS if separator in text.start}
    if any(share for share, _ in evenness.values()):
        return max(evenness, key=lambda separator: evenness[separator])
    if re.fullmatch(r"[\d.\n-]+ [\d. \n-]+", text.start):
        return " "
    return max(_SEPARATORS, key=text.start.partition("\n")[0].count)


def _evenness(text: Text, separator: str) -> tuple[float, int]:
    try:
        rows = _first_rows(text, separator)[0]
    except DataError:  # past a limit, perhaps only because this is not the separator
        return 0, 0
    width, count = usual_width(rows)
    return (count / sum(map(any, rows)), width) if width > 1 else (0, 0)


def _first_rows(text: Text, separator: str) -> tuple[list[list[str]], list[int]]:
    """Their cells, and the line on which each ends."""
    delimiter = _delimiter(separator)
    reader = csv.reader(
        io.StringIO(text.start.replace(separator, delimiter)), delimiter=delimiter, skipinitialspace=True
    )
    rows, ends = [], []
    try:
        for row in islice(reader, SAMPLE_ROWS):
            check_width(len(row), text.name)
            rows.append([cell.strip() for cell in row])
            ends.append(reader.line_num)
    except csv.Error:
        raise DataError(f"{text.name}, line {reader.line_num}: {TOO_LARGE}") from None
    return rows, ends


def _delimiter(separator: str) -> str:
    return separator if len(separator.encode()) == 1 else _STAND_IN


@dataclass(frozen=True)
class _Parser:
    """Polars is many times faster than the csv module, but takes only well-formed CSV."""

    text: Text
    separator: str
    columns: list[str]

    @property
    def delimiter(self) -> str:
        return _delimiter(self.separator)

    def batches(self, line: int) -> Iterator[pl.DataFrame]:
        blocks = self.text.blocks(quote=b'"')
        for block in chain([next(blocks, b"")], blocks):
            batch, line = self._parse(
                block.replace(self.separator.encode(), self.delimiter.encode())
                if self.delimiter != self.separator
                else block,
                line,
            )
            yield batch

    def _parse(self, block: bytes, line: int) -> tuple[pl.DataFrame, int]:
        """The rows of a block that starts on this line, and the line that follows it."""
        quoted = b'"' in block
        batch = None if quoted and self._has_odd_quotes(block) else self._parse_tidy(block)
        if batch is None:
            return self._parse_untidy(self.text.decode(block), line), line + block.count(b"\n")
        if not quoted or (lines := block.count(b"\n")) <= batch.height - (not block.endswith(b"\n")):
            return numbered(batch, line), line + batch.height
        spans = 1 + pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        return batch.with_columns((spans.cum_sum() - spans + line).alias(LINE)), line + lines

    def _has_odd_quotes(self, block: bytes) -> bool:
        """A backslash before a quote, or a space before an opening one: Polars misreads both in silence."""
        mark = re.escape(self.delimiter.encode())
        return any(re.search(before + b'"[^"\n' + mark + b"]", block) for before in (rb"\\", mark + b" "))

    def _parse_tidy(self, block: bytes) -> pl.DataFrame | None:
        schema = dict.fromkeys([*self.columns, _SPARE], pl.String)
        try:
            batch = pl.read_csv(
                block, has_header=False, separator=self.delimiter, schema=schema, missing_columns="insert"
            )
        except pl.exceptions.PolarsError:
            return None
        return None if batch[_SPARE].count() else batch.drop(_SPARE)

    def _parse_untidy(self, block: str, line: int) -> pl.DataFrame:
        """Stray quotes, quotes escaped by a backslash, and rows with spare fields."""
        dialects: list[dict[str, Any]] = [{}]
        if '\\"' in block:
            dialects.append({"escapechar": "\\"})
        if self.delimiter in ("\t", "|", _STAND_IN) and not block.startswith('"'):
            dialects.append({"quoting": csv.QUOTE_NONE})
        schema, errors = dict.fromkeys(self.columns, pl.String) | {LINE: pl.UInt32}, []
        for dialect in dialects:
            reader = csv.reader(
                io.StringIO(block), delimiter=self.delimiter, skipinitialspace=True, strict=True, **dialect
            )
            try:
                return pl.DataFrame(list(self._rows(reader, line)), schema, orient="row")
            except DataError as error:
                errors.append(error)
        raise errors[0]

    def _rows(self, reader: Any, first_line: int) -> Iterator[list[Any]]:
        width, line = len(self.columns), first_line
        try:
            for row in reader:
                if len(row) > width and "".join(row[width:]).strip():
                    raise DataError(
                        f"{self.text.name}, line {line}: {len(row):,} fields, where the table has {width}. "
                        f"Put quotes around a value that holds {self.separator!r}, or give separator=."
                    )
                yield [cell or None for cell in row[:width]] + [None] * (width - len(row)) + [line]
                line = first_line + reader.line_num
        except csv.Error as error:
            unclosed = (
                "a quote is not closed where its field ends. Close it, and double any quote inside a field."
            )
            problem = TOO_LARGE if "limit" in str(error) else unclosed
            raise DataError(f"{self.text.name}, line {line}: {problem}") from None
