"""Bytes to blocks of whole lines."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from likewise.data.sources.limits import LARGEST_FIELD, LONGEST_LINE
from likewise.errors import DataError

BLOCK = 1 << 24

# Latin text fits a dozen code pages equally well, and among them all the guess falls on the wrong one.
_COMMON_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]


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

    telling = (
        start
        if b"\0" in start[:100]
        else b"\n".join(line for line in start.splitlines() if not line.isascii())
    )
    guess = from_bytes(telling, cp_isolation=_COMMON_ENCODINGS).best()
    return guess.encoding if guess else "utf-8"
