"""Turning what a caller names (a user, likes, words, items) into positions, histories and a chain."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from likewise.data.ids import Id, text_form
from likewise.data.live_events import Event
from likewise.errors import QueryError, UnknownIdError, did_you_mean
from likewise.kernels.jit import Ints
from likewise.models.context import Queries
from likewise.recommender.chain import CONTENT, PERSONAL, Chain
from likewise.recommender.fitted import Fitted
from likewise.recommender.given import several
from likewise.recommender.histories import with_events
from likewise.recommender.live import Live
from likewise.recommender.views import Steered

_MOST_COMPARED = 5000  # ids that a misspelt one is compared with


class Visitor(TypedDict, total=False):
    liked: Iterable[Id] | None
    disliked: Iterable[Id] | None
    about: str | None


@dataclass(slots=True)
class Question:
    fitted: Fitted
    query: Queries
    chain: Chain
    skipped: list[Id]


def question(
    live: Live, user: Any, liked: Any = None, disliked: Any = None, about: Any = None, **unknown: Any
) -> Question:
    """Likes and dislikes go on top of the user's history, for this question alone."""
    if unknown:
        raise QueryError(
            f"There is no keyword {next(iter(unknown))!r} here. There are: liked, disliked, about."
        )
    fitted, query = live.query(user)
    skipped: list[Id] = []
    if liked is not None or disliked is not None:
        opinions = [(item, 1) for item in several(liked)] + [(item, -1) for item in several(disliked)]
        items = positions_of(live, fitted, [item for item, _ in opinions])
        skipped = [item for (item, _), position in zip(opinions, items, strict=True) if position < 0]
        events = [
            Event(0, 0, opinion=opinion) for (_, opinion), at in zip(opinions, items, strict=True) if at >= 0
        ]
        if events:
            rows = np.zeros(len(events), np.int32)
            history = with_events(query.histories, rows, items[items >= 0], events, fitted.context.n_items)
            query = Queries(history, query.users)
    if about is None or about == "":
        return Question(fitted, query, Chain(fitted, fitted.scorer), skipped)
    if not isinstance(about, str):
        raise QueryError(f'about= takes words, such as "spicy tuna", not {about!r}.')
    taste = fitted.scorer if len(query.histories.seen.indices) else None
    content = fitted.context.content
    steered = Steered(content.of_words(about), content.of_tag(about), fitted.popularity, taste)
    return Question(
        fitted, query, Chain(fitted, steered, PERSONAL if taste else CONTENT, needs_history=False), skipped
    )


def positions_of(live: Live, fitted: Fitted, items: Any) -> Ints:
    """-1 for an item that this state does not know."""
    positions = live.items.find_many(several(items))
    positions[positions >= fitted.context.n_items] = -1
    return positions


def known_positions(live: Live, fitted: Fitted, items: Any) -> Ints:
    positions = positions_of(live, fitted, items)
    if (positions < 0).any():
        wrong = text_form(several(items)[int(np.argmax(positions < 0))])
        raise UnknownIdError(f"There is no item {wrong!r}.{_suggestion(live, fitted, wrong)}")
    return positions


def _suggestion(live: Live, fitted: Fitted, wrong: str) -> str:
    titled = fitted.catalogue.search(wrong, 3).tolist()
    if titled and not wrong.isdecimal():
        names = (
            f"{item!r} ({fitted.title(at)})"
            for at, item in zip(titled, live.items.labels(titled), strict=True)
        )
        return f" Did you mean {' or '.join(names)}?"
    labels = live.items.ids().labels.cast(str)
    if len(labels) > _MOST_COMPARED:
        labels = labels.filter(labels.str.starts_with(wrong[:2])).head(_MOST_COMPARED)
    return did_you_mean(wrong[:200], labels)
