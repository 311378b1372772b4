import gzip
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pytest
import scipy.sparse

import likewise as lw
from likewise.data.sources import text

RECORDS = [
    {"user": "u", "item": "007", "rating": 4.5, "time": 1700000002},
    {"user": "NA", "item": "7", "rating": None, "time": 1700000001},
]
EXPECTED = [tuple(record.values()) for record in RECORDS]
CSV = "user,item,rating,time\nu,007,4.5,1700000002\nNA,7,,1700000001\n"
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def parquet(frame):
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


FILES = {
    **{f"separated by {mark!r}": CSV.replace(",", mark) for mark in (",", ";", "\t", "|", "::")},
    **{
        f"no header, {mark!r}": CSV.partition("\n")[2].replace(",", mark)
        for mark in (",", ";", "\t", "|", "::")
    },
    "gzip": gzip.compress(CSV.encode()),
    "JSON Lines": JSON_LINES,
    "JSON Lines in gzip": gzip.compress(JSON_LINES.encode()),
    "JSON array": json.dumps(RECORDS, indent=2),
    "JSON from an API": json.dumps({"total": 2, "data": RECORDS}),
    "JSON columns": json.dumps(pl.DataFrame(RECORDS).to_dict(as_series=False)),
    "nested JSON": "\n".join(
        json.dumps(record | {"user": {"id": record["user"], "age": 3}}) for record in RECORDS
    ),
    "Parquet": parquet(pl.DataFrame(RECORDS)),
    "Excel": workbook(events=[["Export"], [], list(RECORDS[0]), *EXPECTED]),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_events_whatever_the_file_is_called(kind, write, rows):
    assert rows(lw.read(write(FILES[kind], "export [1].DAT"))) == EXPECTED


@pytest.mark.parametrize("kind", ["gzip", "JSON Lines", "Parquet", "Excel"])
def test_standard_input_takes_any_format(kind, write, rows, monkeypatch):
    with write(FILES[kind]).open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert rows(lw.read("-")) == EXPECTED
        assert not stream.closed


def test_a_pipe_that_gives_a_byte_at_a_time_is_read_whole(rows):
    content = gzip.compress(CSV.encode("utf-16"))
    drip = f"import os, time\nfor byte in {content}: os.write(1, bytes([byte])); time.sleep(0.001)"
    with subprocess.Popen([sys.executable, "-c", drip], stdout=subprocess.PIPE, bufsize=0) as writer:
        assert rows(lw.read(writer.stdout)) == EXPECTED


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        pa.Table.from_pylist,
        lambda records: pd.DataFrame(records).astype(
            {"user": "category", "item": object, "rating": "Float32"}
        ),
        lambda records: pd.DataFrame(records).set_index(["user", "item"]),
        lambda records: pl.DataFrame(records).to_dict(),
        lambda records: [tuple(record.values()) for record in records],
        lambda records: list(pd.DataFrame(records).itertuples(index=False)),
        lambda _: io.StringIO(CSV),
    ],
)
def test_tables_in_memory(make, rows):
    assert rows(lw.read(make(RECORDS))) == EXPECTED


def test_ratings_nested_by_user_and_item(rows):
    assert rows(lw.read({"ann": {"A": 5, "B": 1}, "bo": {"A": 3}})) == [
        ("ann", "A", 5),
        ("ann", "B", 1),
        ("bo", "A", 3),
    ]


def test_a_parquet_folder_is_read_in_order_with_its_partition_keys_as_text(tmp_path, rows):
    for item, number, rating in (("007", 10, 1), ("007", 2, 5), ("7", 1, 3)):
        (tmp_path / f"item={item}").mkdir(exist_ok=True)
        pl.DataFrame({"user": [1], "rating": [rating]}).write_parquet(
            tmp_path / f"item={item}/part-{number}.parquet"
        )
    (tmp_path / "_SUCCESS").touch()
    assert [row for row in rows(lw.read(tmp_path)) if row[1] == "007"] == [(1, "007", 5), (1, "007", 1)]


def test_a_matrix_has_its_positions_as_ids_and_its_values_as_weights(rows):
    matrix = scipy.sparse.csr_array(np.array([[0, 2, 0], [0, 0, 0], [1, 0, 0]]))
    dataset = lw.read(matrix)
    assert (len(dataset.users), len(dataset.items), rows(dataset)) == (3, 3, [(0, 1, 2), (2, 0, 1)])
    described = lw.read(matrix, [{"id": "1", "title": "One"}, {"id": "new", "title": "New"}])
    assert described.catalogue.titles.to_list() == [None, "One", None, "New"]
    assert rows(described) == [(0, "1", 2), (2, "0", 1)]


def test_excel_dates_and_whole_numbers(write, rows):
    content = workbook(
        log=[["Customer ID", "SKU", "Date"], [17850.0, "007", datetime(2024, 3, 4, 5, 6)], [12, 7, None]]
    )
    assert rows(lw.read(write(content))) == [
        ("17850", "007", datetime(2024, 3, 4, 5, 6, tzinfo=UTC).timestamp()),
        ("12", "7", None),
    ]


def test_excel_ids_that_look_like_missing_values_or_numbers(write):
    ids = ["007", "1.10", "12E3", "9007199254740993", "NA", "NULL", "nan"]
    content = workbook(log=[["user", "item"], *[[1, 2]] * 1500, *[[1, label] for label in ids]])
    assert lw.read(write(content)).items.labels.to_list() == sorted([*ids, "2"])


