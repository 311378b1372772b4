"""Bytes in any encoding to blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedIOBase

import chardet

from likewise.data.sources.limits import LARGEST_FIELD, LONGEST_LINE
from likewise.errors import DataError

BLOCK = 1 << 22

_START = 1 << 16
_ASCII_LINES = re.compile(rb"^[\x01-\x7f]+$\n?", re.MULTILINE)
_USUAL = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_OTHER_SCRIPTS = ["cp1251", "cp932", "gb18030", "cp949"]


class Text:
    """Every kind of line end comes out as `\\n`. `start` is enough to tell the format by."""

    def __init__(self, stream: BufferedIOBase, name: str, encoding: str | None) -> None:
        first = stream.read(BLOCK)
        self.name, self.encoding = name, codecs.lookup(encoding or _encoding_of(first)).name
        self._chunks = self._in_utf8(first, stream)
        self._unread = bytearray(next(self._chunks).removeprefix(codecs.BOM_UTF8))
        end = self._line_end(self._line_end(_START))
        self.start = codecs.getincrementaldecoder("utf-8")("replace").decode(self._unread[:end])
        if len(re.findall("[\0-\x08]", self.start[:50])) > 2:
            raise self._undecodable()

    def skip_lines(self, count: int) -> None:
        for _ in range(count):
            self._take(self._line_end(0))

    def blocks(self, quote: bytes = b"") -> Iterator[bytes]:
        """With `quote`, a block does not end inside a quoted field."""
        while end := self._line_end(BLOCK):
            if quote and quote in self._unread and self._unread.count(quote, 0, end) % 2:
                end = self._closing(quote, end)
            self.check_lines(block := self._take(end))
            yield block

    def rest(self, most: int) -> bytes | None:
        """None if there is more than that."""
        while len(self._unread) <= most:
            if not self._fill():
                return self._take(len(self._unread))
        return None

    def decode(self, block: bytes) -> str:
        try:
            return block.decode()
        except UnicodeError:
            raise self._undecodable() from None

    def check_lines(self, block: bytes) -> None:
        if len(block) >= LONGEST_LINE and max(map(len, block.split(b"\n"))) >= LONGEST_LINE:
            limit = LONGEST_LINE // 10**6
            raise DataError(f"{self.name} has a line past the limit of {limit} MB. Write a row a line.")

    def _line_end(self, start: int) -> int:
        """Just past the first line end from here on, or wherever the text or the limit on a line runs out."""
        while (end := self._unread.find(b"\n", start)) < 0:
            if len(self._unread) - start > LONGEST_LINE or not self._fill():
                return len(self._unread)
        return end + 1

    def _closing(self, quote: bytes, start: int) -> int:
        end = start
        while end - start <= LARGEST_FIELD and (further := self._line_end(end)) > end:
            if self._unread.count(quote, end, further) % 2:
                return further
            end = further
        return start

    def _fill(self) -> bool:
        chunk = next(self._chunks, None)
        self._unread += chunk or b""
        return chunk is not None

    def _take(self, size: int) -> bytes:
        block = bytes(memoryview(self._unread)[:size])
        del self._unread[:size]
        return block

    def _in_utf8(self, chunk: bytes, stream: BufferedIOBase) -> Iterator[bytes]:
        """UTF-8 goes through as it is: the parsers check it."""
        decoder, after_return = codecs.getincrementaldecoder(self.encoding)(), False
        while True:
            try:
                text = chunk if self.encoding == "utf-8" else decoder.decode(chunk, final=not chunk).encode()
            except UnicodeError:
                raise self._undecodable() from None
            text, after_return = text.removeprefix(b"\n" * after_return), text.endswith(b"\r")
            yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
            if not chunk:
                return
            chunk = stream.read(BLOCK)

    def _undecodable(self) -> DataError:
        return DataError(
            f"{self.name} is not {self.encoding} text throughout. Unpack it if it is an archive, or "
            'name its encoding, such as encoding="cp1252".'
        )


def _encoding_of(start: bytes) -> str:
    """Lines of plain ASCII would drown out the rest, and a lone accent fits any script's code page."""
    telling = _ASCII_LINES.sub(b"", start)
    candidates = _USUAL + _OTHER_SCRIPTS * bool(re.search(rb"[\x80-\xff]{4}", telling))
    return chardet.detect(telling, include_encodings=candidates)["encoding"] or "utf-8"
