import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import likewise as lw
from likewise.data import partitioned
from likewise.workers.cluster import Cluster

ITEMS = [{"id": number, "city": "Mesa" if number % 2 else "Tempe"} for number in range(45)]


@pytest.fixture
def cluster(client, monkeypatch):
    """With tiles and pieces so small that a few thousand rows make several."""
    monkeypatch.setattr(Cluster, "tile_size", lambda *_: 700)
    monkeypatch.setattr(partitioned, "_PIECE_ROWS", 800)
    with Cluster.using(client, 1, None) as cluster:
        yield cluster


def shop_log(rows=3000):
    rng = np.random.default_rng(0)
    log = pl.DataFrame(
        {
            "customer": rng.integers(100, size=rows),
            "sku": rng.integers(40, size=rows),
            "stars": rng.integers(6, size=rows),
            "quantity": rng.integers(-1, 4, size=rows),
            "time": rng.integers(5, size=rows) + 1_700_000_000,
            "invoice": rng.integers(500, size=rows),
            "description": rng.integers(10**6, size=rows).astype(str),
        }
    )
    return log.with_columns(
        customer=pl.when(pl.col("customer") > 9).then("customer"), title=pl.format("Thing {}", "sku")
    )


def save(log, folder):
    folder.mkdir()
    for number, part in enumerate(log.iter_slices(1100)):
        part.drop(["stars"] * (number == 1), strict=False).write_parquet(folder / f"part-{number}.parquet")
    return folder


@pytest.mark.parametrize(
    ("columns", "options"),
    [(["*"], {"unrated": 0}), (["customer", "sku"], {"keep": {"city": "Mesa"}})],
)
def test_the_workers_read_what_one_process_does(columns, options, cluster, tmp_path):
    folder = save(shop_log().select(columns), tmp_path / "log")
    ours, alone = (
        partitioned.read_partitioned(folder, ITEMS, cluster, **options),
        lw.read(folder, ITEMS, **options),
    )
    assert (ours.describe(), ours.schema) == (alone.describe(), alone.schema)
    assert ours.users.labels.equals(alone.users.labels)
    assert_frame_equal(ours.interactions.to_events(), alone.interactions.to_events())
    assert_frame_equal(ours.catalogue.table, alone.catalogue.table)
    assert_frame_equal(ours.reviews, alone.reviews, check_row_order=False)
    if "*" in columns:
        assert_frame_equal(ours.baskets, alone.baskets, check_row_order=False)
        assert (ours.catalogue.title(3), ours.schema.columns["description"]) == ("Thing 3", "text")


@pytest.mark.parametrize(("column", "usual", "odd"), [("rating", 4, 99), ("date", "13/01/24", "01/13/24")])
def test_a_value_that_is_wrong_only_beside_other_parts_is_found(column, usual, odd, cluster, tmp_path):
    folder = save(pl.DataFrame({"user": 1, "item": 1, column: [usual] * 2200 + [odd]}), tmp_path / "log")
    with pytest.raises(lw.DataError, match=f"log, row 2201: '?{odd}"):
        partitioned.read_partitioned(folder, None, cluster)


def test_only_parquet_is_partitioned(tmp_path):
    shop_log(5).write_parquet(tmp_path / "one")
    shop_log(5).write_csv(tmp_path / "text")
    sources = [tmp_path, tmp_path / "one", tmp_path / "text", tmp_path / "absent", "-", ITEMS]
    assert list(map(partitioned.is_partitioned, sources)) == [True, True, False, False, False, False]
