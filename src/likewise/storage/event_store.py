"""A durable, ordered log of live changes, in SQLite or PostgreSQL.

Each writer first updates the store's one header row and holds that lock until it commits. So changes
become visible in the order of their positions, which a PostgreSQL sequence would not promise, and a reader
needs to remember only the last position that it saw.
"""

import hashlib
import json
import secrets
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from likewise.storage.database import Database, StoreError

VERSION = 1
PAGE = 5_000  # changes a read; short reads never hold up an erasure

_TABLES = sa.MetaData()
_header = sa.Table(
    "likewise_store",
    _TABLES,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("salt", sa.Text, nullable=False),
    sa.Column("issued", sa.BigInteger, nullable=False),  # the highest position given out
    sa.Column("exported", sa.BigInteger),  # where the latest export ended
)
_changes = sa.Table(
    "likewise_changes",
    _TABLES,
    sa.Column(
        "position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
    ),
    sa.Column("kind", sa.Text),
    sa.Column("user_hash", sa.Text, index=True),
    sa.Column("key_hash", sa.Text, unique=True),
    sa.Column("body", sa.Text),
)
_models = sa.Table(
    "likewise_models",
    _TABLES,
    sa.Column("fingerprint", sa.Text, primary_key=True),
    sa.Column("included", sa.BigInteger, nullable=False),
)

# Built once: composing a statement costs more than running it.
_RESERVE = (
    _header.update()
    .where(_header.c.id == sa.bindparam("store"))
    .values(issued=_header.c.issued + sa.bindparam("count"))
    .returning(_header.c.issued)
)
_KNOWN_KEYS = sa.select(_changes.c.key_hash).where(_changes.c.key_hash.in_(sa.bindparam("keys")))
_INSERT = _changes.insert()
# Rows are emptied, not deleted. A delete makes SQLite shuffle other rows between pages, and the stale copies
# that this leaves would outlive the erasure of those rows, even with secure_delete.
_ERASE = (
    _changes.update()
    .where(_changes.c.user_hash == sa.bindparam("user"), _changes.c.position < sa.bindparam("before"))
    .values(kind=sa.null(), user_hash=sa.null(), key_hash=sa.null(), body=sa.null())
)
_AFTER = (
    sa.select(
        _changes.c.kind, _changes.c.body, _changes.c.user_hash, _changes.c.key_hash, _changes.c.position
    )
    .where(_changes.c.position > sa.bindparam("after"), _changes.c.kind.is_not(None))
    .order_by(_changes.c.position)
    .limit(PAGE)
)


class Kind(StrEnum):
    EVENT = "event"
    ITEM = "item"
    REMOVE = "remove"
    FORGET = "forget"


class Change(NamedTuple):
    kind: Kind
    body: dict[str, Any]
    user_hash: str | None = None
    key_hash: str | None = None  # of the sender's own id for an event, which makes a retry safe
    position: int = 0  # given by the store


def store_beside(path: Path) -> str:
    """Where a served file's changes are kept unless the user names a place."""
    return f"{path}.sqlite"


def user_bucket(user: str) -> int:
    """A cheap 16 bits of a user's hash, to narrow the search for whom a tombstone stands."""
    return zlib.crc32(user.encode()) & 0xFFFF


