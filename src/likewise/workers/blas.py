"""Limits on the threads of BLAS and OpenMP. They hold for the whole process, and callers overlap."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = Lock()
_limits: list[int] = []
_first: list[Any] = []  # the limiter that knows what the counts were before any


@cache
def _pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be found)

    return ThreadpoolController()


@contextmanager
def limited_to(threads: int) -> Iterator[None]:
    """The least limit in force applies, in whatever order they end."""
    with _lock:
        _limits.append(threads)
        limiter = _pools().limit(limits=min(_limits))
        if not _first:
            _first.append(limiter)
    try:
        yield
    finally:
        with _lock:
            _limits.remove(threads)
            if _limits:
                _pools().limit(limits=min(_limits))
            else:
                _first.pop().restore_original_limits()
