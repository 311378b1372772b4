import gzip
import io
import json

import openpyxl
import pytest

import likewise as lw
from likewise.data.sources import limits

DEEP = "[" * 100_000 + "]" * 100_000
EVENT = '{"user": "u", "item": "A"}\n'
TOO_MANY = range(limits.MOST_COLUMNS + 1)

PAST_A_LIMIT = {
    "field": lambda: "user,item,text\nu,A," + "x" * (limits.LARGEST_FIELD + 1),
    "late field": lambda: "user,item,text\n" + "u,A,x\n" * 20_000 + "u,A," + "x" * (limits.LARGEST_FIELD + 1),
    "JSON field": lambda: (
        EVENT + json.dumps({"user": "u", "item": "A", "text": "x" * (limits.LARGEST_FIELD + 1)})
    ),
    "line": lambda: gzip.compress(b"," * 10**6) * 10_000,
    "columns": lambda: ";".join(f"c{number}" for number in TOO_MANY) + "\n",
    "keys": lambda: EVENT + "".join(f'{{"more": {{"key{number}": 1}}}}\n' for number in TOO_MANY),
    "nested line": lambda: f'{EVENT}{{"user": "u", "item": "A", "more": {DEEP}}}\n',
    "nested document": lambda: DEEP,
}


@pytest.mark.parametrize("what", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(what, write):
    with pytest.raises(lw.DataError, match="limit") as refusal:
        lw.read(write(PAST_A_LIMIT[what]()))
    assert len(str(refusal.value)) < 300


def test_one_far_off_cell_does_not_fill_the_memory(write):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "user", "stray"
    book.save(content := io.BytesIO())
    with pytest.raises(lw.DataError, match="limit"):
        lw.read(write(content.getvalue()))


def test_a_record_that_holds_itself_is_refused():
    record = {"user": "u", "item": "A"}
    record["more"] = [record]
    with pytest.raises(lw.DataError, match="limit"):
        lw.read([record])


def test_long_texts_and_brackets_inside_them_are_within_the_limits(write):
    review = '[{\\"' * 100_000
    for content in (
        EVENT + json.dumps({"user": "u", "item": "A", "text": review}),
        f"user,item,text\nu,A,{review}\n",
    ):
        assert lw.read(write(content)).reviews["text"][-1] == review
