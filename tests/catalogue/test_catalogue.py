import json

import numpy as np
import polars as pl
import pytest
from catalogue.item_samples import catalogue_of

from likewise.data.catalogue import Catalogue
from likewise.data.filters import matching, within
from likewise.errors import DataError

TITLES = [
    "Toy Story 2 (1999)",
    "Toy Story (1995)",
    "Matrix, The (1999)",
    "The Matrix Reloaded (2003)",
    "Heat (1995)",
    "Heat (1972)",
    "Amélie (Le Fabuleux Destin) (2001)",
    "Story of a Toy",
    "回転寿司",
    "Wheat",
    None,
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Toy Story", [1]),
        ("toy story 2", [0]),
        ("The Matrix", [2]),
        ("the matrix (1999)", [2]),
        ("matrix reloaded", [3]),
        ("Heat", [4, 5]),
        ("Heat (1972)", [5]),
        ("Heat (2020)", []),
        ("amelie", [6]),
        ("toy st", [1, 0]),
        ("寿司", [8]),
        (".*", []),
        ("", []),
    ],
)
def test_what_a_typed_title_may_mean(text, expected):
    assert catalogue_of(title=TITLES).named(text).tolist() == expected


def test_search_puts_the_closest_first():
    catalogue = catalogue_of(title=TITLES)
    assert catalogue.search("Toy Story", 10).tolist() == [1, 0, 7]
    assert catalogue.search("heat", 2).tolist() == [4, 5]
    assert len(Catalogue.empty(3).search("heat", 5)) == 0


def test_groups_ignore_case_and_use_the_first_tag():
    catalogue = catalogue_of(name=["Subway", "SUBWAY ", None, "Ra"], tags=["b|a", "a|b", "", "B"])
    assert catalogue.groups("name").tolist() == [1, 1, -1, 0]
    assert catalogue.groups("tags").tolist() == [1, 0, -1, 1]


def test_facets_are_json():
    catalogue = catalogue_of(name=["A", "B"], tags=["x|y|y", "y"], price=[2, 3.5], added=["2024-01-02", None])
    assert json.loads(json.dumps(catalogue.facets())) == [
        {
            "column": "tags",
            "role": "tags",
            "values": [{"value": "y", "count": 2}, {"value": "x", "count": 1}],
        },
        {"column": "price", "role": "level", "min": 2, "max": 3.5},
        {"column": "added", "role": "date", "min": "2024-01-02", "max": "2024-01-02"},
    ]


def test_an_update_changes_only_what_it_gives():
    before = catalogue_of(name=["A", "B"], tags=["x|y", "z"], open=["yes", "yes"])
    rows = [{"Open": False, "tags": ""}, {"title": "D", "tags": "x, w", "colour": "red"}]
    after = before.updated(np.array([0, 3]), pl.DataFrame(rows))
    assert after.table.rows() == [
        ("A", None, False, None),
        ("B", ["z"], True, None),
        (None, None, None, None),
        ("D", ["x", "w"], None, "red"),
    ]
    assert before.table.rows() == [("A", ["x", "y"], True), ("B", ["z"], True)]


def test_an_empty_catalogue_grows_and_learns_its_columns():
    grown = Catalogue.empty(1).updated(np.array([2]), pl.DataFrame())
    assert (len(grown), grown.details(2), grown.title(2)) == (3, {}, None)
    assert grown.updated(np.array([1]), pl.DataFrame({"name": ["B"]})).titles.to_list() == [None, "B", None]


@pytest.mark.parametrize(
    "row", [{"price": "cheap"}, {"lat": 91}, {"vector": [0.5]}, {"vector": 0.5}, {"open": 3}]
)
def test_an_update_that_does_not_fit_is_refused(row):
    catalogue = catalogue_of(price=[2], lat=[3.5], vector=[[0.5, 1.5]], open=[True])
    with pytest.raises(DataError, match=f"Item column '{next(iter(row))}'"):
        catalogue.updated(np.array([1]), pl.DataFrame([row]))


def test_look_ups_after_many_updates_match_those_of_a_fresh_catalogue():
    random = np.random.default_rng(0)

    def rows(count, variety):
        return {
            "name": [f"shop {n}" for n in random.integers(0, variety, count)],
            "tags": [f"t{a}|t{b}" for a, b in random.integers(0, variety, (count, 2))],
            "lat": random.uniform(0, 1, count),
            "lon": random.uniform(0, 1, count),
        }

    def look_up(catalogue):
        groups = catalogue.groups("name")
        return [
            matching(catalogue, {"tags": ["t1", "t7"], "lat": {"lt": 0.8}}).tolist(),
            within(catalogue, (0.5, 0.5, 40)).tolist(),
            catalogue.search("shop 1", 30).tolist(),
            (groups[:, None] == groups).tolist(),
        ]

    live = catalogue_of(**rows(50, 5))
    for count in (1, 3, 40, 1, 2):
        positions = random.choice(len(live) + 5, count, replace=False)
        given = rows(count, 12)
        live = live.updated(positions, pl.DataFrame(given))
        assert live.take(positions).titles.to_list() == given["name"]
        assert look_up(live) == look_up(Catalogue(live.table, live.roles, len(live)))


def test_a_new_column_that_starts_with_1_can_go_on_to_2():
    catalogue = Catalogue.empty(0)
    for beds in (1, 2):
        catalogue = catalogue.updated(np.array([beds - 1]), pl.DataFrame({"beds": [beds]}))
    assert catalogue.table["beds"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("typed", "found"),
    [("the matirx", [0]), ("shawshenk", [1]), ("god father", [2]), ("amelei", [3]), ("zebra", []), ("q", [])],
)
def test_search_falls_back_on_titles_spelt_nearly_so(typed, found):
    titles = ["Matrix, The (1999)", "Shawshank Redemption, The (1994)", "Godfather, The (1972)", None]
    catalogue = catalogue_of(title=titles).updated(np.array([3]), pl.DataFrame({"title": ["Amélie"]}))
    assert catalogue.search(typed).tolist() == found
    assert len(catalogue.named(typed)) == 0