def test_the_sheets_of_a_workbook_are_told_apart_or_asked_about(write, rows):
    log, places = [["user", "item"], ["u", "A"]], [["item", "title"], ["A", "Apple"]]
    path = write(workbook(about=[["Read me"]], places=places, log=log))
    assert lw.read(path, path).catalogue.title(0) == "Apple"
    path = write(workbook(january=log, february=[log[0], ["v", "B"]]))
    with pytest.raises(lw.DataError, match=r"'january', 'february'.*sheet="):
        lw.read(path)
    assert rows(lw.read(path, sheet="February")) == rows(lw.read(path, sheet=2)) == [("v", "B")]


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection, connection:
        connection.execute("CREATE TABLE log (user, item, rating, time)")
        connection.executemany("INSERT INTO log VALUES (?, ?, ?, ?)", EXPECTED)
    return tmp_path / "shop.db"


def test_sqlite_by_url_or_by_path(database, rows):
    for source in (database, f"sqlite:///{database}"):
        dataset = lw.read(source, query="SELECT * FROM log", items_query="SELECT '7' AS id, 'Seven' AS title")
        assert rows(dataset) == EXPECTED
        assert dataset.catalogue.title(dataset.items.find(7)) == "Seven"


def test_reading_changes_no_database_and_creates_none(database, rows):
    with pytest.raises(lw.DataError, match="readonly"):
        lw.read(database, query="DROP TABLE log")
    with pytest.raises(lw.DataError, match="no SQLite file"):
        lw.read(f"sqlite:///{database}x", query="SELECT 1")
    with pytest.raises(lw.DataError, match="query="):
        lw.read(database)
    assert [path.name for path in database.parent.iterdir()] == ["shop.db"]
    assert rows(lw.read(database, query="SELECT * FROM log")) == EXPECTED


def test_postgresql(postgres, rows):
    moment = datetime(2024, 3, 4, tzinfo=UTC)
    with psycopg.connect(postgres) as connection:
        connection.execute(
            "CREATE TABLE log (user_id bigint, sku text, stars numeric, at timestamptz, tags text[])"
        )
        connection.execute(
            "INSERT INTO log VALUES (%s, '007', %s, %s, '{a,b}')", (2**53 + 1, Decimal("3.5"), moment)
        )
    query = (
        "SELECT user_id::numeric, sku, stars, at AS date, tags FROM log WHERE sku LIKE '0%' AND sku <> ':x';"
    )
    expected = [(2**53 + 1, "007", 3.5, moment.timestamp(), "a, b")]
    assert rows(lw.read(postgres, query=query)) == expected
    for change in (
        "DELETE FROM log RETURNING *",
        "WITH gone AS (DELETE FROM log RETURNING *) SELECT * FROM gone",
    ):
        with pytest.raises(lw.DataError):
            lw.read(postgres, query=change)
    assert rows(lw.read(postgres, query=query)) == expected
    with pytest.raises(lw.DataError, match="nothing") as refusal:
        lw.read(postgres.replace("@", ":hunter2@"), query="SELECT * FROM nothing")
    assert "hunter2" not in str(refusal.value)


def test_json_keeps_late_keys_and_mixed_types(write, rows, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 20_000)
    lines = ['{"user": 1, "item": 2}'] * 6000
    lines += [
        '{"user": "007", "item": 9007199254740993, "stars": 3.5}',
        '{"user": 2.0, "item": 1.5, "text": "ok"}',
    ]
    found = rows(lw.read(write("\n".join(lines))))
    assert found[-3:] == [
        ("1", "2", None, None),
        ("007", "9007199254740993", 3.5, None),
        ("2", "1.5", None, "ok"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "no row with a user and an item"),
        (gzip.compress(CSV.encode())[:-12], "Cannot read"),
        (FILES["Parquet"][:-9], "Cannot read"),
        (FILES["Excel"][:-200], "workbook"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "events.csv"),
        (JSON_LINES + '\n{"user": "v", "item"\n', "line 4: not valid JSON"),
        (JSON_LINES + "[1]\n", "line 3: not a JSON object"),
        ("// ratings\n" + JSON_LINES, "line 1: not valid JSON"),
        ('{"user": ["u"], "item": "A"}\n' * 2, "Ids must be text or numbers"),
    ],
    ids=range(10),
)
def test_a_broken_file_gets_a_clear_error(content, message, write):
    with pytest.raises(lw.DataError, match=message):
        lw.read(write(content))


def test_mistaken_sources_and_options(write, tmp_path):
    with pytest.raises(lw.DataError, match=r"Did you mean 'events\.csv'"):
        lw.read(write(CSV).with_name("event.csv"))
    for source, message in (
        (tmp_path, "no Parquet"),
        (3, "type int"),
        (np.ones((2, 2)), "sparse"),
        ([RECORDS[0], 3], "row 2"),
    ):
        with pytest.raises(lw.DataError, match=message):
            lw.read(source)
    for options in (
        {"ratings": "x"},
        {"scale": 5},
        {"encoding": "hex"},
        {"event_weights": {"buy": "much"}},
        {"decimal": ";"},
    ):
        with pytest.raises(lw.SettingsError, match=next(iter(options))):
            lw.read(RECORDS, **options)
