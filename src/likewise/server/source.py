"""Which model file to serve, and from where in the store to go on."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from likewise.errors import LikewiseError, ModelFileError, SettingsError
from likewise.recommender.recommender import Recommender, load
from likewise.server.replica import Replica
from likewise.storage.event_store import EventStore

log = logging.getLogger("likewise")

Version = tuple[int, int, int] | None


def mark(replica: Replica, base: str | None = None) -> None:
    """Write into the model which store it has absorbed and up to where, so that nothing counts twice."""
    replica.rec.metadata["store"] = {"id": replica.store.id, "position": replica.position, "base": base}


def absorbed(rec: Recommender, store: EventStore) -> int | None:
    """The position in a model's mark, if it has one of this store."""
    found = rec.metadata.get("store", {})
    if found.get("id") != store.id:
        return None
    if found["position"] > store.head():
        raise LikewiseError(
            f"The model has absorbed more changes than {store} holds, as after restoring an old backup "
            "of the store. Serve the model on a new store."
        )
    return int(found["position"])


def fingerprint_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Source:
    """What each process needs to find the current model for itself."""

    model: Path  # never written to
    home: Path  # the user's own file, model or data, beside which refits are kept
    store: str
    threads: int | None = None
    fingerprint: str | None = None  # of the data, where `model` is fitted afresh at each start

    def refit_path(self, store: EventStore) -> Path:
        return self.home.with_name(f"{self.home.stem}.refit-{store.id[:8]}.likewise")

    def versions(self, store: EventStore) -> tuple[Version, Version]:
        """Changes whenever `open` might give another model."""
        return _version(self.model), _version(self.refit_path(store))

    def open(self, store: EventStore, included: str | None = None) -> tuple[Replica, str]:
        """The latest refit of the model, or else the model, yet to catch up; and what it descends from."""
        rec, fingerprint = self._load_base()
        in_data = 0 if absorbed(rec, store) is not None else self._included(store, fingerprint, included)
        base = f"{fingerprint}:{in_data}"
        rec = self._load_refit(store, base) or rec
        if (position := absorbed(rec, store)) is None:
            return Replica(rec, store, included=in_data), base
        return Replica(rec, store, position=position), base

    def _load_base(self) -> tuple[Recommender, str]:
        while True:  # until both reads saw the same file
            version = _version(self.model)
            rec = load(self.model, threads=self.threads)
            fingerprint = self.fingerprint or fingerprint_of(self.model)
            if version == _version(self.model):
                return rec, fingerprint

    def _load_refit(self, store: EventStore, base: str) -> Recommender | None:
        path = self.refit_path(store)
        try:
            rec = load(path, threads=self.threads) if path.exists() else None
        except ModelFileError as error:  # the model and the store together hold all that it did
            log.warning("Passing over the latest refit: %s", error)
            return None
        return rec if rec is not None and rec.metadata.get("store", {}).get("base") == base else None

    def _included(self, store: EventStore, fingerprint: str, answer: str | None) -> int:
        if answer is not None:
            _settle(store, fingerprint, answer)
        if (included := store.included_in(fingerprint)) is not None:
            return included
        if count := store.count_events():
            raise LikewiseError(
                f"The store {store} holds {count:,} events, and {self.home.name} is new to it. Say which "
                "of them were in the data that it was fitted on, so that none is lost or counted twice:\n"
                "  --included none     it has none of them\n"
                "  --included export   it has those of the latest `likewise export`\n"
                "  --included all      it has every one\n"
                "A model from `likewise fit --store` knows this by itself."
            )
        store.note_model(fingerprint, 0)
        return 0


def _settle(store: EventStore, fingerprint: str, included: str) -> None:
    """Keep the user's answer in the store, so that a restart need not ask again."""
    if included in ("export", "all") and store.included_in(fingerprint) is not None:
        return  # these two words mean more each day, while the model's data stays as it was
    head = store.head()
    named = {"none": 0, "all": head, "export": store.exported()}
    position = int(included) if included.isdecimal() else named.get(included, -1)
    if position is None:
        raise SettingsError(f"Nothing was ever exported from {store}. Use --included none or --included all.")
    if not 0 <= position <= head:
        raise SettingsError(
            f"--included takes none, export, all or a position up to {head}, not {included!r}."
        )
    store.note_model(fingerprint, position)


def _version(path: Path) -> Version:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
