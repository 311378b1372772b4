import itertools
import sys
from importlib.resources import files
from types import SimpleNamespace

import polars as pl
import pytest

import likewise as lw
from likewise.evaluation import tuning

RATINGS = pl.read_csv(files("likewise") / "demo" / "ratings.csv").drop("review")


def test_the_winner_is_the_best_trial_and_given_settings_stay():
    start = lw.ItemKNN(similarity="jaccard")
    tuned = lw.tune(RATINGS, model=start, trials=6, fixed=["shrink"])
    best = tuned.trials.sort("ndcg", descending=True, maintain_order=True).row(0, named=True)
    assert tuned.trials.height == 6 and tuned.trials["k"][0] == start.k
    assert tuned.settings["k"] == best["k"] and tuned.settings["similarity"] == "jaccard"
    assert tuned.trials.columns == ["k", "ndcg"] and tuned.model.shrink == start.shrink
    assert {"popular", "untuned"} <= set(tuned.comparison) and repr(tuned.model) in str(tuned)


def test_the_search_never_sees_the_test_rows():
    train, later = RATINGS.head(3000), RATINGS.slice(3000)
    one, other = (lw.tune(train, test=test, trials=3) for test in (later.head(300), later.tail(300)))
    assert one.trials.equals(other.trials)
    assert one.comparison["untuned"].metrics["ndcg"] != other.comparison["untuned"].metrics["ndcg"]


def test_an_error_is_made_small_rather_than_large():
    tuned = lw.tune(RATINGS, model="user-knn", metric="rmse", trials=4)
    assert tuned.settings["k"] == tuned.trials.sort("rmse", maintain_order=True)["k"][0]


def test_the_budget_ends_the_search(monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(tuning, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    assert 1 < lw.tune(RATINGS, budget=8).trials.height < 8


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(lw.LikewiseError, match=r"\[tune\]"):
        lw.tune(RATINGS)
