"""Results to standard output or a file; notes to standard error."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from likewise.cli.options import Format, OutputFile
from likewise.cli.wording import with_flags
from likewise.errors import LikewiseError

if TYPE_CHECKING:
    import polars as pl

_MOST_ROWS_WRAPPED = 300  # Rich lays out only a few thousand cells a second


def note(message: object) -> None:
    from likewise.data.terminal import printable_lines

    print(printable_lines(with_flags(str(message))), file=sys.stderr, flush=True)


def say(message: object) -> None:
    from likewise.data.terminal import printable_lines

    print(printable_lines(str(message)), flush=True)


def check_output(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Before any work is done: refuse a file that is also an input, or that cannot be made."""
    if output is None:
        return
    target = output.expanduser().resolve()
    for name in map(str, filter(None, inputs)):
        if name.startswith("sqlite") and ":///" in name:
            name = name.partition(":///")[2].partition("?")[0]
        source = Path(name).expanduser()
        if source.exists() and any(
            place.exists() and place.samefile(source) for place in (target, *target.parents)
        ):
            raise LikewiseError(f"Writing {output} would change the input {name}. Choose another name.")
    if not target.parent.is_dir():
        raise LikewiseError(f"Cannot write {output}: there is no folder {output.parent}.")


@dataclass(frozen=True)
class Output:
    """Where a command's table goes."""

    format: Format = None
    output: OutputFile = None

    def check(self, inputs: Iterable[str | Path | None]) -> None:
        check_output(self.output, inputs)
        if self.output:
            self._file_format(self.output)

    @property
    def is_table(self) -> bool:
        """Whether a person will read it, rather than a program."""
        return self.output is None and self.format in (None, "table")

    def show(self, frame: "pl.DataFrame") -> None:
        if self.is_table:
            print_table(frame)
        else:
            self.stream([frame])

    def stream(self, frames: Iterable["pl.DataFrame"]) -> None:
        """One or more frames, as they come. Being long, they print as CSV unless a format was named."""
        import polars as pl

        from likewise.data.writing import as_text, write_table

        if self.output:
            write_table(frames, self.output, self._file_format(self.output))
            note(f"Wrote {self.output}.")
        elif self.format == "table":
            print_table(pl.concat(frames))
        else:
            for piece in as_text(frames, self.format or "csv"):
                print_data(piece)

    def _file_format(self, path: Path) -> str:
        from likewise.data.writing import FORMATS, format_of

        if self.format is None:
            return format_of(path)
        if self.format == "table" or path.suffix.lower()[1:] in set(FORMATS) - {self.format}:
            raise LikewiseError(f"--format {self.format} does not suit {path}. Leave out one of the two.")
        return self.format


def print_data(text: str) -> None:
    """Exact UTF-8 for a program, whatever the locale; nothing that it would act on for a terminal."""
    from likewise.data.terminal import printable_lines

    if sys.stdout.isatty():
        print(printable_lines(text), end="", flush=True)
    else:
        unwritten = memoryview(text.encode())
        while unwritten:  # under PYTHONUNBUFFERED, a write that meets a full disk stops short in silence
            unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.buffer.flush()


def print_table(frame: "pl.DataFrame") -> None:
    """Wrapped to the width of a terminal; in a pipe, a line a row."""
    from likewise.data.terminal import as_table, cell

    frame = frame.select(column for column in frame if column.count() or not frame.height)
    if not sys.stdout.isatty() or frame.height > _MOST_ROWS_WRAPPED:
        print(as_table(frame.to_dict(as_series=False)), flush=True)
        return
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for name, dtype in frame.schema.items():
        justify_right = dtype.is_numeric()
        table.add_column(
            name,
            justify="right" if justify_right else "left",
            no_wrap=name not in ("title", "reason"),
            overflow="fold",
            style={"title": "bold", "score": "dim", "source": "dim"}.get(name, ""),
        )
    for row in frame.iter_rows():
        table.add_row(*map(cell, row))
    Console(markup=False, emoji=False, highlight=False).print(table)
