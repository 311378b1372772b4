"""`store-v1.sqlite` holds made-up changes in format 1. Every later release must open it: never rewrite it."""

import shutil
from contextlib import closing
from pathlib import Path

import likewise as lw
from likewise.server.absorb import absorb_store
from likewise.storage.event_store import EventStore


def test_a_store_of_format_1_is_read_and_written(tmp_path):
    path = str(shutil.copy(Path(__file__).with_name("store-v1.sqlite"), tmp_path))
    rows = [{"user": user, "item": item, "rating": 4} for user in ("ann", "gone") for item in "ABC"]
    rec = absorb_store(lw.fit(rows, model=lw.Popular(), scale=(1, 5)), path)

    assert sorted(rec.users) == ["ann", "bo"]
    assert rec.history("bo").select("item", "rating").rows() == [("A", 5)]
    assert {found.item: found.title for found in rec.recommend("bo")} == {"B": None, "D": "寿司"}
    with closing(EventStore(path, create=False)) as store:
        assert (store.exported(), store.included_in("made-up")) == (2, 1)
        events = [store.event({"user": "bo", "item": "A"}, key) for key in ("first", "new")]
        assert store.append(events) == [False, True]
