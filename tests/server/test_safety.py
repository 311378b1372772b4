import socket

import pytest

from likewise.cli import main

LIST = "/v1/users/buyer1/recommendations"
KEY = "made-up-key-5f1c"


@pytest.fixture
def addresses(monkeypatch):
    """Those that the server asks for. None is ever bound."""
    asked = []

    def refuse(address, **_):
        asked.append(address[0])
        raise OSError(0, "stopped by the test")

    monkeypatch.setattr(socket, "create_server", refuse)
    return asked


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example", "127.0.0.1.example"])
@pytest.mark.parametrize("key", ["", " "])
def test_without_a_key_only_loopback_is_allowed(shop, addresses, capsys, monkeypatch, host, key):
    monkeypatch.setenv("LIKEWISE_API_KEY", key)
    assert main(["serve", str(shop), "--host", host]) == 2
    assert "LIKEWISE_API_KEY" in capsys.readouterr().err
    assert addresses == []


def test_the_default_is_loopback_and_a_key_allows_others(shop, addresses, monkeypatch):
    main(["serve", str(shop)])
    monkeypatch.setenv("LIKEWISE_API_KEY", KEY)
    main(["serve", str(shop), "--host", "192.0.2.1"])
    assert addresses == ["127.0.0.1", "192.0.2.1"]


def test_another_website_can_neither_read_nor_write(serving, shop):
    foreign = [
        {"Host": "rebound.example"},
        {"Host": "localhost.example", "Origin": "http://localhost.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    with serving(shop) as api:
        for headers in foreign:
            assert api.get(LIST, headers=headers).status_code == 403
            assert (
                api.post("/v1/events", json=[{"user": "u", "item": "sku1"}], headers=headers).status_code
                == 403
            )
            assert api.delete("/v1/users/buyer1", headers=headers).status_code == 403
        assert api.metric("likewise_store_position") == 0
        assert api.get(LIST, headers={"Host": "[::1]:80", "Origin": "http://[::1]:80"}).status_code == 200
        assert api.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200  # a link to the page


def test_a_key_guards_all_data_and_is_never_logged(launch, shop, monkeypatch):
    monkeypatch.setenv("LIKEWISE_API_KEY", KEY)
    api = launch(shop)
    for headers in ({}, {"Authorization": f"Bearer {KEY}x"}, {"X-API-Key": b"\xff"}):
        for path in (LIST, "/v1/overview", "/metrics", f"{LIST}?key={KEY}"):
            assert api.get(path, headers=headers).status_code == 401
        assert api.delete("/v1/users/buyer1", headers=headers).status_code == 401
    assert api.get("/page/%2e%2e/app.py").status_code == 404
    assert (
        api.get(LIST, headers={"Authorization": f"Bearer {KEY}", "Host": "shop.example"}).status_code == 200
    )
    assert api.get(f"{LIST}?n={KEY}", headers={"X-API-Key": KEY}).status_code == 422
    assert KEY not in api.get("/openapi.json").raise_for_status().text
    api.process.terminate()
    assert api.process.wait() == 0
    assert "Stopped" in api.log.read_text()
    assert KEY not in api.log.read_text()
