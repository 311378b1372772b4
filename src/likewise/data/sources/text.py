"""Bytes to blocks of whole lines."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from likewise.data.sources.limits import LARGEST_FIELD, LONGEST_LINE
from likewise.errors import DataError

BLOCK = 1 << 24

# Latin text fits a dozen code pages equally well, and among them all the guess falls on the wrong one.
_COMMON_ENCODINGS = ["utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]


class Text:
    """A stream of bytes as text, with every kind of line end turned into `\\n`."""

    def __init__(self, stream: IO[bytes], name: str, encoding: str | None) -> None:
        buffered = io.BufferedReader(stream, BLOCK)  # type: ignore[type-var]
        self.name = name
        self.encoding = encoding or _encoding_of(buffered.peek())
        self._lines = io.TextIOWrapper(buffered, self.encoding)
        self._unread = (self._read(1 << 16) + self._read(0)).removeprefix("\ufeff")  # two lines at least
        self.start = self._unread

    def skip(self, characters: int) -> None:
        """Pass over part of `start`."""
        self._unread = self._unread[characters:]

    def blocks(self, quote: str | None = None) -> Iterator[str]:
        """With `quote`, a block does not end inside a quoted field."""
        while block := self._unread + self._read(BLOCK):
            self._unread = ""
            if quote and quote in block and block.count(quote) % 2:
                block += self._up_to_closing(quote)
            yield block

    def rest(self, most: int) -> str:
        return self._unread + self._read(most, whole_lines=False)

    def _up_to_closing(self, quote: str) -> str:
        lines, size = [], 0
        while size <= LARGEST_FIELD and (line := self._read(0)):
            lines.append(line)
            size += len(line)
            if line.count(quote) % 2:
                break
        return "".join(lines)

    def _read(self, size: int, whole_lines: bool = True) -> str:
        try:
            return self._lines.read(size) + (self._lines.readline(LONGEST_LINE) if whole_lines else "")
        except UnicodeError as error:
            raise DataError(
                f"{self.name} is not {self.encoding} text throughout ({error}). "
                'Name its encoding, such as encoding="cp1252".'
            ) from None


def _encoding_of(start: bytes) -> str:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeError:
        from charset_normalizer import from_bytes

        guess = from_bytes(start, cp_isolation=_COMMON_ENCODINGS).best()
        return guess.encoding if guess else "utf-8"
    return "utf-8"