class EventStore:
    def __init__(self, location: str, *, create: bool = True) -> None:
        """Open the store at a database URL or at the path of a SQLite file."""
        self._database = Database(location, create=create)
        header = self._read_header() or (self._create() if create else None)
        if header is None:
            raise StoreError(f"There is no event store in {self}. `likewise serve` makes one.")
        if header.version != VERSION:
            raise StoreError(
                f"The event store {self} has format {header.version}, and this release reads "
                f"format {VERSION}. Upgrade Likewise."
            )
        self.id: str = header.id
        self._salt = bytes.fromhex(header.salt)

    def __str__(self) -> str:
        return str(self._database)

    def close(self) -> None:
        self._database.close()

    def user_hash(self, user: str | int) -> str:
        return f"{user_bucket(str(user)):04x}{self._hash(user)}"

    def event(self, fields: dict[str, Any], key: str | int | None = None) -> Change:
        key_hash = None if key is None else self._hash(key)
        return Change(Kind.EVENT, fields, self.user_hash(fields["user"]), key_hash)

    def tombstone(self, user: str | int) -> Change:
        """The change that erases a user's rows and stays in their place."""
        return Change(Kind.FORGET, {}, self.user_hash(user))

    def append(self, changes: Sequence[Change]) -> list[bool]:
        """Commit all or none. Tells for each whether it was new, and not a repeat of a key."""
        with self._database.transaction() as db:
            last = db.scalar(_RESERVE, {"store": self.id, "count": len(changes)})
            if last is None:
                raise StoreError(f"The event store {self} was replaced by another. Restart the server.")
            is_new = list(self._new_among(db, changes))
            placed = [
                change._replace(position=position)
                for position, change, new in zip(
                    range(last - len(changes) + 1, last + 1), changes, is_new, strict=True
                )
                if new
            ]
            if placed:
                db.execute(_INSERT, [one._asdict() | {"body": json.dumps(one.body)} for one in placed])
            erasures = [
                {"user": one.user_hash, "before": one.position} for one in placed if one.kind is Kind.FORGET
            ]
            if erasures:
                db.execute(_ERASE, erasures)
        if erasures:
            self._database.scrub()
        return is_new

    def pages(self, after: int = 0, *, included: int = 0) -> Iterator[list[Change]]:
        """The changes past a position, in order.

        Events up to `included` are left out, for a reader who has them already. It still gets those of
        users who came back after being forgotten, since their tombstone wipes all that it had of them.
        """
        query = _AFTER
        if included > after:
            forgotten = sa.select(_changes.c.user_hash).where(_changes.c.kind == Kind.FORGET).correlate(None)
            query = query.where(
                (_changes.c.kind != Kind.EVENT)
                | (_changes.c.position > included)
                | _changes.c.user_hash.in_(forgotten)
            )
        while True:
            with self._database.transaction() as db:
                rows = db.execute(query, {"after": after}).all()
            if rows:
                yield [Change(Kind(kind), json.loads(body), *rest) for kind, body, *rest in rows]
            if len(rows) < PAGE:
                return
            after = rows[-1].position

    def head(self) -> int:
        """The position of the latest change."""
        return self._value(sa.select(sa.func.max(_changes.c.position))) or 0

    def count_events(self) -> int:
        return self._value(sa.select(sa.func.count()).where(_changes.c.kind == Kind.EVENT)) or 0

    def exported(self) -> int | None:
        """The position at which the latest export ended."""
        return self._value(sa.select(_header.c.exported))

    def note_export(self, position: int) -> None:
        with self._database.transaction() as db:
            db.execute(_header.update().values(exported=position))

    def included_in(self, fingerprint: str) -> int | None:
        """Up to which position the data of a model fitted elsewhere held the events, if that was said."""
        return self._value(sa.select(_models.c.included).where(_models.c.fingerprint == fingerprint))

    def note_model(self, fingerprint: str, included: int) -> None:
        with self._locked() as db:
            db.execute(_models.delete().where(_models.c.fingerprint == fingerprint))
            db.execute(_models.insert().values(fingerprint=fingerprint, included=included))

    def _hash(self, label: str | int) -> str:
        return hashlib.blake2b(str(label).encode(), key=self._salt, digest_size=16).hexdigest()

    def _value(self, query: sa.Executable) -> int | None:
        with self._database.transaction() as db:
            value: int | None = db.scalar(query)
        return value

    @contextmanager
    def _locked(self) -> Iterator[sa.Connection]:
        with self._database.transaction() as db:
            db.scalar(_RESERVE, {"store": self.id, "count": 0})
            yield db

    @staticmethod
    def _new_among(db: sa.Connection, changes: Sequence[Change]) -> Iterator[bool]:
        keys = [change.key_hash for change in changes if change.key_hash]
        known = set(db.scalars(_KNOWN_KEYS, {"keys": keys})) if keys else set()
        for change in changes:
            yield change.key_hash is None or change.key_hash not in known
            known.add(change.key_hash)

    def _read_header(self) -> sa.Row[Any] | None:
        with self._database.transaction() as db:
            if not sa.inspect(db).has_table(_header.name):
                return None
            return db.execute(sa.text(f"SELECT * FROM {_header.name}")).first()  # any version's columns

    def _create(self) -> sa.Row[Any] | None:
        for _ in range(5):  # servers that start together race to create it
            with suppress(StoreError):
                return self._read_header() or self._create_tables()
            time.sleep(0.1)
        return self._read_header() or self._create_tables()

    def _create_tables(self) -> sa.Row[Any] | None:
        header = {"version": VERSION, "id": secrets.token_hex(8), "salt": secrets.token_hex(16), "issued": 0}
        with self._database.transaction() as db:
            _TABLES.create_all(db)
            db.execute(_header.insert().values(header))
        return self._read_header()
