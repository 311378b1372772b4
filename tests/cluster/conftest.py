import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def client():
    """A real scheduler and two worker processes on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": "600MB"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client
