from datetime import date

import numpy as np
import polars as pl
import pytest
from catalogue.item_samples import catalogue_of
from sklearn.metrics.pairwise import haversine_distances

from likewise.data.filters import matching, rows_matching, unmatched, within
from likewise.errors import QueryError

PLACES = {
    "name": ["Eel Bar", "Taco Hut", "Café Un", "Blank"],
    "city": ["Tempe", " MESA ", "tempe", "?"],
    "categories": ["Sushi Bars, Japanese", "Mexican", "Japanese, Cafes", None],
    "price": ["20", "7.5", "35", ""],
    "open": ["yes", "no", "yes", None],
    "zip": ["00501", "501", "85281", None],
    "added": ["2024-03-31 18:00:00", "2024-04-01", "2023-01-01", None],
    "attributes": [{"WiFi": "free"}, {"WiFi": "paid"}, None, None],
}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"city": "TEMPE "}, [0, 2]),
        ({" City": ["Tempe", "Mesa"]}, [0, 1, 2]),
        ({"city": []}, []),
        ({"city": "Nowhere"}, []),
        ({"city": None}, [3]),
        ({"city": {"ne": "tempe"}}, [1, 3]),
        ({"categories": "sushi bars"}, [0]),
        ({"categories": "Sushi"}, []),
        ({"categories": {"all": ["Japanese", "Cafes"]}}, [2]),
        ({"categories": {"not": ["Cafes", "Mexican"]}}, [0, 3]),
        ({"categories": "Japanese", "price": {"lte": 20}}, [0]),
        ({"price": {"gt": "7.5", "lt": np.float32(35)}}, [0]),
        ({"price": 20.0}, [0]),
        ({"price": {"in": ("35", 7.5)}}, [1, 2]),
        ({"open": True}, [0, 2]),
        ({"open": "false"}, [1]),
        ({"zip": "00501"}, [0]),
        ({"zip": 501}, [1]),
        ({"added": {"lte": "2024-03-31"}}, [0, 2]),
        ({"added": {"gt": date(2024, 3, 31)}}, [1]),
        ({"name": {"contains": "CAFÉ"}}, [2]),
        ({"name": {"contains": ".*"}}, []),
        ({"wifi": "free"}, [0]),
    ],
)
def test_a_catalogue_and_its_raw_table_agree(where, expected):
    assert np.flatnonzero(matching(catalogue_of(**PLACES), where)).tolist() == expected
    assert rows_matching(pl.DataFrame(PLACES), where).arg_true().to_list() == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"cty": "Tempe"}, "Did you mean 'city'"),
        ({"item": "a"}, "among="),
        ({"price": {"lteq": 3}}, "Did you mean 'lte'"),
        ({"price": "cheap"}, "needs a number, not 'cheap'"),
        ({"price": {"lt": float("nan")}}, "needs a number"),
        ({"price": {"lt": [1, 2]}}, "takes one number"),
        ({"price": {}}, "is empty"),
        ({"open": "maybe"}, "needs yes or no"),
        ({"added": {"lt": "03/04/24"}}, "needs a date"),
        ({"city": {"gte": 3}}, "holds text such as 'Tempe'"),
        ({"city": [["Tempe"]]}, "a value or a list of values"),
        ("city=Tempe", "takes a mapping"),
    ],
)
def test_mistakes_are_explained(where, message):
    with pytest.raises(QueryError, match=message):
        matching(catalogue_of(**PLACES), where)


def test_values_that_no_item_has_get_suggestions():
    notes = unmatched(catalogue_of(**PLACES), {"categories": ["sushi", "Mexcan", "Cafes"]})
    assert [note.split(". ")[1] for note in notes] == [
        "Did you mean 'Sushi Bars'?",
        "Did you mean 'Mexican'?",
    ]


def test_a_kept_mask_cannot_be_spoilt():
    with pytest.raises(ValueError, match="read-only"):
        matching(catalogue_of(**PLACES), {"open": True})[0] = False


@pytest.mark.parametrize("near", [(33.4, -112, 3000), (0, 179.9, 2000), (89, 0, 1500), (0, 0, 30_000)])
def test_near_is_the_great_circle_distance(near):
    points = np.random.default_rng(0).uniform([-90, -180], [90, 180], (1000, 2))
    catalogue = catalogue_of(lat=[*points[:, 0], None], lon=[*points[:, 1], None])
    km = haversine_distances(np.radians(points), np.radians([near[:2]]))[:, 0] * 6371.0088
    assert within(catalogue, near).tolist() == [*(km <= near[2]), False]


def test_a_place_is_within_no_distance_of_itself():
    assert within(catalogue_of(lat=[33.581867], lon=[-112.241596]), (33.581867, -112.241596, 0)).all()


@pytest.mark.parametrize(
    ("near", "message"),
    [
        ((-112, 33, 5), "Latitude comes first"),
        ((33, -112), "takes"),
        ((33, -112, -1), "0 km or more"),
        ((1, 1, 1), "roles="),
    ],
)
def test_mistakes_in_near(near, message):
    with pytest.raises(QueryError, match=message):
        within(catalogue_of(**PLACES), near)


def test_an_unclear_comma_in_a_raw_table_is_asked_about():
    table, where = pl.DataFrame({"kg": ["1,125", "2"]}), {"kg": {"lt": 1.5}}
    with pytest.raises(QueryError, match="decimal="):
        rows_matching(table, where)
    assert rows_matching(table, where, ",").to_list() == [True, False]
