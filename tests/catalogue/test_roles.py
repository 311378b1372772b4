from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from catalogue.item_samples import catalogue_of, joined, terms_of
from hypothesis import given, settings
from hypothesis import strategies as st

from likewise.data.catalogue import Catalogue
from likewise.data.ids import Ids
from likewise.errors import DataError

SENTENCE = "a long slow film about two people who meet, and then part"


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("Name", ["1917", "300"], "title"),
        ("product_name", ["Mug", "Cup"], "title"),
        ("Description", ["WHITE METAL LANTERN", "RED MUG"], "title"),
        ("description", [SENTENCE, SENTENCE + " again"], "text"),
        ("text", ["one", "two"], "text"),
        ("column_3", [SENTENCE, SENTENCE + " again"], "text"),
        ("column_3", ["Action|Drama", "Drama"], "tags"),
        ("column_3", ["red, green", "green, blue"], "tags"),
        ("tags", ["t1", "t2"], "tags"),
        ("sizes", [["S", "M"], []], "tags"),
        ("cast", ["['Ann Lee', \"Bo O'Day\"]", "[]"], "tags"),
        ("colour", ["red", "blue"], "category"),
        ("city", ["Tempe, AZ", "Mesa, AZ"], "category"),
        ("dress_code", ["casual", "formal"], "category"),
        ("sex", ["F", "F"], "category"),
        ("rating", ["PG-13", "R"], "category"),
        ("price", ["$", "$$"], "category"),
        ("salmon", ["yes", "yes"], "yes/no"),
        ("has_website", ["Yes", "?"], "yes/no"),
        ("vegan", [1, 0], "yes/no"),
        ("is_open", ["1", "0"], "status"),
        ("stock", ["0", "1"], "number"),
        ("price", ["$1.50", "NA"], "level"),
        ("year", [1995, 2001], "level"),
        ("stars", ["4.5", "3"], "number"),
        ("reviewCount", [1, 0], "number"),
        ("note_moyenne", [4.2, 3.1], "number"),
        ("Rating text", ["Very Good", "Poor"], "label"),
        ("embedding", [[1, 0], [0, 1]], "vector"),
        ("column_3", [[0.5, 1.0], [0.25, 2.0]], "vector"),
        ("column_3", ["[0.5, -1e-3]", "[0.25, 2.5]"], "vector"),
        ("emb_0", [0.5, 0.25], "vector"),
        ("Lat", ["33,451", "34,102"], "latitude"),
        ("lng", [-112.0, 3.5], "longitude"),
        ("lat", [500.0, 3.5], "number"),
        ("released", ["01-Jan-1995", "2001-02-03"], "date"),
        ("released", [date(2020, 1, 1), None], "date"),
        ("released", ["03/04/24", "05/06/24"], "label"),
        ("imdbId", ["0114709", "0113497"], "label"),
        ("column_3", ["0114709", "0113497"], "label"),
        ("zip", [85281, 85004], "label"),
        ("column_3", ["https://a.example/1", "https://a.example/2"], "label"),
        ("contact", ["ann@a.example", "bo@a.example"], "label"),
        ("username", ["ann", "bo"], "label"),
        ("nothing", [None, None], "label"),
    ],
)
def test_roles_in_tiny_tables(name, values, role):
    assert catalogue_of(**{name: values}).roles == {name: role}


def test_a_title_outranks_a_description():
    roles = catalogue_of(description=["red mug", "blue cup"], name=["Ann", "Bo"]).roles
    assert roles == {"description": "text", "name": "title"}


