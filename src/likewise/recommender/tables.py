"""Lists for many users or items at once, as Polars frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from likewise.kernels.select import Top
from likewise.models.context import Queries
from likewise.recommender.chain import SOURCES, Chain, Lists
from likewise.recommender.selection import Selection
from likewise.workers.threads import ONE_THREAD, Workers, report, spans

_SOURCES = pl.Series("source", SOURCES)
_MOST_ROWS = 2**15  # of a block's result
_FEWEST_BLOCKS = 16  # whatever the threads, since BLAS rounds differently in blocks of another size
_BLOCKS_A_FRAME = 64


@dataclass(frozen=True)
class Batch:
    """The lists of many askers: users, or items that want their similar ones."""

    askers: pl.Series
    queries: Callable[[slice], Queries]
    chain: Chain
    selection: Selection
    items: pl.Series

    def frames(self, workers: Workers, askers: slice | None = None) -> Iterator[pl.DataFrame]:
        """In order, and at least one."""
        askers, depth = askers or slice(0, len(self.askers)), self.selection.offset + self.selection.n
        count = askers.stop - askers.start
        size = min(max(count // _FEWEST_BLOCKS, 16), 2048, max(_MOST_ROWS // max(depth, 1), 1))
        blocks = spans(count, size, askers.start) or [askers]
        for some in spans(len(blocks), max(_BLOCKS_A_FRAME, 8 * workers.threads)):
            parts: list[Lists] = []
            with ONE_THREAD.bound():
                for lists in workers.stream(self._lists, blocks[some]):
                    parts.append(lists)
                    report("Making lists", some.start + len(parts), len(blocks))
            yield self._frame(Lists.stack(parts), blocks[some.start].start)

    def part(self, askers: slice) -> pl.DataFrame:
        return pl.concat(self.frames(ONE_THREAD, askers))

    def _lists(self, block: slice) -> Lists:
        queries = self.queries(block)
        return self.selection.lists(self.chain, queries, self.selection.hidden(queries))

    def _frame(self, lists: Lists, first_asker: int) -> pl.DataFrame:
        filled = Top(lists.keys).filled
        rows, places = (each.astype(np.int32) for each in np.nonzero(filled))
        found = Top(lists.keys[filled])
        first_rank = min(self.selection.offset, len(self.items)) + 1
        return pl.DataFrame(
            [
                self.askers.gather(rows + first_asker),
                pl.Series("rank", places + first_rank),
                self.items.gather(found.columns),
                pl.Series("score", found.scores),
                _SOURCES.gather(lists.sources[filled]),
            ]
        )
