"""Tiles of rows on a Dask cluster. Dask schedules and retries; data moves through shared storage."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from likewise.errors import LikewiseError, SettingsError, needs_extra
from likewise.workers import shared
from likewise.workers.memory import keep_scratch_memory
from likewise.workers.threads import Block, Result, Stackable, Workers, report

_TILE_ENTRIES = 1_000_000
_MOST_TILES = 256  # each is an open file while they are joined


@dataclass(frozen=True)
class Cluster(Workers):
    """`map` and `stream` stay on this machine's threads, since their work may write to shared memory."""

    remote: ClassVar[bool] = True

    client: Any
    scratch: Path

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (1,)  # what work that mentions the cluster finds on a worker

    @classmethod
    @contextmanager
    def using(cls, cluster: Any, threads: int, beside: Path | None) -> Iterator["Cluster"]:
        """From a client or a scheduler's address. Scratch files go beside the output."""
        with needs_extra("dask"):
            from distributed import Client
        with ExitStack() as stack:
            try:
                client = (
                    stack.enter_context(Client(cluster, set_as_default=False))
                    if isinstance(cluster, str)
                    else cluster
                )
            except (OSError, ValueError) as error:
                raise LikewiseError(f"Cannot reach the Dask scheduler: {error}") from error
            if not isinstance(client, Client):
                raise SettingsError(
                    f"cluster= takes a dask.distributed Client or an address, not {cluster!r}."
                )
            folder = beside.parent if beside else None
            try:
                scratch = stack.enter_context(
                    tempfile.TemporaryDirectory(".scratch", ".likewise-", folder, ignore_cleanup_errors=True)
                )
            except OSError as error:
                raise LikewiseError(f"Cannot write in {folder}: {error.strerror}.") from error
            yield cls(threads, client, Path(scratch).resolve())

    def tile_size(self, entries: int) -> int:
        return max(_TILE_ENTRIES, entries // _MOST_TILES)

    def tiles(self, indptr: Any) -> list[slice]:
        starts = np.searchsorted(indptr, np.arange(0, max(indptr[-1], 1), self.tile_size(int(indptr[-1]))))
        cuts = np.unique(np.append(starts, len(indptr) - 1)).tolist()
        return [slice(start, stop) for start, stop in pairwise(cuts)] or [slice(0, 0)]

    def spread(
        self, work: Callable[[Block], Result], blocks: Sequence[Block], task: str = ""
    ) -> list[Result]:
        from distributed import KilledWorker

        job = partial(_run, shared.put(work, self.scratch), self.scratch)
        futures = self.client.map(job, blocks, pure=False)
        try:
            results = []
            for done, future in enumerate(futures, 1):
                results.append(shared.get(future.result()))
                report(task, done, len(futures))
            return results
        except KilledWorker as error:
            raise LikewiseError(
                "Workers keep dying on one tile, most likely for want of memory. Give each more."
            ) from error
        finally:
            self.client.cancel(futures)

    def stacked(
        self, work: Callable[[Block], Stackable], blocks: Sequence[Block], task: str = ""
    ) -> Stackable:
        parts = self.spread(work, blocks, task)
        return type(parts[0]).stack(parts, partial(shared.concatenated, folder=self.scratch))


def _run(job: str, scratch: Path, block: Any) -> str:
    if not Path(job).exists():
        raise LikewiseError(
            f"A worker cannot see {scratch.parent}. Give an output= on storage that all machines share."
        )
    keep_scratch_memory()
    return shared.put(shared.get(job)(block), scratch)
