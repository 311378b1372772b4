import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

import likewise as lw
from likewise.server import schemas

LIST = "/v1/users/d001/recommendations"


@pytest.fixture(scope="module")
def reader(serving, guide_file, tmp_path_factory):
    """For tests that change nothing."""
    with serving(guide_file, str(tmp_path_factory.mktemp("store") / "db")) as client:
        yield client


@pytest.fixture(scope="module")
def rec(guide_file):
    return lw.load(guide_file)


@pytest.mark.parametrize(
    ("query", "keywords"),
    [
        ("", {}),
        ("n=3", {"n": 3}),
        ("n=0", {"n": 0}),
        ("n=3&offset=0", {"n": 3}),
        ("n=4&offset=2&repeat=true", {"n": 4, "offset": 2, "repeat": True}),
        ("where=tags=Ramen&where=price<=20", {"where": {"tags": "Ramen", "price": {"lte": 20}}}),
        ("district=Market&district=Old+Town", {"where": {"district": ["Market", "Old Town"]}}),
        ("near=35.02,-130.02,2", {"near": (35.02, -130.02, 2)}),
        ("among=p07&among=p08&among=p09&exclude=p08", {"among": ["p07", "p08", "p09"], "exclude": ["p08"]}),
        ("diversity=0.8&one_per=district", {"diversity": 0.8, "one_per": "district"}),
    ],
)
def test_lists_are_the_librarys(reader, rec, query, keywords):
    expected = rec.recommend("d001", **keywords).to_dicts()
    assert reader.get(f"{LIST}?{query}").json() == expected
    by_the_full_route = reader.get(
        f"/v1/users/no/body/recommendations?{query}"
    )  # a bare slash skips the short cut
    assert by_the_full_route.json() == rec.recommend("no/body", **keywords).to_dicts()
    assert reader.post("/v1/recommendations", json={"user": "d001", **keywords}).json() == expected
    assert (
        reader.get(f"/v1/items/p01/similar?{query}").json() == rec.similar_items("p01", **keywords).to_dicts()
    )


def test_a_visitor_gets_reasons_and_hears_of_unknown_ids(reader, rec):
    answer = reader.post(
        "/v1/recommendations", json={"liked": ["p07", "no\r\nsuch"], "n": 3, "reasons": True}
    )
    assert answer.headers["Likewise-Skipped"] == "no%0D%0Asuch"
    for record, found in zip(answer.json(), rec.recommend(liked=["p07"], n=3), strict=True):
        assert record["reasons"] == rec.explain(item=found.item, liked=["p07"]).to_dicts()


def test_an_unknown_user_gets_popular_items(reader):
    assert {record["source"] for record in reader.get("/v1/users/nobody/recommendations").json()} == {
        "popular"
    }


def test_items_and_users_can_be_looked_at(reader, rec):
    assert reader.items("/v1/items", q="maki ri")[0] == "p01"
    item = reader.get("/v1/items/p01").json()
    assert (item["title"], item["details"]["district"]) == ("Maki Riot", "Old Town")
    assert "rolls" in map(str.lower, item["keywords"])
    history = reader.get("/v1/users/d001").json()["history"]
    assert {entry["item"] for entry in history} == set(rec.history("d001")["item"])
    assert [entry["time"] for entry in history] == sorted((entry["time"] for entry in history), reverse=True)


def test_reasons_name_no_other_user(serving, shop, orders):
    lw.fit(orders, model=lw.UserKNN()).save(shop)
    with serving(shop) as api:
        answer = api.get("/v1/users/buyer1/recommendations?reasons=true")
    assert answer.json()[0]["reasons"]
    assert "buyer" not in answer.text


