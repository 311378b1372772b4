"""Real `likewise serve` processes. Each purchase weighs 1, so totals show loss and double counting."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil

import likewise as lw


@contextmanager
def load(api, writers=3):
    """Buys without pause, as `loyal0`, `loyal1`..., and gives the events that were acknowledged."""
    stop, acknowledged = threading.Event(), []

    def buy(writer):
        with suppress(httpx.TransportError):
            for number in itertools.takewhile(lambda _: not stop.wait(0.005), itertools.count()):
                event = {
                    "user": f"loyal{writer}",
                    "item": f"sku{number % 4}",
                    "weight": 1,
                    "id": f"{writer}/{number}",
                }
                api.record(event)
                acknowledged.append(event)
                assert api.items("/v1/users/buyer1/recommendations")
        return stop.is_set()

    with ThreadPoolExecutor(writers) as pool:
        buyers = [pool.submit(buy, writer) for writer in range(writers)]
        try:
            yield acknowledged
        finally:
            stop.set()
    lasted = [buyer.result() for buyer in buyers]
    assert all(lasted) or api.process.poll() is not None


def total(api):
    return sum(sum(api.bought(f"loyal{writer}").values()) for writer in range(3))


def test_every_acknowledged_event_outlives_kill_9(launch, serving, shop, store_url, eventually):
    api = launch(shop, "--store", store_url)
    with load(api) as acknowledged:
        eventually(lambda: len(acknowledged) > 100)
        api.process.kill()
        api.process.wait()
    with serving(shop, store_url) as restarted:
        assert restarted.record(*acknowledged) == {"recorded": 0, "repeated": len(acknowledged)}
        assert len(acknowledged) <= total(restarted) <= len(acknowledged) + 3  # the last three had no reply


def test_a_data_file_is_known_again_after_a_restart(launch, orders):
    api = launch(orders, "--model", "item-knn")
    api.record({"user": "new", "item": "sku1", "weight": 1})
    api.delete("/v1/users/buyer1").raise_for_status()
    api.process.terminate()
    api.process.wait()
    api = launch(orders, "--model", "item-knn")
    assert (api.bought("new"), api.bought("buyer1")) == ({"sku1": 1}, {})


def test_workers_refit_under_load_and_end_with_their_parent(launch, serving, shop, eventually):
    original = shop.read_bytes()
    api = launch(shop, "--workers", 2, "--refit-every", "0.2s")
    eventually(lambda: api.log.read_text().count("is ready") == 2)
    api.delete("/v1/users/buyer11").raise_for_status()
    with load(api) as acknowledged:
        eventually(lambda: api.log.read_text().count("Swapped in") >= 2, 120)
    assert api.metric("likewise_events_recorded_total") == len(acknowledged)
    eventually(lambda: total(api) == len(acknowledged))

    children = psutil.Process(api.process.pid).children()
    api.process.kill()
    eventually(lambda: not any(map(is_working, children)))

    assert shop.read_bytes() == original
    (refit,) = shop.parent.glob("shop.refit-*.likewise")
    assert lw.load(refit).has_user("loyal0")
    assert b"buyer11" not in refit.read_bytes()
    with serving(shop) as restarted:
        assert total(restarted) == len(acknowledged)


def test_a_failed_refit_leaves_the_old_model_serving(launch, shop, eventually):
    api = launch(shop, "--refit-every", "0.2s")
    before = api.items("/v1/users/buyer1/recommendations")
    shop.rename(shop.with_name("moved"))
    api.record({"user": "new", "item": "sku1", "weight": 1})
    eventually(lambda: "The refit failed" in api.log.read_text())
    assert api.items("/v1/users/buyer1/recommendations") == before
    assert api.bought("new") == {"sku1": 1}


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
