from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest

import likewise as lw
from likewise.data.scale import UNRATED, Scale

MOMENT = datetime(2024, 1, 31, 15, 4, tzinfo=UTC).timestamp()
MIDNIGHT = datetime(2024, 1, 31, tzinfo=UTC).timestamp()


def read(name, values, **options):
    return lw.read(
        [{"user": "u", "item": number, name: value} for number, value in enumerate(values)], **options
    )


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([4, 5], Scale(1, 5, 4, 2)),
        ([1, 2, 3], Scale(1, 5, 4, 2)),
        ([3.5, 5], Scale(0.5, 5, 4, 2)),
        ([0, 0, 3, 3, 1, 5, 4], Scale(0, 5, 4, 2)),
        ([2, 7, 9], Scale(1, 10, 8, 4)),
        ([0, 1, 2], Scale(0, 2, 2, 0)),
        ([0, 0, 1], Scale(0, 1, 1, 0)),
        ([-1] + [1] * 500, Scale(-1, 1, 1, -1)),
        ([0.1, 0.9], Scale(0, 1, 0.75, 0.25)),
        ([-9.5, 0, 7.2], Scale(-10, 10, 5, -5)),
        ([5, 40, 99], Scale(0, 100, 80, 40)),
        (["yes", "no"], Scale(0, 1, 1, 0)),
        ([None, None], UNRATED),
    ],
)
def test_the_scale_is_the_smallest_usual_one(ratings, scale):
    assert read("rating", ratings).scale == scale


@pytest.mark.parametrize(
    ("ratings", "message", "options"),
    [
        ([5, 99, 4], "row 2: 99", {"unrated": 99}),
        ([5, 4, 3, 1] * 10 + [7], "row 41: 7", {"scale": (1, 10)}),
        ([0, 1] * 200 + [5], "row 401: 5", {"scale": (0, 5)}),
        ([1200, 800], "weight=", {"weight": "rating"}),
        ([0, 0, 0, 7, 9], "unrated=0", {"unrated": 0}),
        ([0, 0, 0, 7, 9], r"scale=\(0, 10\)", {"scale": (0, 10)}),
        ([-1, 8, 9, 10, 6] * 3, "unrated=-1", {"unrated": -1}),
    ],
)
def test_where_the_ratings_cannot_tell_an_option_does(ratings, message, options):
    with pytest.raises(lw.DataError, match=message):
        read("rating", ratings)
    assert read("rating", ratings, **options).event_count == len(ratings)


def test_thresholds_can_be_set_and_never_cross():
    assert read("rating", [1, 5], like_at=5).scale == Scale(1, 5, 5, 2)
    assert read("rating", [1, 5], like_at=1).scale.dislike_at < 1
    for options in ({"like_at": 3, "dislike_at": 3}, {"like_at": 8}, {"scale": (1, 4)}):
        with pytest.raises(lw.LikewiseError):
            read("rating", [1, 5], **options)


def test_yes_and_no_in_one_file_are_the_ends_of_the_scale_of_another(votes):
    dataset = lw.read([[{"user": "u", "item": "A", "stars": 3}], [{"user": "u", "item": "B", "liked": True}]])
    assert votes(dataset) == {("u", "A"): 0, ("u", "B"): 1}


@pytest.mark.parametrize(
    ("spellings", "numbers"),
    [
        (["1e3", " 4 ", "+2", "４", "−3", "n/a", "", "NaN"], [1000, 4, 2, 4, -3, None, None, None]),
        (["1,234.5", "1,200"], [1234.5, 1200]),
        (["1.234,5", "1.200", "1,250"], [1234.5, 1200, 1.25]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["0,125", "1.200"], [0.125, 1200]),
        (["1.250"], [1.25]),
    ],
)
def test_numbers(spellings, numbers):
    assert read("quantity", spellings).events["weight"].to_list() == numbers


@pytest.mark.parametrize(
    "bad", ["five", "about 4", "#DIV/0!", "inf", float("inf"), 1e300, "1.2.3", "1,5,", ".", [1]]
)
def test_what_is_no_number_is_an_error_with_its_row(bad):
    with pytest.raises(lw.DataError, match=r"row 2: .* in column 'quantity'"):
        read("quantity", [None, bad])