@pytest.mark.parametrize(
    ("request_line", "body", "status", "named"),
    [
        (f"GET {LIST}?n={schemas.MOST_RESULTS + 1}", None, 422, "query.n"),
        (f"GET {LIST}?n=-1", None, 422, "query.n"),
        (f"GET {LIST}?n={schemas.MOST_EXPLAINED + 1}&reasons=true", None, 422, "n can be"),
        (f"GET {LIST}?near=1,2", None, 422, "near"),
        (f"GET {LIST}?distrct=Market", None, 422, "district"),
        ("GET /v1/items/p001/similar", None, 404, "p001"),
        ("GET /v1/users/nobody", None, 404, "user"),
        ("POST /v1/recommendations", '{"likd": []}', 422, "likd"),
        ("POST /v1/recommendations", '{"about": "\\ud800"}', 422, "about"),
        ("POST /v1/recommendations", '{"where": {"tags": "\\ud800"}}', 422, "where"),
        ("POST /v1/recommendations", "{", 422, "body"),
        ("POST /v1/events", '[{"user": "u"}]', 422, "0.item"),
        ("POST /v1/events", '[{"user": "u", "item": "p01", "rating": NaN}]', 422, "rating"),
        ("POST /v1/events", '[{"user": "u", "item": "p01", "rating": 99}]', 422, "rating"),
        ("POST /v1/events", '[{"user": "u", "item": "p01", "time": "soon"}]', 422, "time"),
        ("POST /v1/events", '[{"user": true, "item": "p01"}]', 422, "user"),
        ("PUT /v1/items/new", '{"price": "dear"}', 422, "price"),
        ("PUT /v1/items/new", '{"item": "other"}', 422, "item"),
        ("POST /v1/items", '[{"item": "a", "price": 1}, {"item": "b", "price": "dear"}]', 422, "price"),
        ("POST /v1/items", '[{"item": "a"}, {"item": "a"}]', 422, "item"),
        ("POST /v1/items", '[{"item": "a", "name": "\\ud800"}]', 422, "body.0"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(reader, request_line, body, status, named):
    answer = reader.request(*request_line.split(), content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, named in answer.json()["detail"]) == (status, True), answer.text
    assert reader.metric("likewise_store_position") == 0


def test_batches_and_bodies_have_limits(reader):
    events = [{"user": "u", "item": "p01"}] * (schemas.MOST_CHANGES + 1)
    assert f"at most {schemas.MOST_CHANGES}" in reader.post("/v1/events", json=events).json()["detail"]
    padded = json.dumps(events[:1]).encode() + b" " * schemas.MOST_BODY_BYTES
    assert reader.post("/v1/events", content=padded).status_code == 413
    assert reader.post("/v1/events", content=iter([padded])).status_code == 413  # of no declared length


def test_an_event_shows_in_the_very_next_list(api):
    best = api.items(LIST)[0]
    api.record({"user": "d001", "item": best, "event": "dislike"})
    assert best not in api.items(LIST)


def test_a_batch_is_all_or_nothing(api):
    events = [{"user": "new", "item": "p01", "rating": 5}, {"user": "new", "item": "p02", "rating": 50}]
    assert api.post("/v1/events", json=events).status_code == 422
    assert api.get("/v1/users/new").status_code == 404


def test_a_retry_counts_once(serving, shop):
    event = {"user": "new", "item": "sku1", "weight": 2, "id": "order-1"}
    with serving(shop) as api:
        assert api.record(event) == {"recorded": 1, "repeated": 0}
        assert api.record(event, event | {"id": "order-2"}) == {"recorded": 1, "repeated": 1}
        assert api.bought("new") == {"sku1": 4}


def test_items_are_added_changed_and_removed_for_good(serving, guide):
    with serving(guide) as api:
        best = api.items(LIST)[0]
        api.put("/v1/items/new", json={"name": "Fir", "tags": ["Fondue"], "open": True}).raise_for_status()
        api.put("/v1/items/new", json={"name": "Pine"}).raise_for_status()
        api.put("/v1/items/new", json={"name": "Pine Needle"}).raise_for_status()
        api.delete(f"/v1/items/{best}").raise_for_status()
        before = api.get(LIST).json()
    with serving(guide) as api:
        assert [record["title"] for record in api.get(f"{LIST}?tags=Fondue").json()] == ["Pine Needle"]
        assert api.get(LIST).json() == before
        assert best not in api.items(LIST, n=100)
        assert api.get(f"/v1/items/{best}").json()["removed"]


def test_many_items_are_set_at_once(api):
    rows = [
        {"item": "p01", "price": 5},
        {"item": "new", "name": "Fir", "price": 6.5},
        {"item": "p02", "price": "7"},
    ]
    api.post("/v1/items", json=rows).raise_for_status()
    found = [api.get(f"/v1/items/{row['item']}").json() for row in rows]
    assert [(one["title"], one["details"]["price"]) for one in found] == [
        ("Maki Riot", 5),
        ("Fir", 6.5),
        ("Smoke and Salt", 7),
    ]


def test_any_id_works_in_a_path(api):
    for name in [
        "a/b",
        "two words",
        "寿司/किताब",
        "50%25",
        "a?b#c",
        "p01/similar",
        "x/recommendations",
        "a\nb",
    ]:
        item, user = (f"/v1/{kind}/{quote(name, safe='')}" for kind in ("items", "users"))
        api.put(item, json={"name": "Odd", "tags": "Sushi"}).raise_for_status()
        api.record({"user": name, "item": "p07", "rating": 5})
        assert api.get(item).json()["item"] == name
        assert api.items(f"{item}/similar")
        assert api.get(f"{user}/recommendations").json()[0]["source"] == "personal"
        api.delete(user).raise_for_status()
        assert api.get(f"{user}/recommendations").json()[0]["source"] == "popular"
    assert api.get("/v1/items/a/b").json()["item"] == "a/b"


def test_numbers_in_a_path_leave_integer_ids_integers(serving, shop):
    lw.fit(
        [{"user": 1, "item": 10}, {"user": 2, "item": 10}, {"user": 2, "item": 11}], model=lw.ItemKNN()
    ).save(shop)
    with serving(shop) as api:
        api.put("/v1/items/12", json={"title": "Twelve"}).raise_for_status()
        assert api.items("/v1/users/1/recommendations") == [11, 12]


def test_metrics_count_requests_and_hold_no_ids(reader):
    name = 'likewise_request_seconds_count{route="user_recommendations",status="200"}'
    reader.get(LIST)
    before = reader.metric(name)
    reader.get(LIST)
    reader.get(LIST, params={"offset": 1})
    assert reader.metric(name) == before + 2
    assert "d001" not in reader.get("/metrics").text


def test_lists_asked_for_together_each_go_to_their_own_asker(reader, rec):
    asked = [(f"d{at:03}", n) for at in range(1, 41) for n in (2, 3)]

    def ask(user, n):
        return [record["item"] for record in reader.get(f"/v1/users/{user}/recommendations?n={n}").json()]

    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(ask, *zip(*asked, strict=True)))
    assert answers == [[found.item for found in rec.recommend(user, n=n)] for user, n in asked]
