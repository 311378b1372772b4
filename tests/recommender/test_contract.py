"""What every model must do."""

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from samples import EVERY_MODEL, KINDS, ids, met, places, rated, ratings

import likewise as lw

PLACES, RATINGS = {place["item"]: place for place in places()}, ratings()
USERS = ["u0", "u1", "u2", "u7", "nobody"]
FILTERS = [
    {},
    {"where": {"tags": " TUNA", "price": {"lte": 40}}},
    {"near": (33.1, -112, 8), "exclude": ["p10"]},
    {"repeat": True},
    {"diversity": 0.6},
    {"one_per": "chain"},
    {"one_per": "chain", "diversity": 0.3, "among": list(PLACES)[5:]},
]


@pytest.fixture(params=[*EVERY_MODEL, lw.Hybrid(weights={"item-knn": 1, "content": 1})], ids=str)
def model(request):
    return request.param


@cache
def fitted(at):
    return lw.fit(RATINGS, places(), model=at)


@pytest.fixture
def rec(model):
    return fitted(model)


def seen(user, below=6):
    return {row["item"] for row in RATINGS if row["user"] == user and row["rating"] < below}


def test_a_whole_list_has_each_unseen_item_once_in_order_of_source_and_score(rec):
    for user in USERS:
        found = rec.recommend(user, n=1000)
        assert sorted(ids(found)) == sorted(PLACES.keys() - seen(user))
        order = [(["personal", "content", "popular"].index(each.source), -each.score) for each in found]
        assert all(a <= b for a, b in pairwise(order))
        assert np.isfinite(order).all()
        assert all(each.title == PLACES[each.item]["title"] for each in found)


@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_pages_and_batches_are_cut_from_one_ordering(rec, filters):
    table = rec.recommend_many([*USERS, "u0"], n=4, offset=2, **filters)
    expected = []
    each = rec.recommend_each(USERS, n=4, **filters)
    assert [ids(found) for found in each] == [ids(rec.recommend(user, n=4, **filters)) for user in USERS]
    for user in [*USERS, "u0"]:
        whole = rec.recommend(user, n=100, **filters)
        assert rec.recommend(user, n=3, **filters) == whole[:3]
        assert rec.recommend(user, n=4, offset=2, **filters) == whole[2:6]
        expected += [(user, rank, one.item, one.source) for rank, one in enumerate(whole[2:6], 3)]
    assert table.columns == ["user", "rank", "item", "score", "source"]
    assert table.drop("score").rows() == expected


def test_filters_only_thin_the_ordering(rec):
    whole = ids(rec.recommend("u1", n=100))

    def kept(**filters):
        return ids(rec.recommend("u1", n=100, **filters))

    assert kept(where={"tags": ["eel", "TUNA"], "open": True}) == [
        i for i in whole if PLACES[i]["tags"][0] in ("eel", "tuna") and PLACES[i]["open"]
    ]
    assert kept(near=(33, -112, 11.5)) == [item for item in whole if item <= "p10"]
    assert kept(among=[*whole[3:6], "unknown"], exclude=whole[4]) == [whole[3], whole[5]]
    assert kept(among=[]) == []
    firsts = {}
    for item in whole:
        firsts.setdefault(PLACES[item]["chain"], item)
    assert kept(one_per="chain") == list(firsts.values())
    assert set(kept(repeat=True)) == PLACES.keys() - seen("u1", below=3)


def test_scores_and_reasons_agree_with_lists(rec):
    for user, visitor in [
        ("u1", {}),
        (None, {"liked": ["p01", "p05"], "disliked": ["p02"]}),
        ("u2", {"about": "eel"}),
    ]:
        own = [each for each in rec.recommend(user, **visitor) if each.source == "personal"]
        assert own
        assert rec.score(user, ids(own), **visitor) == pytest.approx([each.score for each in own], abs=1e-4)
        items = [*ids(own[:3]), "p02", "p47"]
        for explanation, score in zip(
            rec.explain_many(user, items, **visitor), rec.score(user, items, **visitor), strict=True
        ):
            assert sum(reason.contribution for reason in explanation) == pytest.approx(score, abs=2e-3)
            assert explanation.summary
            assert not any(f"u{at}" in str(explanation) for at in range(120))


def test_visitors_and_unknown_users(rec):
    assert {each.source for each in rec.recommend("nobody")} == {"popular"}
    found = rec.recommend(liked=["p01", "gone"], disliked="p02", n=100)
    assert found.skipped == ["gone"] and "gone" in str(found)
    assert set(ids(found)) == PLACES.keys() - {"p01", "p02"}
    assert all("ramen" in PLACES[item]["tags"] for item in ids(rec.recommend(about="Ramen")))
    assert all("ramen" in PLACES[item]["tags"] for item in ids(rec.recommend("u1", about="ramen", n=5)))


def test_personal_models_follow_taste_and_dislikes(rec, model):
    if model == lw.Popular():
        return
    lists = rec.recommend_many(n=3)
    assert (
        np.mean(
            [int(item[1:]) % 4 == int(user[1:]) % 4 for user, item in lists.select("user", "item").rows()]
        )
        > 0.55
    )

    def mean_rank(kind, **visitor):
        found = ids(
            rec.recommend(liked=["p00", "p01", "p02", "p03"], n=100, exclude=list(PLACES)[:8], **visitor)
        )
        return np.mean([rank for rank, item in enumerate(found) if kind in PLACES[item]["tags"]])

    assert (
        np.mean(
            [mean_rank(kind, disliked=[f"p0{at + 4}"]) - mean_rank(kind) for at, kind in enumerate(KINDS)]
        )
        > 0
    )


