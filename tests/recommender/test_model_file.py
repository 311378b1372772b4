import errno
import json
import struct
import zlib

import numpy as np
import pytest
from samples import ids, met, places, ratings

import likewise as lw
from likewise.storage import model_file


@pytest.fixture(scope="module")
def rec():
    return lw.fit(ratings(), places(), model=lw.ItemKNN())


@pytest.fixture
def path(rec, tmp_path):
    rec.save(tmp_path / "model.likewise")
    return tmp_path / "model.likewise"


def test_any_changed_byte_is_a_clear_error(path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for at in [*range(40), *rng.integers(len(whole), size=60), len(whole) - 1]:
        changed = bytearray(whole)
        changed[at] ^= int(rng.integers(1, 256))
        path.write_bytes(changed)
        with pytest.raises(lw.ModelFileError):
            lw.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda whole: whole[:-1], "truncated"),
        (lambda whole: whole[:20], "truncated"),
        (lambda whole: whole + b"!", "damaged"),
        (lambda whole: b"", "not a Likewise model"),
        (lambda whole: b"user,item\n1,2\n", "not a Likewise model"),
        (lambda whole: whole[:12] + struct.pack("<I", 99) + whole[16:], "version 99, newer"),
    ],
)
def test_other_files_are_named(path, change, cause):
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(lw.ModelFileError, match=cause):
        lw.load(path)


def test_an_index_out_of_bounds_is_caught_even_under_a_good_checksum(path):
    whole = bytearray(path.read_bytes())
    tree = json.loads(whole[struct.unpack_from("<Q", whole, 20)[0] :])
    offset = tree[2]["fitted"][2]["scorer"][2]["nearest_to"][2]["indices"][1]
    struct.pack_into("<i", whole, offset, 10**6)
    struct.pack_into("<I", whole, 16, zlib.crc32(whole[36:]))
    path.write_bytes(whole)
    with pytest.raises(lw.ModelFileError, match="outside"):
        lw.load(path)


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), lw.ModelFileError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_file(rec, path, monkeypatch, failure, raised):
    before = path.read_bytes()

    def fail(*_):
        raise failure

    monkeypatch.setattr(model_file._Writer, "_table", fail)
    with pytest.raises(raised):
        rec.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_loaded_model_outlives_its_file(rec, path):
    loaded = lw.load(path)
    lw.fit(met(u="A"), model=lw.Popular()).save(path)
    assert loaded.recommend("u1") == rec.recommend("u1")


def test_missing_paths(rec, tmp_path):
    with pytest.raises(lw.ModelFileError, match="No such file"):
        lw.load(tmp_path / "absent")
    with pytest.raises(lw.ModelFileError, match="No such file"):
        rec.save(tmp_path / "absent" / "model")


def test_awkward_ids_and_metadata_survive(tmp_path):
    labels = ["007", "7", "NA", "1.10", "1.1", "12E3", "9007199254740993", "-寿司/ x"]
    rec = lw.fit(met(v=labels), model=lw.Popular())
    rec.metadata["run"] = {"at": [1, 2.5, None], "by": "night job"}
    rec.save(tmp_path / "model")
    loaded = lw.load(tmp_path / "model")
    assert sorted(ids(loaded.recommend())) == sorted(labels)
    assert loaded.metadata == loaded.refit().metadata == rec.metadata