def test_roles_can_be_overridden():
    catalogue = catalogue_of(
        name=["a b", "c"], Code=["x1", "x2"], stars=[4, 5], roles={"code": "title", "stars": "ignore"}
    )
    assert catalogue.details(0) == {"name": "a b", "Code": "x1"}
    assert catalogue.title(1) == "x2"


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"colour": "tag"}, "Did you mean 'tags'"),
        ({"color": "tags"}, "Did you mean 'colour'"),
        ({"colour": "number"}, "'red' is not a plain number"),
        ({"colour": "vector"}, "'red' is not a list"),
        ({"colour": "title", "size": "title"}, "Choose one"),
    ],
)
def test_wrong_overrides_say_why(roles, message):
    with pytest.raises(DataError, match=message):
        catalogue_of(colour=["red"], size=["S"], roles=roles)


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [
        (["1,5", "12", "?", "1.234,50 €"], None, [1.5, 12, None, 1234.5]),
        (["$1,200", "950", ""], None, [1200, 950, None]),
        (["1,200", "0.5"], None, [1200, 0.5]),
        (["1,200", "2,500"], ",", [1.2, 2.5]),
        (["1,200", "2,500"], ".", [1200, 2500]),
        (["1.200", "3,5"], ",", [1200, 3.5]),
    ],
)
def test_numbers_as_people_write_them(cells, decimal, numbers):
    assert catalogue_of(price=cells, decimal=decimal).table["price"].to_list() == numbers


def test_an_unclear_comma_is_not_guessed():
    catalogue = catalogue_of(price=["1,200", "950"])
    assert catalogue.details(0) == {"price": "1,200"}
    assert "decimal=" in catalogue.notes[0]


def test_one_late_word_among_numbers_is_kept_and_reported():
    catalogue = catalogue_of(price=[str(n % 90) for n in range(5000)] + ["ask us"])
    assert catalogue.roles == {"price": "label"}
    assert catalogue.details(5000) == {"price": "ask us"}
    assert "'ask us' is no number" in catalogue.notes[0]


def test_many_rows_an_item_become_tags_and_their_authors_are_dropped():
    films = {"item": ["1", "2"], "title": ["Up", "Heat"]}
    tags = {
        "userId": ["7", "8", "9", "7"],
        "item": ["1", "1", "1", "3"],
        "mood": ["Sad", "sad", "Sad", "tense"],
        "timestamp": ["1139045764", "1139045765", "1139045766", "1139045767"],
    }
    catalogue = joined(films, tags)
    assert catalogue.details(0) == {"title": "Up", "mood": ["Sad", "sad"]}
    assert terms_of(catalogue) == [{"Sad": 3}, {"heat": 1}, {"tense": 1}]


def test_tables_that_list_different_items_are_stacked():
    catalogue = joined(
        {"item": [1], "name": ["A"], "price": ["2"]}, {"item": [2], "name": ["B"], "price": [3.5]}
    )
    assert catalogue.table.rows() == [("A", 2), ("B", 3.5)]


def test_a_second_headerless_table_gives_tags_and_no_second_title():
    catalogue = joined({"item": [1, 2], "title": ["A", "B"]}, {"item": [1, 1, 2], "title": ["x", "y", "x"]})
    assert catalogue.details(0) == {"title": "A", "title_2": ["x", "y"]}


def test_a_repeated_item_keeps_its_last_number_and_says_so():
    catalogue = joined({"item": [1, 1], "price": [2, 3], "tags": ["a|b", "a|b"]})
    assert catalogue.details(0) == {"price": 3, "tags": ["a", "b"]}
    assert catalogue.notes == ("Some items have several values of 'price': the last one counts.",)


def test_categories_give_the_same_tags_however_they_are_written():
    expected = [{"Sushi Bars": 1, "Japanese": 1}, {}]
    for cells in (
        [["Sushi Bars", "Japanese"], None],
        ["Sushi Bars, Japanese", None],
        ['["Sushi Bars","Japanese"]', ""],
    ):
        assert terms_of(catalogue_of(categories=cells)) == expected


