import csv
import gc
import json

import openpyxl
import polars as pl
import pytest

from likewise.data import writing
from likewise.data.terminal import as_table
from likewise.data.writing import FORMATS, write_table
from likewise.errors import LikewiseError, QueryError

IDS = ["-abc", "007", "=1+1", "12E3", "@x", "寿司", 'a,"b"\nc']
TITLES = ["=SUM(A1)", "+1", " -2", "@cmd", "\tx", "<r><t>x</t></r>", "https://example.com"]
TABLE = pl.DataFrame({"item": IDS, "title": TITLES, "score": [-0.5] * 7})


def written(tmp_path, name, table=TABLE):
    write_table([table.head(0), table.head(3), table.slice(3)], path := tmp_path / name)
    return path


def test_csv_keeps_ids_exact_and_titles_from_being_formulas(tmp_path):
    with written(tmp_path, "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["item"] for row in rows] == IDS
    assert [row["title"] for row in rows] == [f"'{title}" for title in TITLES[:5]] + TITLES[5:]
    assert rows[0]["score"] == "-0.5"


def test_json_and_parquet_change_nothing(tmp_path):
    assert json.loads(written(tmp_path, "out.json").read_bytes()) == TABLE.to_dicts()
    assert json.loads(written(tmp_path, "none.json", TABLE.clear()).read_bytes()) == []
    assert pl.read_ndjson(written(tmp_path, "out.jsonl")).equals(TABLE)
    assert pl.read_parquet(written(tmp_path, "out.parquet")).equals(TABLE)


def test_a_workbook_holds_ids_and_titles_as_text_cells(tmp_path):
    table = TABLE.with_columns(user=9007199254740993)
    _, *rows = openpyxl.load_workbook(written(tmp_path, "out.xlsx", table)).active.iter_rows()
    expected = [(item, title, -0.5, "9007199254740993") for item, title in zip(IDS, TITLES, strict=True)]
    assert [tuple(cell.value for cell in row) for row in rows] == expected
    assert {"".join(cell.data_type for cell in row) for row in rows} == {"ssns"}
    assert not any(cell.hyperlink for row in rows for cell in row)


def test_more_than_a_sheet_holds_is_refused(tmp_path, monkeypatch):
    with pytest.raises(LikewiseError, match="characters"):
        written(tmp_path, "out.xlsx", TABLE.with_columns(title=pl.lit("x" * 40_000)))
    monkeypatch.setattr(writing, "_SHEET_ROWS", 5)
    with pytest.raises(LikewiseError, match="parquet"):
        written(tmp_path, "out.xlsx")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("failure", [QueryError, KeyboardInterrupt])
def test_a_failure_half_way_leaves_the_old_file(tmp_path, format, failure):
    def frames():
        yield TABLE
        raise failure

    (path := tmp_path / f"out.{format}").write_text("old")
    with pytest.raises(failure):
        write_table(frames(), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_is_a_clear_error(tmp_path, format):
    resource = pytest.importorskip("resource")
    limits, table = resource.getrlimit(resource.RLIMIT_FSIZE), pl.DataFrame({"item": range(20_000)})
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(LikewiseError, match="File too large"):
            written(tmp_path, f"out.{format}", table)
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not any(tmp_path.iterdir())


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    assert written(tmp_path, "out.csv").stat().st_mode & 0o777 == 0o600


def test_tables_line_up_wide_characters_and_spell_out_escapes():
    table = as_table({"title": ["寿司", "\x1b[2J\n"], "n": [1, 20]})
    assert table.splitlines() == ["title       n", "寿司        1", "\\x1b[2J\\n  20"]
