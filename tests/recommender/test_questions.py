"""The query path's own rules, which are the same whatever the model."""

import copy

import numpy as np
import polars as pl
import pytest
from samples import ids, met, places, rated, ratings
from threadpoolctl import threadpool_info

import likewise as lw
from likewise.workers.threads import Workers


@pytest.fixture(scope="module")
def rec():
    return lw.fit(ratings(), places(), model=lw.ItemKNN())


def test_seen_items_do_not_use_up_the_list():
    events = [
        {"user": f"{item}{at}", "item": item}
        for item, count in zip("ABCD", (9, 8, 2, 1), strict=True)
        for at in range(count)
    ]
    assert ids(lw.fit(events + met(u="AB"), model=lw.Popular()).recommend("u", n=2)) == ["C", "D"]


def test_the_chain_runs_personal_then_content_then_popular():
    items = [{"item": item, "tags": [tag]} for item, tag in zip("ABCD", "xyxz", strict=True)]
    found = lw.fit(met(u="A", v="AB", w="D"), items, model=lw.ItemKNN()).recommend("u")
    assert [(each.item, each.source) for each in found] == [
        ("B", "personal"),
        ("C", "content"),
        ("D", "popular"),
    ]


@pytest.mark.parametrize("model", [lw.ItemKNN(), lw.ContentBased()], ids=str)
def test_a_dislike_alone_moves_its_neighbours_down(model):
    items = [{"item": item, "tags": [tag]} for item, tag in zip("ABCD", "xxyz", strict=True)]
    rec = lw.fit(met(u="AB", v="AB", w="B", x="CD", y="C"), items, model=model)
    assert ids(rec.recommend(exclude="A")) == ["B", "C", "D"]
    assert ids(rec.recommend(disliked=["A"])) == ["C", "D", "B"]


def test_reasons_are_signed_and_name_the_history():
    rec = lw.fit(rated(u={"A": 1, "B": 5, "C": 5}, v=dict.fromkeys("ABCD", 5)), model=lw.ItemKNN())
    reasons = {reason.text: reason.contribution for reason in rec.explain("u", "D")}
    assert reasons["less so because you disliked A"] < 0 < reasons["because you liked B"]
    assert sum(reasons.values()) == pytest.approx(rec.score("u", ["D"])[0])
    assert rec.explain("u", "D").summary == "because you liked B and C"


def test_content_reasons_name_shared_terms():
    rec = lw.fit(None, places(), model=lw.ContentBased())
    assert "shares: tuna" in str(rec.explain(item="p13", liked=["p01"]))


def test_diversity_widens_a_list(rec):
    def kinds(diversity):
        return len(
            {int(item[1:]) % 4 for item in ids(rec.recommend(liked=["p01", "p05"], n=4, diversity=diversity))}
        )

    assert kinds(0) < kinds(0.9)


def test_bought_together_comes_from_baskets_not_users():
    lines = [
        (1, "u", "tea"),
        (1, "u", "milk"),
        (2, "u", "saw"),
        (2, "u", "nails"),
        (3, None, "tea"),
        (3, None, "jam"),
    ]
    table = pl.DataFrame(lines, ["invoice", "user", "item"], orient="row")
    rec = lw.fit(table, basket="invoice", model=lw.Popular())
    assert {each.item for each in rec.bought_together("tea") if each.source == "personal"} == {"milk", "jam"}
    rec.record([{"user": "v", "item": item, "basket": 1} for item in ("honey",)])
    assert set(ids(rec.refit().bought_together(["milk"], n=2))) == {"tea", "honey"}


def test_records_print_and_convert(rec):
    found = rec.recommend("u1", n=2)
    assert found.to_polars().to_dicts() == found.to_pandas().to_dict("records") == found.to_dicts()
    assert found[0].title in str(found)
    assert rec.recommend("u1", n=0).to_polars().columns == ["item", "score", "title", "source"]


def test_records_stand_for_their_ids(rec):
    found = rec.recommend("u1", n=3)
    assert rec.score("u1", found) == pytest.approx([each.score for each in found])
    assert rec.recommend("u1", n=3, exclude=found) == rec.recommend("u1", n=3, offset=3)
    assert rec.similar_items(found[0]) == rec.similar_items(found[0].item)


