import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import likewise as lw
from likewise.data.numbering import Numbering, code

LATE = "user,item,rating\n" + "1,2,4\n" * 50_000
SHOP = """InvoiceNo,StockCode,Description,Quantity,CustomerID,Email
1,A,Red mug,2,17850,ann@example.com
1,B,Blue bowl,1,17850,ann@example.com
2,A,Red mug,1,,
2,C,Green jug,1,,
C3,B,Blue bowl,-1,17850,ann@example.com
4,A,Red mug,1,12,bo@example.com
5,A,damaged,-4,,
"""


def test_the_latest_rating_wins_by_time_else_by_row(write):
    assert lw.read(write("user,item,rating\nu,A,5\nu,A,1\nu,A,\n")).interactions.rating.tolist() == [1]
    timed = lw.read(write("user,item,rating,time\nu,A,5,1700000002\nu,A,1,1700000001\n"))
    assert timed.interactions.rating.tolist() == [5]
    assert timed.notes == ["Merged 1 repeat of a user and item: the latest rating wins."]


def test_ids_and_half_stars_first_seen_at_row_50_000_are_unchanged(write, rows):
    ids = ["007", "7", "NA", "1.10", "1.1", "12E3", "9007199254740993", "-x"]
    dataset = lw.read(write(LATE + "".join(f"{label},{label},3.5\n" for label in ids)))
    assert rows(dataset)[50_000:] == [(label, label, 3.5) for label in ids]


@pytest.mark.parametrize("bad", ["five", "99"])
def test_a_bad_rating_is_an_error_that_names_the_line(bad, write):
    with pytest.raises(lw.DataError, match=f"second.csv, line 50002: '?{bad}"):
        lw.read([write("user,item,rating\nu,A,5\n"), write(f"{LATE}u,A,{bad}\n", "second.csv")])


def test_an_empty_rating_is_seen_and_fours_and_fives_hold_no_dislike(write, votes):
    dataset = lw.read(write("user,item,rating\nu,A,NaN\nu,B,\nu,C,4\nu,D,5\n"))
    assert list(votes(dataset).values()) == [0, 0, 1, 1]
    assert "2 rows with no rating" in str(dataset)


def test_typed_ids_keep_their_type_unless_sources_disagree(write):
    frame = pd.DataFrame({"customer": [17850.0, np.nan], "item": [7, 8]})
    assert (lw.read(frame).users.labels.to_list(), lw.read(frame).items.labels.to_list()) == ([17850], [7])
    assert lw.read(frame, write("id,title\n7,Seven\n007,Bond\n")).items.labels.to_list() == ["007", "7"]
    mixed = [{"user": user, "item": 2**64} for user in (1, 2.0, "x", np.int32(3))]
    assert lw.read(mixed).users.labels.to_list() == ["1", "2", "3", "x"]
    assert lw.read(mixed).items[0] == str(2**64)


@given(
    st.one_of(
        *(
            st.lists(st.none() | values)
            for values in (st.integers(-9, 9), st.integers(-(2**63), 2**63 - 1), st.text("ab7", min_size=1))
        )
    )
)
def test_coding_a_column_loses_nothing(values):
    assert code(pl.Series(values)).spelt_out().to_list() == values


def test_coding_in_batches_that_outgrow_the_table_and_change_type(monkeypatch):
    monkeypatch.setattr("likewise.data.numbering._BLOCK", 3000)
    numbers = pl.Series(np.random.default_rng(0).integers(30_000, size=100_000))
    numbering = Numbering()
    for start in range(0, len(numbers), 5000):
        batch = numbers.slice(start, 5000)
        numbering.add(batch.cast(pl.String) if start % 15_000 else batch)
    coded = numbering.finish()
    assert coded.spelt_out().equals(numbers.cast(pl.String))
    assert coded.labels.equals(numbers.cast(pl.String).unique().sort())


