import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

import likewise as lw
from likewise.server.app import create_app
from likewise.server.live import Live
from likewise.server.source import Source
from likewise.storage.event_store import EventStore, store_beside

DEMO = Path(lw.__file__).with_name("demo")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in ("LIKEWISE_API_KEY", "LIKEWISE_STORE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def guide_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("guide") / "sushi.likewise"
    lw.fit(DEMO / "ratings.csv", DEMO / "places.csv", available={"open": True}).save(path)
    return path


@pytest.fixture
def guide(guide_file, tmp_path):
    """The demo's model, in a folder of its own."""
    return Path(shutil.copy(guide_file, tmp_path))


@pytest.fixture
def orders(tmp_path):
    """Made-up purchases. Quantities add up, so an event that is lost or counted twice shows."""
    rows = [f"buyer{user},sku{(user + step) % 9},1" for user in range(12) for step in range(3)]
    path = tmp_path / "orders.csv"
    path.write_text("\n".join(["user,item,quantity", *rows, ""]))
    return path


@pytest.fixture
def shop(orders):
    path = orders.with_name("shop.likewise")
    lw.fit(orders, model=lw.ItemKNN()).save(path)
    return path


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    return (
        request.getfixturevalue("postgres") if request.param == "postgresql" else f"sqlite:///{tmp_path}/db"
    )


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return outcome

    return wait


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=120, verify=False)

    def items(self, path, **parameters):
        return [record["item"] for record in self.get(path, params=parameters).raise_for_status().json()]

    def record(self, *events):
        return self.post("/v1/events", json=events).raise_for_status().json()

    def bought(self, user):
        found = self.get(f"/v1/users/{user}", params={"n": 1000})
        history = [] if found.status_code == 404 else found.raise_for_status().json()["history"]
        return {entry["item"]: entry["weight"] for entry in history}

    def metric(self, name):
        return float(re.search(rf"^{re.escape(name)} (\S+)", self.get("/metrics").text, re.MULTILINE)[1])


@pytest.fixture(scope="session")
def serving():
    """A worker on a thread of this process: real HTTP, without the wait for a new interpreter."""

    @contextmanager
    def run(model, store=None, included=None):
        source = Source(model, model, store or store_beside(model))
        with closing(EventStore(source.store)) as opened:
            source.open(opened, included)
        app = create_app(Live(source), model.name)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],))
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                thread.start()
                try:
                    yield client
                finally:
                    server.should_exit = True
                    thread.join()

    return run


@pytest.fixture
def api(serving, guide):
    with serving(guide) as client:
        yield client


@pytest.fixture
def launch(tmp_path, eventually, monkeypatch):
    """Starts `likewise serve` as a process. Its client also has `.process` and `.log`."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # a killed server cannot tidy up
    with ExitStack() as stack:

        def start(*arguments):
            log = tmp_path / f"{time.monotonic_ns()}.log"
            command = [sys.executable, "-m", "likewise", "serve", *map(str, arguments), "--port", "0"]
            with log.open("w") as output:
                process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
            stack.callback(process.terminate)

            def address():
                assert process.poll() is None, log.read_text()
                return re.search(r"http://\S+", log.read_text())

            client = stack.enter_context(Client(eventually(address, 180)[0]))
            client.process, client.log = process, log
            client.get("/health").raise_for_status()
            return client

        yield start