def test_a_copy_changes_on_its_own(rec):
    other = copy.deepcopy(rec)
    other.forget(["u1", "u2"])
    assert rec.has_user("u1") and not other.has_user("u1") and not other.has_user("u2")
    assert other.recommend("u3") == rec.recommend("u3")


def test_overlapping_work_gives_blas_its_threads_back():
    first, second = Workers(1).bound(), Workers(1).bound()
    with Workers(1).bound():
        pass  # loads every BLAS
    before = threadpool_info()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}
    second.__exit__(None, None, None)
    assert threadpool_info() == before


def test_many_ids_are_found_without_a_dict():
    labels = np.random.default_rng(0).permutation(120_000)
    for users in (pl.Series(labels), pl.Series(labels).cast(pl.String)):
        rec = lw.fit(pl.DataFrame({"user": users, "item": labels % 3}), model=lw.Popular())
        rec.forget(5)
        rec = rec.refit()
        assert [rec.has_user(user) for user in (7, "7", "007", 5, -1, "x", 10**30)] == [True, True] + [
            False
        ] * 5
        assert rec.history(119_999)["item"].to_list() == [119_999 % 3]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda rec: rec.similar_items("p1"), "no item 'p1'.*Did you mean"),
        (lambda rec: rec.similar_items("Place12"), "'p12'"),
        (lambda rec: rec.recommend(where={"tag": "eel"}), "tags"),
        (lambda rec: rec.recommend(wher={}), "Did you mean 'where'"),
        (lambda rec: rec.recommend(n=-1), "n must"),
        (lambda rec: rec.recommend(n=2.5), "n must"),
        (lambda rec: rec.recommend(diversity=2), "diversity"),
        (lambda rec: rec.recommend(["u1"]), "recommend_many"),
        (lambda rec: rec.history(pl.Series(["u1"])), "one id"),
        (lambda rec: rec.recommend(liked={"p01": 1}), "list or one column"),
        (lambda rec: rec.score("u1", rec.recommend("u1").to_polars()), "list or one column"),
        (lambda rec: rec.score("u1", ["p01"], likes=["p02"]), "no keyword 'likes'"),
        (lambda rec: rec.predict(["u1", "u2"], ["p01"] * 3), "pairs"),
        (lambda rec: rec.bought_together(["p01"]), "basket="),
        (lambda rec: lw.fit(met(u="A")).predict("u", "A"), "no ratings"),
        (lambda rec: lw.fit(ratings(), places(), available={"tags": "pizza"}), "No item passes"),
    ],
)
def test_mistakes_are_named(rec, ask, cause):
    with pytest.raises(lw.LikewiseError, match=cause):
        ask(rec)


def test_work_that_cannot_fit_is_refused_at_the_start():
    events = pl.DataFrame({"user": 1, "item": range(10**6)})
    with pytest.raises(lw.LikewiseError, match=r"needs about [\d,.]+ GB"):
        lw.fit(events, model=lw.ItemKNN(k=10**6))


def test_real_films(shared):
    folder = shared / "files" / "ml-latest-small"
    data = lw.read(folder / "ratings.csv", folder / "movies.csv")
    counts = dict(pl.read_csv(folder / "ratings.csv", infer_schema=False)["movieId"].value_counts().rows())
    for model in (lw.ItemKNN(), lw.UserKNN(), lw.Popular(by="rating")):
        rec = lw.fit(data, model=model)
        assert rec.recommend_many(where={"genres": "Documentary"}).height == 10 * len(rec.users)
        assert min(counts.get(item, 0) for item in rec.recommend_many(n=1)["item"]) > 1


@pytest.mark.parametrize("suite", ["ml-small", "ml-1m"])
def test_collaborative_defaults_beat_popularity(shared, suite):
    data = lw.read(shared / "suites" / suite / "train.parquet")
    liked = pl.read_parquet(shared / "suites" / suite / "test.parquet")

    def hits(model):
        return lw.fit(data, model=model).recommend_many().join(liked, on=["user", "item"]).height

    assert min(hits(lw.ItemKNN()), hits(lw.UserKNN())) > 1.1 * hits(lw.Popular())
