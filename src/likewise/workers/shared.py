"""Handing Python objects between processes through shared storage, with their arrays mapped and never copied.

These files are scratch, like Dask's own messages, which are pickles too. Model files hold no pickle.
"""

import mmap
import pickle
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

_SMALLEST_MAPPED = 2**16  # bytes; smaller arrays travel inside the pickle
_ALIGNMENT = 64
_maps: WeakValueDictionary[str, mmap.mmap] = WeakValueDictionary()

Place = tuple[str, int, int]  # a file, an offset and a size


def put(value: object, folder: Path) -> str:
    """Write a value and return its name. An array that is on shared storage already is only referred to."""
    import cloudpickle

    name = str(folder / uuid.uuid4().hex)
    places: list[Place] = []
    with Path(name).open("wb") as file:

        def keep_inside(buffer: pickle.PickleBuffer) -> bool:
            content = buffer.raw()
            if len(content) >= _SMALLEST_MAPPED:
                places.append(_place_of(content) or (name, _append(file, content), len(content)))
            return len(content) < _SMALLEST_MAPPED

        pickled = cloudpickle.dumps(value, protocol=5, buffer_callback=keep_inside)
        file.write(_append(file, pickle.dumps((pickled, places))).to_bytes(8))
    return name


def get(name: str) -> Any:
    content = _mapped(name)
    pickled, places = pickle.loads(content[int.from_bytes(content[-8:]) :])
    return pickle.loads(
        pickled, buffers=[_mapped(file)[start : start + size] for file, start, size in places]
    )


def concatenated(pieces: Iterable[NDArray[Any]], folder: Path) -> NDArray[Any]:
    """As one mapped array, with only a piece in memory at a time."""
    path = folder / uuid.uuid4().hex
    with path.open("wb") as file:
        for piece in pieces:
            file.write(np.ascontiguousarray(piece).data)
            if place := _place_of(piece):
                _release(_maps[place[0]])
    return np.frombuffer(_mapped(str(path)), piece.dtype) if path.stat().st_size else piece


def _append(file: BinaryIO, content: Any) -> int:
    file.write(bytes(-file.tell() % _ALIGNMENT))
    start = file.tell()
    file.write(content)
    return start


def _mapped(name: str) -> memoryview:
    if (found := _maps.get(name)) is None:
        with Path(name).open("rb") as file:
            found = _maps[name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return memoryview(found)


def _place_of(content: Any) -> Place | None:
    array = content if isinstance(content, np.ndarray) else np.frombuffer(content, np.uint8)
    for name, mapped in list(_maps.items()):
        if 0 <= (start := array.ctypes.data - np.frombuffer(mapped, np.uint8).ctypes.data) < len(mapped):
            return name, start, array.nbytes
    return None


def _release(mapped: mmap.mmap) -> None:
    if hasattr(mapped, "madvise"):  # not on Windows
        mapped.madvise(mmap.MADV_DONTNEED)