def test_similar_items_and_users(rec):
    assert sorted(ids(rec.similar_items("p01", n=100, repeat=True))) == sorted(PLACES.keys() - {"p01"})
    assert "ramen" in PLACES[rec.similar_items("p47")[0].item]["tags"]
    table = rec.similar_items_many(n=3, where={"open": True})
    assert table.filter(to="p01")["item"].to_list() == ids(
        rec.similar_items("p01", n=3, where={"open": True})
    )
    assert all(each.summary for each in rec.explain_similar("p01", ["p05", "p02", "p47"]))
    users = ids(rec.similar_users("u1", n=5))
    assert len(users) == 5 and "u1" not in users
    assert len(rec.similar_users("nobody")) == 0


def test_predictions_stay_on_the_scale(rec):
    pairs = [("u1", "p01"), ("nobody", "p01"), ("u1", "unknown"), ("u0", "p47"), ("u1", "p01")]
    together = rec.predict(*zip(*pairs, strict=True))
    assert together == pytest.approx([rec.predict([user], [item])[0] for user, item in pairs], abs=1e-4)
    assert ((together >= 1) & (together <= 5)).all()


def test_saving_and_threads_change_no_answer(rec, model, tmp_path):
    rec.save(tmp_path / "model")
    for other in (lw.load(tmp_path / "model"), lw.fit(RATINGS[::-1], places(), model=model, threads=1)):
        assert other.model == model
        assert other.recommend_many(n=20).drop("score").equals(rec.recommend_many(n=20).drop("score"))
        assert ids(other.similar_items("p03")) == ids(rec.similar_items("p03"))
        assert other.predict("u1", list(PLACES)) == pytest.approx(rec.predict("u1", list(PLACES)), abs=1e-4)
        assert (other.taste("u1"), other.keywords("p03")) == (rec.taste("u1"), rec.keywords("p03"))


def test_unavailable_items_are_never_listed(model):
    rec = lw.fit(RATINGS, places(), model=model, available={"open": True})
    rec.record({"user": "u1", "item": "nameless", "rating": 5})
    rec.add_items(
        [{"item": "shut", "open": False}, {"item": "p01", "open": False}, {"item": "p00", "open": True}]
    )
    expected = {item for item, place in PLACES.items() if place["open"]} - {"p01"} | {"p00"}
    assert set(ids(rec.recommend(n=100))) == set(rec.refit().recommend_many(n=100)["item"]) == expected


def test_removing_the_most_popular_item(model):
    rec = lw.fit(RATINGS, places(), model=model)
    star = rec.recommend()[0].item
    rec.remove_items([star, "unknown"])
    for table in (
        rec.recommend_many(n=30),
        rec.recommend_many(["nobody"], n=30),
        rec.similar_items_many(n=30),
    ):
        assert star not in table["item"] and table.height == 30 * table.filter(rank=1).height
    assert not rec.has_item(star) and star not in rec.refit().items
    rec.add_items([{"item": star}])
    assert rec.recommend()[0].item == star


def test_small_lists(model):
    assert ids(lw.fit(met(u="AB", v="ABC"), model=model).recommend("u", n=3)) == ["C"]
    assert ids(lw.fit(met(u="AB", v="AB"), model=model).similar_items("A")) == ["B"]
    rec = lw.fit(met(u="A", v="ABCDE", w="F"), model=model)
    assert len(rec.recommend("u", n=2, exclude=["F"])) == 2
    assert ids(rec.recommend("u", n=1, among=list("ABC"))) in (["B"], ["C"])
    assert (
        len(rec.recommend("u", n=0))
        == len(rec.recommend("u", offset=10**30))
        == rec.recommend_many(n=0).height
        == 0
    )
    assert len(rec.recommend("u", n=10**30)) == 5
    assert rec.recommend_many([]).columns == ["user", "rank", "item", "score", "source"]
    assert lw.fit(met(all="ABC", u="A", v="AB"), model=model).recommend_many()["user"].to_list() == [
        "u",
        "u",
        "v",
    ]
    assert len(lw.fit(met(u="A"), model=model).recommend("u")) == 0
    with pytest.raises(lw.DataError):
        lw.fit([], model=model)


def test_content_alone_and_dislikes_alone(model):
    rec = lw.fit(None, places(), model=model)
    assert "tuna" in PLACES[rec.recommend(liked=["p01"])[0].item]["tags"] or model == lw.Popular()
    assert rec.recommend_many().is_empty() and len(rec.similar_users("u")) == 0
    assert ids(lw.fit(rated(u={"A": 1}, v={"B": 1}), model=model, scale=(1, 5)).recommend("u")) == ["B"]


def test_integer_ids_come_back_as_integers(model):
    rec = lw.fit(pl.DataFrame({"user": [1, 1, 2], "item": [7, 8, 7]}), model=model)
    assert ids(rec.recommend("2")) == ids(rec.recommend(2.0)) == [8]
    assert rec.recommend_many(["2"]).select("user", "item").rows() == [(2, 8)]
