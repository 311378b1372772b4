"""Bytes to blocks of whole lines."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from likewise.data.sources.limits import LARGEST_FIELD, LONGEST_LINE
from likewise.errors import DataError

BLOCK = 1 << 24

# Accented Latin fits dozens of code pages equally well, so only runs of foreign bytes are guessed about.
_GUESSED = ["cp1251", "cp932", "gb18030", "cp949", "cp1252"]


class Text:
    """A stream of bytes as text, with every kind of line end turned into `\\n`."""

    def __init__(self, stream: IO[bytes], name: str, encoding: str | None) -> None:
        buffered = io.BufferedReader(stream, BLOCK)  # type: ignore[type-var]
        self.name = name
        self.encoding = encoding or _encoding_of(buffered.peek())
        self._lines = io.TextIOWrapper(buffered, self.encoding)
        # Enough to tell the format by: two lines at least, unless they are past the limit.
        self.start = self._unread = (
            self._read(1 << 16) + self._read_line() + self._read_line()
        ).removeprefix("\ufeff")

    def skip(self, characters: int) -> None:
        """Pass over part of `start`."""
        self._unread = self._unread[characters:]

    def blocks(self, quote: str | None = None) -> Iterator[str]:
        """With `quote`, a block does not end inside a quoted field."""
        while block := "".join((self._unread, self._read(BLOCK), self._read_line())):
            self.check_lines(block)
            self._unread = ""
            if quote and quote in block and block.count(quote) % 2:
                block += self._up_to_closing(quote)
            yield block

    def rest(self, most: int) -> str:
        return self._unread + self._read(most)

    def check_lines(self, block: str) -> None:
        if len(block) >= LONGEST_LINE and max(map(len, block.split("\n"))) >= LONGEST_LINE:
            raise DataError(
                f"{self.name} has a line past the limit of {LONGEST_LINE // 10**6} MB. Write a row a line."
            )

    def _up_to_closing(self, quote: str) -> str:
        lines, size = [], 0
        while size <= LARGEST_FIELD and (line := self._read_line()):
            lines.append(line)
            size += len(line)
            if line.count(quote) % 2:
                break
        return "".join(lines)

    def _read_line(self) -> str:
        return self._read(LONGEST_LINE, one_line=True)

    def _read(self, size: int, one_line: bool = False) -> str:
        try:
            return self._lines.readline(size) if one_line else self._lines.read(size)
        except UnicodeError:
            raise DataError(
                f"{self.name} is not {self.encoding} text throughout. If it is text at all, "
                'name its encoding, such as encoding="cp1252".'
            ) from None


def _encoding_of(start: bytes) -> str:
    """Valid UTF-8 is never put to the guess, which takes a few emoji for Cyrillic."""
    with suppress(UnicodeError):
        codecs.getincrementaldecoder("utf-8")().decode(start)
        return "utf-8"
    from charset_normalizer import from_bytes

    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    lines = b"\n".join(re.findall(rb"[\x80-\xff]{4}.*", start))
    guess = from_bytes(lines, cp_isolation=_GUESSED).best() if lines else None
    return guess.encoding if guess else "cp1252"