def test_no_nested_attribute_is_lost():
    rows = [
        {"item": 1, "attributes": {"WiFi": "u'free'", "Parking": "{'lot': True, 'valet': False}"}},
        {"item": 2, "attributes": {"Parking": "street only", "Deep": {"er": {"still": 2.5}}}},
        {"item": 3, "attributes": None, "crew": [{"name": "Ann", "id": 4}, {"name": "Bo", "id": 5}]},
    ]
    catalogue = joined(rows)
    found = [{k: v for k, v in catalogue.details(n).items() if v is not None} for n in range(3)]
    assert found == [
        {"attributes.WiFi": "free", "attributes.Parking.lot": True, "attributes.Parking.valet": False},
        {"attributes.Parking": "street only", "attributes.Deep.er.still": 2.5},
        {"crew.name": ["Ann", "Bo"], "crew.id": ["4", "5"]},
    ]


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(DataError, match="nested more than 32 deep"):
        catalogue_of(deep=['{"a":' * 40 + "1" + "}" * 40])


ODD_COLUMNS = [
    pl.Series([time(8), None]),
    pl.Series([timedelta(minutes=90), None]),
    pl.Series([b"\xff\x00", None]),
    pl.Series([Decimal("1.50"), None]),
    pl.Series([datetime(2024, 1, 1), None]).dt.replace_time_zone("Asia/Tokyo"),
    pl.Series(["a", "b"], dtype=pl.Categorical),
    pl.Series([[["a"], ["b"]], []]),
    pl.Series([[], []]),
    pl.Series([[True], [False, True]]),
    pl.Series([[date(2024, 1, 1)], None]),
    pl.Series([[0.5], [0.5, 1.5]]),
    pl.Series(np.ones((2, 3), np.float32)),
    pl.Series([float("inf"), float("nan")]),
    pl.Series([2**64 - 1, 0], dtype=pl.UInt64),
    pl.Series([object(), None], dtype=pl.Object),
    pl.Series([{"a": None}, None]),
]


def use_fully(table):
    """Whatever a table holds, it builds, and its own rows can be given again."""
    catalogue = Catalogue.build([table.with_columns(item=np.arange(table.height))], Ids.range(table.height))
    catalogue.check()
    catalogue.facets()
    again = catalogue.updated(np.arange(table.height) + table.height, table)
    terms = terms_of(again)
    assert terms[table.height :] == terms[: table.height]
    assert again.details(table.height) == catalogue.details(0)


@pytest.mark.parametrize("column", ODD_COLUMNS, ids=lambda column: str(column.dtype))
def test_any_type_of_column(column):
    use_fully(pl.DataFrame(dict.fromkeys(("x", "tags", "name", "lat", "url", "price"), column)))


AWKWARD = [
    "",
    "?",
    "1",
    "0",
    "1,5",
    "1,200",
    "inf",
    "1e999",
    "yes",
    "a|b",
    "[]",
    "{}",
    '{"a": 1}',
    "[1.5, 2.5]",
    "2024-02-30",
    "٣",
]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.sampled_from(AWKWARD) | st.text(max_size=8), min_size=1, max_size=3))
def test_any_text(cells):
    use_fully(
        pl.DataFrame(
            {name: pl.Series(cells, dtype=pl.String) for name in ("x", "tags", "name", "lat", "price")}
        )
    )


def test_yelp_businesses_as_published(shared):
    table = pl.read_ndjson(shared / "files/yelp-2022/business.json", infer_schema_length=None)
    catalogue = joined(table.rename({"business_id": "item"}))
    assert catalogue.roles["attributes.BusinessParking.valet"] == "yes/no"
    used = {term.split("=")[0] for terms in terms_of(catalogue) for term in terms}
    assert {"Sushi Bars", "OutdoorSeating", "RestaurantsPriceRange2", "city"} <= used
    assert not used & {"stars", "review_count", "is_open", "address", "postal_code", "hours.Monday"}


def test_a_run_of_numbered_fractions_is_a_vector():
    run = {f"f{n}": [-0.5, n] for n in range(8)} | {f"week{n}": [3, n] for n in range(8)}
    assert list(catalogue_of(**run).roles.values()) == ["vector"] * 8 + ["number"] * 8


def test_one_repeated_id_does_not_turn_titles_into_tags():
    catalogue = joined({"item": [1, 1, 2], "title": ["A", "A2", "B"]})
    assert catalogue.title(1) == "B"
