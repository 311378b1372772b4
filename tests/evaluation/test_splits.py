import numpy as np
import polars as pl
import pytest

import likewise as lw
from likewise.evaluation.splits import split_data

SPLITS = ["date", "latest", "random", "new-items", "new-users"]


@pytest.fixture(scope="module")
def dataset():
    """Many pairs come several times, and every review is a word of its own."""
    rng, rows = np.random.default_rng(0), 900
    events = {
        "user": rng.integers(40, size=rows),
        "item": rng.integers(30, size=rows),
        "rating": rng.integers(1, 6, size=rows),
        "time": 1_700_000_000 + 3600 * rng.permutation(rows),
        "review": [f"word{row}" for row in range(rows)],
    }
    return lw.read(pl.DataFrame(events))


def pairs(interactions):
    return set(zip(interactions.seen.owners().tolist(), interactions.seen.indices.tolist(), strict=True))


@pytest.mark.parametrize("name", SPLITS)
def test_a_pair_is_never_on_both_sides_and_its_reviews_go_with_it(dataset, name):
    split = split_data(dataset, name, 0.2, seed=0)
    train, test = pairs(split.train.interactions), pairs(split.test)
    assert train and test and not train & test
    assert split.train.reviews.height == split.train.events.height
    assert set(split.train.reviews.select("user", "item").rows()) == train


@pytest.mark.parametrize("name", SPLITS)
def test_a_split_is_repeatable(dataset, name):
    assert pairs(split_data(dataset, name, 0.2, 1).test) == pairs(split_data(dataset, name, 0.2, 1).test)


def test_by_date_nothing_trained_on_is_later_than_anything_held_out(dataset):
    split = split_data(dataset, None, 0.2, seed=0)
    assert split.name == "date"
    assert split.train.events["time"].max() < split.test.first_time.min()
    assert len(pairs(split.test)) == pytest.approx(0.2 * len(pairs(dataset.interactions)), abs=2)


def test_latest_holds_out_each_users_own_future(dataset):
    split = split_data(dataset, "latest", 0.2, seed=0)
    for user in range(40):
        assert split.train.interactions.row(user).last_time.max() < split.test.row(user).first_time.min()


def test_random_takes_a_share_of_each_user_but_never_all():
    events = [{"user": size, "item": item} for size in (1, 2, 10, 20) for item in range(size)]
    split = split_data(lw.read(events), None, 0.2, seed=0)
    assert split.name == "random"
    assert split.test.seen.lengths.tolist() == [0, 1, 2, 4]
    assert split_data(lw.read(events), None, 0.99, seed=0).train.interactions.seen.lengths.tolist() == [1] * 4


def test_new_items_have_no_training_rows(dataset):
    split = split_data(dataset, "new-items", 0.2, seed=0)
    assert set(np.flatnonzero(split.candidates)) == set(split.test.seen.indices)
    assert split.candidates.sum() == 6


def test_new_users_tell_a_few_likes_that_are_not_asked_for(dataset):
    split = split_data(dataset, "new-users", 0.2, seed=0)
    told = set(zip(split.told.owners().tolist(), split.told.indices.tolist(), strict=True))
    assert split.told.lengths.max() == 3
    assert not told & pairs(split.test)
    assert not {user for user, _ in told} & set(split.train.events["user"])
    votes = dataset.interactions.votes.to_scipy()
    assert all(votes[user, item] > 0 for user, item in told)


def test_equal_times_are_no_basis_for_a_date_split():
    events = lw.read([{"user": n % 3, "item": n, "time": "2024-01-31"} for n in range(9)])
    assert split_data(events, None, 0.2, seed=0).name == "random"
    with pytest.raises(lw.SettingsError, match="needs times"):
        split_data(events, "date", 0.2, seed=0)