def test_a_shop_log(write, votes):
    dataset = lw.read(write(SHOP))
    assert votes(dataset) == {("12", "A"): 1, ("17850", "A"): 1, ("17850", "B"): 0}
    assert "Skipped 3 rows with no user in events.csv." in dataset.notes
    assert dataset.catalogue.table.to_dict(as_series=False) == {
        "Description": ["Red mug", "Blue bowl", "Green jug"]
    }
    baskets = dataset.baskets.group_by("basket").agg("item")["item"].to_list()
    assert sorted(baskets) == [[0], [0, 1], [0, 2]]
    assert dataset.reviews.is_empty()


def test_a_word_for_no_user_is_not_one_great_customer(write):
    customers = "user,item\n" + "".join(f"{number},A\n" for number in range(30))
    assert lw.read(write(customers + "NA,A\n" * 3)).users.find("NA") >= 0
    guests = lw.read(write(customers + "NULL,A\n" * 30 + ",B\n"))
    assert (len(guests.users), guests.notes[-1]) == (30, "Skipped 31 rows with no user in events.csv.")


def test_only_reviews_tags_and_descriptions_are_text_and_each_stays_with_its_event():
    events = [
        {
            "user": user,
            "item": "A",
            "url": "http://example.com",
            "name": user,
            "tags": [tag],
            "description": words,
        }
        for user, tag, words in (("u", "spicy", "my own words"), ("v", "mild", "other words"))
    ]
    dataset = lw.read(events)
    assert dataset.reviews["text"].to_list() == ["spicy\nmy own words", "mild\nother words"]
    assert not dataset.catalogue.roles
    assert dataset.with_events(dataset.events.head(1)).reviews["text"].to_list() == ["spicy\nmy own words"]
    assert lw.read(events, text=False).reviews.is_empty()


def test_a_wide_table(write, rows):
    dataset = lw.read(write(",A,B,C,D\nAlex,1,5,-,\nBertha,-,4,0,-\n"))
    assert rows(dataset) == [("Alex", "A", 1), ("Alex", "B", 5), ("Bertha", "B", 4), ("Bertha", "C", 0)]
    assert dataset.items.labels.to_list() == ["A", "B", "C", "D"]
    counts = write("user,101,102\n1,300,0\n2,0,2\n")
    assert rows(lw.read(counts, weight="cells", unrated=0)) == [("1", "101", 300), ("2", "102", 2)]
    pivot = pd.DataFrame({"A": [5, None], "B": [1, 3]}, index=pd.Index([7, 8], name="user"))
    assert rows(lw.read(pivot)) == [(7, "A", 5), (7, "B", 1), (8, "B", 3)]
    with pytest.raises(lw.DataError, match="line 3: 'good'"):
        lw.read(write("who,A,B\nu,1,2\nv,good,\n"), wide=True)


def test_a_wide_sheet_with_remarks_totals_and_an_item_named_like_a_header(write, rows):
    sheet = "Beer,Tea,Soda,Remarks,User,Total\n1,5,3,ok,u,9\n2,4,,,v,6\n3,9,3,,Total,15\n"
    assert sorted(rows(lw.read(write(sheet), wide=True)))[:3] == [
        ("u", "Beer", 1),
        ("u", "Soda", 3),
        ("u", "Tea", 5),
    ]
    assert lw.read(write(sheet), wide=True).event_count == 5
    assert len(lw.read(write("user,Beer,Tea,Soda\nu,1,5,3\nv,2,4,\n")).items) == 3


@pytest.mark.parametrize("content", ["user,thing,rating\n1,5,3\n2,6,4\n", "user,thing,value\n1,5,3\n1,6,4\n"])
def test_a_long_table_is_not_taken_for_a_wide_one(content, write):
    with pytest.raises(lw.DataError, match="item="):
        lw.read(write(content))


def test_rows_that_files_share_count_once(write, rows):
    ratings = write("user,item,stars\nu,A,5\nv,A,3\n")
    reviews = write('{"user": "u", "item": "A", "stars": 5, "text": "Good"}\n', "reviews.json")
    for files in ([ratings, reviews], [reviews, ratings]):
        assert sorted(rows(lw.read(files))) == [("u", "A", 5, "Good"), ("v", "A", 3, None)]
    first = write("user,item,quantity,date\nu,A,1,2024-01-01\nu,A,1,2024-01-01\n", "first")
    overlap = write(first.read_text() + "u,A,1,2024-01-02\n", "overlap")
    assert lw.read([first, overlap]).interactions.weight.tolist() == [3]
    undated = write("user,item,quantity\nu,A,1\n")
    assert lw.read([undated, undated]).interactions.weight.tolist() == [2]


