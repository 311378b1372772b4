"""What Prometheus scrapes."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from likewise.server.live import Live

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # where several workers add up their counts

_seconds = Histogram(
    "likewise_request_seconds",
    "Time to answer a request.",
    ["route", "status"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5),
    registry=None,
)
events_recorded = Counter("likewise_events_recorded", "Events committed to the store.", registry=None)


@cache
def timer(route: str, status: int) -> Histogram:
    """`route` is an endpoint's name and never a path, which would hold ids."""
    return _seconds.labels(route, status)


def scrape(live: Live) -> bytes:
    registry = CollectorRegistry()
    registry.register(_WorkerState(live))
    if SHARED_FOLDER in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_seconds)
        registry.register(events_recorded)
    return generate_latest(registry)


class _WorkerState(Collector):
    def __init__(self, live: Live) -> None:
        self._live = live

    def collect(self) -> Iterator[Metric]:
        live, replica = self._live, self._live.replica
        yield GaugeMetricFamily("likewise_store_up", "Whether the event store answers.", live.store_is_up)
        yield GaugeMetricFamily("likewise_store_position", "The latest change applied.", replica.position)
        yield GaugeMetricFamily(
            "likewise_changes_skipped", "Changes that do not fit the model.", replica.skipped
        )
        yield CounterMetricFamily("likewise_model_swaps", "Models swapped in by this worker.", live.swaps)