def test_a_mark_that_may_be_for_thousands_is_asked_about(write):
    for path in (
        write('user,item,plays\nu,A,"1,200"\n', "commas"),
        write("user;item;plays\nu;A;1.200\n", "points"),
    ):
        with pytest.raises(lw.DataError, match=r"line 2.*decimal="):
            lw.read(path)
        weights = {lw.read(path, decimal=mark).events["weight"].round(1)[0] * 10 // 1 for mark in ".,"}
        assert weights == {12, 12000}


MOMENTS = [
    *(MOMENT * unit for unit in (1, 1e3, 1e6, 1e9)),
    str(int(MOMENT * 1000)),
    20240131150400,
    datetime(2024, 1, 31, 15, 4),
    datetime(2024, 1, 31, 17, 4, tzinfo=timezone(timedelta(hours=2))),
    "2024-01-31T15:04:00Z",
    "2024-01-31 15:04",
    "2024-01-31 17:04:00.000+02:00",
    "2024-01-31 16:04:00+01",
    "2024-01-31 15:04:00 UTC",
    "2024/1/31 15:04",
    "31.01.2024 15:04:00",
    "1/31/24 3:04 PM",
    "31-Jan-2024 15:04",
    "January 31st, 2024 at 3:04pm",
    "Wed, 31 Jan 2024 10:04:00 -0500",
]
DAYS = [
    date(2024, 1, 31),
    20240131,
    45322,
    "2024-01-31",
    "31/01/24",
    "01-31-2024",
    "31 Jan 24",
    "31JAN2024",
    "2024年1月31日",
]


@pytest.mark.parametrize(
    ("spelling", "seconds"), [(each, MOMENT) for each in MOMENTS] + [(each, MIDNIGHT) for each in DAYS]
)
def test_times(spelling, seconds):
    assert read("date", [spelling, None]).events["time"].to_list() == [seconds, None]


def test_spellings_of_times_may_be_mixed():
    texts = [each for each in MOMENTS if isinstance(each, str) and not each.startswith("1/31")]
    assert read("date", texts).events["time"].to_list() == [MOMENT] * len(texts)


def test_a_date_and_a_time_of_day_in_two_columns(write):
    assert lw.read(write("user,item,Date,Time\nu,A,31/01/2024,15:04\n")).events["time"][0] == MOMENT


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(lw.DataError, match=r"'03/04/24'.*which order.*date_format="):
        read("date", ["03/04/24", "05/04/24"])
    april, march = (datetime(2024, *day, tzinfo=UTC).timestamp() for day in ((4, 3), (3, 4)))
    for spelling, expected in (("day-first", april), ("month-first", march), ("%m/%d/%y", march)):
        assert read("date", ["03/04/24"], date_format=spelling).events["time"][0] == expected
    with pytest.raises(lw.DataError, match="year first"):
        read("date", ["24/04/03", "24/04/13"])
    assert read("date", ["03/04/24", "13/04/24"]).events["time"][0] == april


@pytest.mark.parametrize("bad", ["soon", "04/13/24", "2024-02-30", "31/04/24", "inf"])
def test_what_is_no_time_is_an_error_with_its_row(bad):
    with pytest.raises(lw.DataError, match=f"row 2: '{bad}'"):
        read("date", ["13/04/24", bad])


def test_types_of_event_have_usual_weights_or_given_ones(votes):
    kinds = ["view", "Add to cart", "dislike", "like"]
    assert read("event", kinds).events["weight"].to_list() == [1, 2, None, None]
    given = read("event", kinds, event_weights={"view": 0, "add_to_cart": 5})
    assert list(votes(given).values()) == [0, 1, -1, 1]
    with pytest.raises(lw.DataError, match=r"row 2: 'unsubscribe'.*event_weights="):
        read("event", ["view", "unsubscribe"])


def test_a_return_is_taken_off_whichever_way_it_is_signed():
    log = pl.DataFrame({"user": 1, "item": 1, "event": ["buy", "return", "return"], "quantity": [3, 1, -1]})
    assert lw.read(log, event_weights={"buy": 2, "return": -2}).events["weight"].to_list() == [6, -2, -2]


@pytest.mark.parametrize(("given", "months"), [([2021, 2019], (1, 1)), (["202103", "201912"], (3, 12))])
def test_years_and_months_in_a_date_column(given, months):
    starts = [datetime(year, month, 1, tzinfo=UTC) for year, month in zip((2021, 2019), months, strict=True)]
    assert read("date", given).events["time"].to_list() == [start.timestamp() for start in starts]