def test_item_tables_are_joined_and_their_cover_is_reported(write):
    events = write("user,placeID\nu,1\nu,2\nu,3\n")
    places = write("1|Kiku|Tempe\n2|Sora|Mesa\n4|Umi|Mesa\n", "places")
    tags = write("userId,placeID,tag,timestamp\nu,1,sushi,1\nv,1,cosy,2\nv,,lost,3\n", "tags")
    dataset = lw.read(events, [places, tags])
    assert dataset.catalogue.details(0) == {"title": "Kiku", "column_3": "Tempe", "tag": ["sushi", "cosy"]}
    assert {
        "The item table covers 2 of the 3 items in the events.",
        "Skipped 1 row with no id in tags.",
    } <= set(dataset.notes)
    with pytest.raises(lw.DataError, match=r"like '1'.*like 'p1'"):
        lw.read(events, [{"id": "p1"}])


def test_yelp_categories_and_attributes_in_each_of_their_forms(write):
    places = [
        {"business_id": "a", "categories": ["Sushi Bars", "Food"], "attributes": {"WiFi": "free"}},
        {"business_id": "b", "categories": "Sushi Bars, Food", "attributes": {"Parking": {"lot": True}}},
        {"business_id": "c", "categories": None, "attributes": None},
    ]
    for source in (places, write("\n".join(map(json.dumps, places)))):
        table = lw.read(None, source).catalogue.table
        assert table["categories"].to_list()[:2] == [["Sushi Bars", "Food"]] * 2
        assert (table["attributes.WiFi"][0], table["attributes.Parking.lot"][1]) == ("free", True)


def test_keeping_rows_by_their_item_or_by_their_own_columns(write, rows):
    events = write("user,item,stars,country\nu,1,5,UK\nv,2,4,UK\nw,1,2,France\nw,3,2,UK\n")
    places = [
        [{"id": 1, "city": "Tempe"}, {"id": 2, "city": "Mesa"}, {"id": 3, "city": "Tempe"}],
        [{"id": 1, "food": "Sushi"}],
    ]
    dataset = lw.read(events, places, keep={"city": "tempe", "food": "sushi"})
    assert (rows(dataset), len(dataset.items)) == ([("u", "1", 5), ("w", "1", 2)], 1)
    assert rows(lw.read(events, keep_events={"country": "UK", "stars": {"gte": 5}})) == [("u", "1", 5)]
    for options in (
        {"keep": {"city": "Oslo"}},
        {"keep": {"town": "Tempe"}},
        {"keep_events": {"country": "Peru"}},
    ):
        with pytest.raises(lw.LikewiseError):
            lw.read(events, places, **options)


def test_the_text_of_rows_that_are_not_kept_is_not_held(write):
    path = write(
        "user,item,text\n" + "".join(f"u,{number % 100},{'words ' * 50}\n" for number in range(2000))
    )
    texts = lw.read(path, keep_events={"item": "7"}).events["text"]
    held = texts.to_arrow(compat_level=pl.CompatLevel.newest()).get_total_buffer_size()
    assert (len(texts), held < path.stat().st_size / 20) == (20, True)


def test_the_summary_counts_right_and_cannot_act_on_a_terminal(write):
    dataset = lw.read(write("user,item,stars,\x1b[2J\nu,A,5,\nu,B,1,\nv,A,3,\nv,A,4,\n"))
    facts = json.loads(json.dumps(dataset.describe()))
    expected = {
        "events": 4,
        "pairs": 3,
        "likes": 2,
        "dislikes": 1,
        "sparsity": 0.25,
        "top_tenth_share": 2 / 3,
    }
    assert {name: facts[name] for name in expected} == expected
    assert "4 and up is a like" in str(dataset)
    assert "\\x1b[2J" in str(dataset)
