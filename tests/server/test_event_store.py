import random
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from likewise.storage import event_store
from likewise.storage.database import StoreError
from likewise.storage.event_store import Change, EventStore, Kind


@pytest.fixture
def store(store_url):
    with closing(EventStore(store_url)) as opened:
        yield opened


def everything(store, after=0, **options):
    return [change for page in store.pages(after, **options) for change in page]


def test_changes_come_back_exactly_and_in_order(store):
    bodies = [{"user": user, "item": "寿司"} for user in ("007", 7, "a\0b", "'); --", 2**70)]
    store.append([store.event(body) for body in bodies])
    assert [change.body for change in everything(store)] == bodies
    assert [change.body for change in everything(store, 3)] == bodies[3:]


def test_a_long_log_is_read_in_pages(store):
    count = event_store.PAGE + 1
    store.append([Change(Kind.REMOVE, {"item": item}) for item in range(count)])
    assert [len(page) for page in store.pages()] == [count - 1, 1]


def test_a_repeated_key_counts_once(store):
    def event(key):
        return store.event({"user": "u", "item": "A"}, key)

    assert store.append([event("7"), event("7"), event(None), event(None)]) == [True, False, True, True]
    assert store.append([event(7), event("8")]) == [False, True]
    assert store.count_events() == 4


def test_a_follower_misses_nothing_that_racing_writers_commit(store_url):
    start = threading.Barrier(4)

    def write(writer):
        start.wait()  # they race to create the store, too
        with closing(EventStore(store_url)) as store:
            for number in range(15):
                batch = [store.event({"user": writer, "item": number})] * (1 + 40 * (writer == 0))
                store.append([*batch, store.event({"user": "shared", "item": number}, key=number)])

    seen = []
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, writer) for writer in range(3)]
        start.wait()
        with closing(EventStore(store_url)) as store:
            finished = False
            while not finished:
                finished = all(writer.done() for writer in writers)
                seen += everything(store, seen[-1].position if seen else 0)
    assert [writer.exception() for writer in writers] == [None] * 3
    assert len(seen) == 15 * (41 + 1 + 1 + 1)


def test_a_tombstone_takes_the_place_of_a_users_earlier_rows(store):
    store.append([store.event({"user": user, "item": "A"}) for user in (7, "7", "007")])
    store.append([store.tombstone("7"), store.event({"user": "7", "item": "B"})])
    assert [(change.kind, change.body) for change in everything(store)] == [
        ("event", {"user": "007", "item": "A"}),
        ("forget", {}),
        ("event", {"user": "7", "item": "B"}),
    ]


def test_no_byte_of_a_forgotten_user_stays_in_the_sqlite_files(tmp_path):
    chance = random.Random(0)
    users = [f"person-{number:03}" for number in range(100)]
    with closing(EventStore(str(tmp_path / "db"))) as store:
        events = [{"user": chance.choice(users), "text": "y" * chance.randrange(300)} for _ in range(3000)]
        store.append([store.event(event, f"{event['user']}/{key}") for key, event in enumerate(events)])
        for user in users:
            assert any(user.encode() in file.read_bytes() for file in tmp_path.iterdir())
            store.append([store.tombstone(user)])
            assert not any(user.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_newer_format_is_refused(tmp_path):
    EventStore(str(tmp_path / "db")).close()
    with closing(sqlite3.connect(tmp_path / "db")) as db, db:
        db.execute("UPDATE likewise_store SET version = 2")
    with pytest.raises(StoreError, match="format 2"):
        EventStore(str(tmp_path / "db"))


def test_another_kind_of_file_is_refused_and_left_alone(orders):
    before = orders.read_bytes()
    with pytest.raises(StoreError, match="not a database"):
        EventStore(str(orders))
    assert orders.read_bytes() == before


def test_reading_a_mistyped_path_creates_nothing(tmp_path):
    with pytest.raises(StoreError, match="no event store"):
        EventStore(str(tmp_path / "typo"), create=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:", "unheard-of:///db", "://"])
def test_a_store_must_be_a_durable_database(url):
    with pytest.raises(StoreError, match="must be"):
        EventStore(url)


def test_errors_keep_the_password_to_themselves(postgres):
    with pytest.raises(StoreError, match="does not exist") as failure:
        EventStore(postgres.replace("@", ":hunter2@") + "_missing?password=hunter2")
    assert "hunter2" not in str(failure.value)
