import polars as pl
import pytest

import likewise as lw
from likewise.data.live_events import Event, parse_events, read_events_like, read_items

FITTED = [{"Kunde": "u", "id": "A", "Note": 4, "Tag": "31/01/2024", "event": "buy", "Country": "DE"}]
OPTIONS = {
    "user": "Kunde",
    "item": "id",
    "rating": "Note",
    "time": "Tag",
    "unrated": 0,
    "event_weights": {"buy": 3},
}


@pytest.fixture(scope="module")
def dataset():
    return lw.read(FITTED, **OPTIONS)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, {}),
        ({"rating": 5}, {"rating": 5}),
        ({"Note": "4,5"}, {"rating": 4.5}),
        ({"rating": 0}, {}),
        ({"rating": float("nan")}, {}),
        ({"rating": "like"}, {"opinion": 1}),
        ({"rating": False}, {"opinion": -1}),
        ({"event": "Buy", "quantity": "2"}, {"weight": 6}),
        ({"event": "clear"}, {"opinion": 0}),
        ({"time": 1700000002123}, {"time": 1700000002.123}),
        ({"time": "1970-01-01T02:00:00+01:00"}, {"time": 3600}),
        ({"Tag": "02/01/1970"}, {"time": 86400}),
        ({"review": " 寿司 ", "tags": ["a", "b"], "order_id": 7.0}, {"text": "寿司 \na, b", "basket": 7}),
        ({"Country": "FR", "page": "/home"}, {}),
    ],
)
def test_a_dict_and_a_table_follow_the_same_rules_as_the_fit(fields, expected, dataset):
    record = {"user": 7.0, "item": "007"} | fields
    for source in (record, [record], pl.DataFrame([record])):
        assert parse_events(source, dataset.schema, dataset.scale) == [Event(7, "007", **expected)]


def test_an_events_own_id_is_not_its_item(dataset):
    events = [{"Kunde": "u", "id": "A"}, {"user": "u", "item": "A", "id": "event-1"}]
    assert parse_events(events, dataset.schema, dataset.scale) == [Event("u", "A")] * 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"user": None}, "has no user"),
        ({"item": " "}, "has no item"),
        ({"user": ["u"]}, "not an id"),
        ({"user": True}, "not an id"),
        ({"rating": 6}, "off the scale of 1 to 5"),
        ({"rating": "five"}, "'five' in field 'rating'"),
        ({"rating": {"food": 1}}, "in field 'rating'"),
        ({"weight": float("inf")}, "finite"),
        ({"weight": 10**400}, "finite"),
        ({"time": "soon"}, "not a date"),
        ({"time": 1e29}, "not a date"),
        ({"event": "dislke"}, "Did you mean 'dislike'"),
        ({"evnt": "dislike"}, "Did you mean 'event'"),
        ({"text": {"a": 1}}, "text"),
    ],
)
def test_a_bad_event_is_an_error_that_names_it(fields, message, dataset):
    good = {"user": "u", "item": "A"}
    with pytest.raises(lw.DataError, match=f"Event 2.*{message}"):
        parse_events([good, good | fields], dataset.schema, dataset.scale)


def test_a_rating_for_a_model_that_has_none_is_refused_unless_the_fit_ignored_them():
    rated = [{"user": "u", "item": "A", "rating": 1}]
    purchases, ignoring = lw.read([{"user": "u", "item": "A"}]), lw.read(rated, rating=False)
    for source in (rated, pl.DataFrame(rated)):
        with pytest.raises(lw.DataError, match="like"):
            parse_events(source, purchases.schema, purchases.scale)
        assert parse_events(source, ignoring.schema, ignoring.scale) == [Event("u", "A")]


def test_guests_in_a_later_file_are_counted_aloud(dataset, write):
    with pytest.warns(UserWarning, match="Skipped 1 row with no user"):
        assert parse_events(write("user,item\nu,A\n,B\n"), dataset.schema, dataset.scale) == [Event("u", "A")]


def test_a_test_file_is_read_on_the_datasets_scale(dataset, write):
    assert read_events_like(write("u\tB\t1\nv\tA\t0\n"), dataset).rows() == [("u", "B", 1), ("v", "A", None)]
    with pytest.raises(lw.DataError, match="line 1: 9"):
        read_events_like(write("u\tB\t9\n"), dataset)


def test_new_items():
    assert read_items({"id": 7.0, "tags": ["a"]}).to_dicts() == [{"item": 7, "tags": ["a"]}]
    assert read_items([{"item": "A", "name": "Kiku"}]).to_dicts() == [{"item": "A", "name": "Kiku"}]
    for nameless in ([{"item": "A"}, {"name": "Kiku"}], {"title": "Kiku", "city": "Mesa"}, [{}]):
        with pytest.raises(lw.DataError, match="id"):
            read_items(nameless)
