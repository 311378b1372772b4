import random
from contextlib import closing

import pytest

import likewise as lw
from likewise.server.replica import Replica
from likewise.storage.event_store import Change, EventStore, Kind


@pytest.mark.parametrize("seed", range(3))
def test_a_replay_ends_where_the_same_calls_one_by_one_do(shop, tmp_path, seed):
    chance, direct = random.Random(seed), lw.load(shop)
    users, items = ["buyer1", "buyer2", "new1", "new2"], [f"sku{number}" for number in range(6, 18)]
    with closing(EventStore(str(tmp_path / "db"))) as store:
        for step in range(70):
            user, item = chance.choice(users), chance.choice(items)
            match chance.choices(list(Kind), weights=[6, 3, 1, 1])[0]:
                case Kind.EVENT:
                    direct.record(event := {"user": user, "item": item, "weight": 1, "time": 1.7e9 + step})
                    store.append([store.event(event)])
                case Kind.ITEM:
                    direct.add_items([row := {"item": item, "title": f"Take {step}"}])
                    store.append([Change(Kind.ITEM, row)])
                case Kind.REMOVE:
                    direct.remove_items([item])
                    store.append([Change(Kind.REMOVE, {"item": item})])
                case Kind.FORGET:
                    direct.forget(user)
                    store.append([store.tombstone(user)])
        replica = Replica(lw.load(shop), store)
        replica.catch_up()
        assert (replica.position, replica.skipped) == (store.head(), 0)

    def state(rec):
        titles = {item: title for item in rec.items if (title := rec.item(item)["title"])}
        histories = {user: sorted(rec.history(user).select("item", "weight").rows()) for user in rec.users}
        return titles, histories

    assert state(replica.rec) == state(direct)
