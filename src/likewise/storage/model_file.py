"""A tree of stored parts to one file and back, with no pickle.

The file is a fixed prefix, then arrays and Parquet tables on 64-byte boundaries, then the tree as JSON.
Arrays are mapped, not read, so loading is quick and processes share them.
"""

import io
import json
import mmap
import os
import struct
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from likewise.errors import LikewiseError, ModelFileError
from likewise.storage.atomic import replacing
from likewise.storage.parts import PARTS

MAGIC = b"\x89LIKEWISE\r\n\x1a"
FORMAT_VERSION = 1

_PREFIX = struct.Struct("<12sIIQQ")  # magic, version, CRC32 of all that follows the prefix, tree offset, size
_ALIGNMENT = 64
FilePath = str | os.PathLike[str]


def is_model_file(path: FilePath) -> bool:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


def save(root: object, path: FilePath) -> None:
    with replacing(path, ModelFileError) as draft, draft.open("wb") as file:
        file.write(bytes(_PREFIX.size))
        writer = _Writer(file)
        tree = json.dumps(writer.node(root)).encode()
        tree_offset, _ = writer.append(tree)
        size = file.tell()
        file.seek(0)
        file.write(_PREFIX.pack(MAGIC, FORMAT_VERSION, writer.checksum, tree_offset, size))


def load(path: FilePath) -> Any:
    try:
        with Path(path).expanduser().open("rb") as file:
            prefix = file.read(_PREFIX.size)
            if not prefix or not MAGIC.startswith(prefix[: len(MAGIC)]):
                raise ModelFileError(
                    f"{path} is not a Likewise model file. To make one from data, fit first."
                )
            # Copy-on-write is still shared, and to Numba it is the same type as arrays fresh from a fit.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}.") from error
    advice = "Copy it again, or fit again."
    _, version, checksum, tree_offset, size = _PREFIX.unpack(prefix.ljust(_PREFIX.size, b"\xff"))
    if len(prefix) == _PREFIX.size and version > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {version}, newer than {FORMAT_VERSION}. Upgrade Likewise to read it."
        )
    if len(mapped) < size:
        raise ModelFileError(f"{path} is truncated: it ends after {len(mapped):,} bytes. {advice}")
    content = memoryview(mapped)
    if version < 1 or len(mapped) != size or zlib.crc32(content[_PREFIX.size :]) != checksum:
        raise ModelFileError(f"{path} is damaged: its checksum does not match. {advice}")
    try:
        return _Reader(content).value(json.loads(bytes(content[tree_offset:])))
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        LikewiseError,
        pl.exceptions.PolarsError,
    ) as error:
        raise ModelFileError(f"{path} is damaged: {error}. {advice}") from error


class _Writer:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.checksum = file, 0
        self.written: dict[int, tuple[object, Any]] = {}  # holds each array, so that its id is not reused

    def append(self, content: Any) -> tuple[int, int]:
        for chunk in (bytes(-self.file.tell() % _ALIGNMENT), content):
            offset = self.file.tell()
            self.file.write(chunk)
            self.checksum = zlib.crc32(chunk, self.checksum)
        return offset, len(content)

    def node(self, value: Any) -> Any:
        """JSON for a value: a scalar, or a list that starts with its kind."""
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case np.ndarray():
                if id(value) not in self.written:
                    place = self.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8))
                    self.written[id(value)] = value, ["array", *place, value.dtype.str, value.shape]
                return self.written[id(value)][1]
            case pl.Series():
                return ["series", *self._table(value.to_frame())]
            case pl.DataFrame():
                return ["frame", *self._table(value)]
            case pl.LazyFrame():
                return ["lazy", *self._table(value.collect())]
            case dict():
                return ["dict", *([self.node(key), self.node(entry)] for key, entry in value.items())]
            case list() | tuple():
                return ["list" if isinstance(value, list) else "tuple", *map(self.node, value)]
        name = type(value).__name__
        if PARTS.get(name) is not type(value):
            raise ModelFileError(f"A {name} cannot be saved in a model file.")
        value = value.for_file() if hasattr(value, "for_file") else value
        return ["part", name, {field.name: self.node(getattr(value, field.name)) for field in fields(value)}]

    def _table(self, frame: pl.DataFrame) -> tuple[int, int]:
        # Parquet holds only the values. Arrow's buffers could still hold the text of rows filtered out.
        packed = io.BytesIO()
        frame.write_parquet(packed, compression="lz4", statistics=False)
        return self.append(packed.getbuffer())


class _Reader:
    def __init__(self, content: memoryview) -> None:
        self.content = content
        self.arrays: dict[str, Any] = {}

    def value(self, node: Any) -> Any:
        match node:
            case ["array", offset, size, dtype, shape]:
                array = np.frombuffer(self.content[offset : offset + size], dtype).reshape(shape)
                return self.arrays.setdefault(str(node), array)
            case ["series" | "frame" | "lazy" as kind, offset, size]:
                table = pl.scan_parquet(io.BytesIO(self.content[offset : offset + size]))
                if kind == "lazy":
                    return table
                frame = table.collect().rechunk()
                return frame.to_series() if kind == "series" else frame
            case ["dict", *entries]:
                return {self.value(key): self.value(entry) for key, entry in entries}
            case ["list" | "tuple" as kind, *entries]:
                return (list if kind == "list" else tuple)(map(self.value, entries))
            case ["part", name, settings]:
                if name not in PARTS:
                    raise ValueError(
                        f"it holds a {name}, which is unknown here (import the module that defines it)"
                    )
                part = PARTS[name](**{field: self.value(entry) for field, entry in settings.items()})
                if hasattr(part, "check"):
                    part.check()
                return part
        return node
