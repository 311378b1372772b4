"""Users' lists that are asked for at the same moment are made together.

A block of histories costs much less than as many single ones. Nobody waits on a timer: a block takes only the
requests that have already arrived.
"""

import asyncio

from likewise.recommender.results import Recommendations
from likewise.server.lists import Asked
from likewise.server.live import Live

_MOST = 32  # at once, so that a crowd cannot hold the loop for long
# Of the loop, some microseconds each. A request that has arrived needs two to be parsed and routed.
_TURNS = 3


class Gatherer:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._waiting: dict[int, dict[asyncio.Future[Recommendations], str]] = {}

    def list_for(self, user: str, asked: Asked) -> asyncio.Future[Recommendations]:
        """Equal query strings share one `Asked`."""
        loop, group = asyncio.get_running_loop(), self._waiting.get(id(asked))
        if group is None or len(group) == _MOST:
            group = self._waiting[id(asked)] = {}
            loop.call_soon(self._answer, asked, group, _TURNS)
        group[future := loop.create_future()] = user
        return future

    def _answer(self, asked: Asked, group: dict[asyncio.Future[Recommendations], str], turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._answer, asked, group, turns - 1)
            return
        if self._waiting.get(id(asked)) is group:
            del self._waiting[id(asked)]
        wanted = {future: user for future, user in group.items() if not future.cancelled()}
        try:
            answers = self._live.rec.recommend_each(list(wanted.values()), **asked.keywords)
        except Exception as error:
            for future in wanted:
                future.set_exception(error)
            return
        for future, answer in zip(wanted, answers, strict=True):
            future.set_result(answer)
