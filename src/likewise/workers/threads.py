"""Blocks of rows on a thread pool, with progress reports and a prompt Ctrl-C."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from likewise.errors import SettingsError, whole_number
from likewise.workers.blas import limited_to

Block = TypeVar("Block")
Result = TypeVar("Result")

Join = Callable[[Iterable[NDArray[Any]]], NDArray[Any]]


def concatenated(pieces: Iterable[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate(list(pieces))


class HasRows(Protocol):
    @classmethod
    def stack(cls, parts: Sequence[Self], join: Join = ...) -> Self: ...


Stackable = TypeVar("Stackable", bound=HasRows)

Watcher = Callable[[str, int, int], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Have long work call `watcher(task, done, total)`, as progress bars need."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(task: str, done: int, total: int) -> None:
    if task and (watcher := _watcher.get()):
        watcher(task, done, total)


def spans(count: int, size: int, first: int = 0) -> list[slice]:
    """Cut `count` rows into blocks of `size`."""
    stop = first + count
    return [slice(start, min(start + size, stop)) for start in range(first, stop, size)]


@dataclass(frozen=True)
class Workers:
    """A number of threads to work with. A cluster takes over `tiles`, `spread` and `stacked`."""

    remote: ClassVar[bool] = False

    threads: int

    @classmethod
    def of(cls, threads: int | None) -> "Workers":
        """`None` stands for every core that this process may use."""
        if threads is None:
            allowed = getattr(os, "sched_getaffinity", None)
            return cls(len(allowed(0)) if allowed else os.cpu_count() or 1)
        return cls(whole_number("threads", threads, 1, SettingsError))

    def bound(self) -> AbstractContextManager[None]:
        """Keep BLAS and OpenMP to these threads."""
        return limited_to(self.threads)

    def tiles(self, indptr: NDArray[np.int64]) -> list[slice]:
        """The rows with these offsets, in parts that one process can hold."""
        return [slice(0, len(indptr) - 1)]

    def spread(
        self, work: Callable[[Block], Result], blocks: Sequence[Block], task: str = ""
    ) -> list[Result]:
        """`map`, for work that only reads what it is given and returns what it makes."""
        return self.map(work, blocks, task)

    def stacked(
        self, work: Callable[[Block], Stackable], blocks: Sequence[Block], task: str = ""
    ) -> Stackable:
        """The blocks' results, one above the other."""
        parts = self.spread(work, blocks, task)
        return parts[0] if len(parts) == 1 else type(parts[0]).stack(parts, self._concatenated)

    def _concatenated(self, pieces: Iterable[NDArray[Any]]) -> NDArray[Any]:
        """On threads, since filling fresh memory is slow enough to hold up the other cores."""
        parts = list(pieces)
        starts = [0, *accumulate(map(len, parts))]
        whole = np.empty(starts[-1], parts[0].dtype)
        shares = spans(len(parts), -(-len(parts) // self.threads) if starts[-1] > 2**20 else len(parts))
        self.map(
            lambda some: np.concatenate(parts[some], out=whole[starts[some.start] : starts[some.stop]]),
            shares,
        )
        return whole

    def by_tiles(self, work: Callable[[slice], Stackable], indptr: NDArray[np.int64]) -> Stackable:
        return self.stacked(work, self.tiles(indptr))

    def summed(self, work: Callable[[slice], NDArray[Any]], indptr: NDArray[np.int64]) -> NDArray[Any]:
        """The sum of the tiles' results."""
        return reduce(np.add, self.spread(work, self.tiles(indptr)))

    def map(self, work: Callable[[Block], Result], blocks: Sequence[Block], task: str = "") -> list[Result]:
        return list(self.stream(work, blocks, task))

    def stream(
        self,
        work: Callable[[Block], Result],
        blocks: Iterable[Block],
        task: str = "",
        total: int = 0,
        ahead: int = 4,
    ) -> Iterator[Result]:
        """Results in the order of the blocks, with about `ahead` for each thread in memory at a time."""
        total = len(blocks) if isinstance(blocks, Sized) else total
        results = map(work, blocks) if min(self.threads, total) <= 1 else self._pooled(work, blocks, ahead)
        for done, result in enumerate(results, 1):
            report(task, done, total)
            yield result

    def _pooled(
        self, work: Callable[[Block], Result], blocks: Iterable[Block], ahead: int
    ) -> Iterator[Result]:
        pool = ThreadPoolExecutor(self.threads)
        pending: deque[Future[Result]] = deque()
        try:
            with ONE_THREAD.bound():  # the blocks already fill the cores
                for block in blocks:
                    pending.append(pool.submit(work, block))
                    if len(pending) > ahead * self.threads:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


ONE_THREAD = Workers(1)
