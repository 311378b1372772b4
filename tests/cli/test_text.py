"""What is typed into options, and what messages say about them."""

from dataclasses import fields

import pytest

from likewise.cli.options import Filters, Reading
from likewise.cli.wording import with_flags
from likewise.data.filter_text import parse_where
from likewise.errors import LikewiseError


def test_conditions():
    texts = ["city=Tempe", "city = Mesa", "price<=20", "price>5", "tags!=Bars", "name~a=b"]
    assert parse_where(texts) == {
        "city": ["Tempe", "Mesa"],
        "price": {"lte": "20", "gt": "5"},
        "tags": {"ne": ["Bars"]},
        "name": {"contains": ["a=b"]},
    }


@pytest.mark.parametrize("texts", [["Comedy"], ["=x"], ["price<1", "price<2"]])
def test_unclear_conditions_are_refused(texts):
    with pytest.raises(LikewiseError, match="--where"):
        parse_where(texts, "--where")


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("Use like_at= or unrated=0.", "Use --like-at or --unrated 0."),
        ("Name it with user=, or rating=False.", "Name it with --user-column, or --rating-column none."),
        ("Pass scale=(1, 10) or header=False.", "Pass --scale 1,10 or --no-header."),
        ('Pass date_format="%d/%m/%Y %H".', "Pass --date-format '%d/%m/%Y %H'."),
        ("Pass event_weights={'view': 1, 'buy': 5}.", "Pass --event-weight view=1 --event-weight buy=5."),
        ("The file's id 'x user=5' needs item=.", "The file's id 'x user=5' needs --item-column."),
        ("ItemKNN(k=0) and Hybrid(holdout='date')", "ItemKNN(k=0) and Hybrid(holdout='date')"),
        ("Try --set seed=1 or --where item=A.", "Try --set seed=1 or --where item=A."),
    ],
)
def test_messages_name_flags(message, reworded):
    assert with_flags(message) == reworded


def test_every_keyword_of_the_library_has_a_flag():
    from likewise.data.options import Options
    from likewise.evaluation.exam import FILTERS

    flags = {field.name.removesuffix("_column") for field in fields(Reading)}
    assert flags == {"items", *(field.name for field in fields(Options))}
    assert {field.name for field in fields(Filters)} == {*FILTERS, "offset"}
