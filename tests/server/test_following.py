"""Servers and models staying in step with a store."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

import likewise as lw
from likewise.cli import main


def purchase(user="new", item="sku1"):
    return {"user": user, "item": item, "weight": 1}


def test_two_servers_see_each_others_changes(serving, shop, store_url, eventually):
    with serving(shop, store_url) as one, serving(shop, store_url) as other:
        one.delete("/v1/users/buyer1").raise_for_status()
        one.record(purchase())
        eventually(lambda: other.bought("new") == {"sku1": 1})
        assert other.bought("buyer1") == {}
        other.delete("/v1/users/new").raise_for_status()
        eventually(lambda: one.bought("new") == {})


def test_reads_see_whole_batches_while_events_and_items_arrive(serving, shop):
    def write():
        for number in range(12):
            api.put(f"/v1/items/new{number}", json={"title": f"New {number}"}).raise_for_status()
            api.record(purchase(item="sku1"), purchase(item="sku2"))

    with serving(shop) as api, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            bought = api.bought("new")
            assert bought.get("sku1") == bought.get("sku2")
            assert len(set(api.items("/v1/users/buyer1/recommendations", n=5))) == 5
        writing.result()
        assert api.bought("new") == {"sku1": 12, "sku2": 12}


def test_a_forgotten_user_stays_forgotten_on_the_old_model_file(serving, guide):
    with serving(guide) as api:
        api.record({"user": "d001", "item": "p02", "rating": 5, "text": "Zanzibarian hospitality"})
        api.delete("/v1/users/d001").raise_for_status()
        kept = b"".join(file.read_bytes() for file in guide.parent.glob("*.sqlite*"))
        assert b"forget" in kept and b'"d001"' not in kept and b"Zanzibarian" not in kept
    with serving(guide) as api:
        assert api.get("/v1/users/d001").status_code == 404
        assert {one["source"] for one in api.get("/v1/users/d001/recommendations").json()} == {"popular"}


@contextmanager
def outage(url):
    if url.startswith("sqlite"):
        file = Path(url.removeprefix("sqlite:///"))
        moved = file.rename(file.with_name("moved"))
        yield
        moved.rename(file)
        return
    server, _, name = url.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        yield
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_while_the_store_is_down_writes_get_503_and_reads_go_on(serving, shop, store_url, eventually):
    with serving(shop, store_url) as api:
        with outage(store_url):
            assert api.post("/v1/events", json=[purchase()]).status_code == 503
            assert api.delete("/v1/users/buyer1").status_code == 503
            assert api.items("/v1/users/buyer1/recommendations")
            assert api.get("/health").json() == {"status": "ok", "store": "down"}
        eventually(lambda: api.get("/health").json()["store"] == "up")
        api.record(purchase())
        assert api.bought("new") == {"sku1": 1}


def test_fit_with_the_store_is_swapped_in_and_counts_nothing_twice(serving, shop, orders, eventually):
    def nightly(source):
        model = ["--model", "item-knn"] if source == orders else []
        assert main(["fit", str(source), *model, "--store", f"{shop}.sqlite", "-o", str(fresh)]) == 0

    fresh = shop.with_name("fresh.likewise")
    with serving(shop) as api:
        api.delete("/v1/users/buyer1").raise_for_status()
        for night, source in enumerate([orders, shop], 1):
            api.record(purchase())
            nightly(source)
            api.record(purchase())
            fresh.replace(shop)
            eventually(lambda: api.metric("likewise_model_swaps_total") == night)  # noqa: B023
            assert api.bought("new") == {"sku1": 2 * night}
    assert lw.load(shop).history("new")["weight"].to_list() == [3]
    assert not lw.load(shop).has_user("buyer1")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_model_fitted_on_an_export_must_say_so_once(serving, shop, orders, ending):
    export = shop.with_name(f"export.{ending}")
    with serving(shop) as api:
        api.delete("/v1/users/buyer1").raise_for_status()
        api.delete("/v1/items/sku8").raise_for_status()
        api.record(purchase(), purchase("buyer1", "sku7"))
        assert main(["export", str(shop), "-o", str(export)]) == 0
        api.record(purchase())
    lw.fit([orders, export], model=lw.ItemKNN()).save(shop)

    with pytest.raises(lw.LikewiseError, match="--included export"), serving(shop):
        pass
    for included in ("export", None, "export"):
        with serving(shop, included=included) as api:
            assert (api.bought("new"), api.bought("buyer1")) == ({"sku1": 2}, {"sku7": 1})
            assert "sku8" not in api.items("/v1/users/new/recommendations")
        assert main(["export", str(shop), "-o", str(export)]) == 0  # a later export must not move the answer


def test_a_model_fitted_without_the_events_gets_them_all(serving, shop, orders):
    with serving(shop) as api:
        api.record(purchase())
    lw.fit(orders, model=lw.Popular()).save(shop)
    for wrong in ("export", "99", "some"):
        with pytest.raises(lw.SettingsError), serving(shop, included=wrong):
            pass
    with serving(shop, included="none") as api:
        assert api.bought("new") == {"sku1": 1}


def test_an_event_that_a_new_model_cannot_take_holds_up_no_other(serving, guide):
    with serving(guide) as api:
        api.record(*({"user": "new", "item": f"p0{rating}", "rating": rating} for rating in (1, 5, 2)))
    rows = [{"user": "u", "item": "p01", "rating": 0}, {"user": "u", "item": "p02", "rating": 2}]
    lw.fit(rows, model=lw.Popular(), scale=(0, 2)).save(guide)
    with serving(guide, included="none") as api:
        assert set(api.bought("new")) == {"p01", "p02"}
        assert api.metric("likewise_changes_skipped") == 1
