"""Fit a store's changes into a model: the nightly `likewise fit --store`, and each timed refit."""

from contextlib import closing
from pathlib import Path

from likewise.models.base import Model
from likewise.recommender.recommender import Recommender
from likewise.server.replica import Replica
from likewise.server.source import Source, absorbed, fingerprint_of, mark
from likewise.storage.event_store import EventStore


def absorb_store(
    rec: Recommender, store: str, model_file: Path | None = None, model: Model | None = None
) -> Recommender:
    """Refit on the model's own data plus all in the store that it lacks. A fresh fit lacks everything.

    `model` is the one to fit, so that `rec` may be a cheap one that only carries the data.
    """
    with closing(EventStore(store, create=False)) as opened:
        included = opened.included_in(fingerprint_of(model_file)) if model_file else None
        replica = Replica(rec, opened, position=absorbed(rec, opened) or 0, included=included or 0)
        return _refitted(replica, model=model)


def write_refit(source: Source) -> None:
    """Put a newer model where the workers look for one."""
    with closing(EventStore(source.store, create=False)) as store:
        replica, base = source.open(store)
        _refitted(replica, base).save(source.refit_path(store))


def _refitted(replica: Replica, base: str | None = None, model: Model | None = None) -> Recommender:
    replica.catch_up()
    replica = Replica(replica.rec.refit(model), replica.store, position=replica.position)
    replica.catch_up()  # someone forgotten during the fit must not reach the file
    mark(replica, base)
    return replica.rec
