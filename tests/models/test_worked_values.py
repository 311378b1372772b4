"""The textbook methods, on examples small enough to do by hand."""

from math import log, sqrt

import pytest
from pytest import approx
from samples import ids, met, rated

import likewise as lw

BOUGHT = met(u1=["i1", "i3", "i4"], u2=["i1", "i2", "i3"], u3=["i3", "i4"], u4=["i1", "i2", "i4"])
TEXTBOOK = {"k": 3, "similarity": "cosine", "shrink": 0, "votes": "raw"}
STARS = rated(
    a={"A": 1, "B": 5, "C": 3, "D": 1, "E": 5}, b={"B": 4, "C": 5, "E": 5}, c={"C": 2, "E": 5}, e={"E": 5}
)


def scores(records):
    return {record[0]: record.score for record in records}


def test_user_neighbours():
    rec = lw.fit(BOUGHT, model=lw.UserKNN(**TEXTBOOK))
    assert scores(rec.similar_users("u1")) == approx({"u2": 2 / 3, "u3": 2 / sqrt(6), "u4": 2 / 3})
    assert rec.score("u1", ["i2"]) == approx([4 / 3])


def test_item_neighbours():
    rec = lw.fit(BOUGHT, model=lw.ItemKNN(**TEXTBOOK))
    assert scores(rec.similar_items("i1"))["i2"] == approx(2 / sqrt(6))
    assert rec.score("u3", ["i1", "i2"]) == approx([4 / 3, 2 / sqrt(6)])


def test_the_neighbours_are_those_of_the_scored_item():
    rec = lw.fit(BOUGHT, model=lw.ItemKNN(**TEXTBOOK).replace(k=1))
    assert rec.score("u3", ["i1"]) == [0]
    assert rec.score("u1", ["i2"]) == approx([2 / sqrt(6)])


def test_unweighted_neighbours_give_one_vote_to_each_like():
    rec = lw.fit(STARS, model=lw.UserKNN(weighted=False))
    assert rec.score("e", ["A", "B", "C"]).tolist() == [0, 2, 1]


def test_what_my_closest_match_visits_most():
    visits = [("u", "A", 1), ("u", "B", 1), ("v", "A", 1), ("v", "B", 1), ("v", "C", 2), ("v", "D", 9)]
    visits += [("w", "A", 1), ("w", "E", 50), ("w", "F", 1), ("w", "G", 1)]
    rec = lw.fit(
        [{"user": u, "item": i, "weight": w} for u, i, w in visits], model=lw.UserKNN(k=1, votes="raw")
    )
    assert ids(rec.recommend("u", n=2)) == ["D", "C"]


def test_taste_is_the_mean_like_minus_the_mean_dislike():
    tags = {"v1": ["t1", "t3"], "v2": ["t1"], "v3": ["t2"], "v4": ["t2", "t3"]}
    model = lw.ContentBased(similarity="dot", weighting="binary")
    rec = lw.fit(
        rated(u={"v1": 5, "v2": 5, "v3": 1, "v4": 1}),
        [{"item": i, "tags": t} for i, t in tags.items()],
        model=model,
    )
    assert rec.taste("u") == {"t1": 1, "t2": -1}
    assert rec.score("u", list(tags)).tolist() == [1, 1, -1, -1]


def test_matching_counts_agreements():
    table = {"A": "yyyyn", "B": "yyynn", "C": "yyyyn", "D": "yynyn", "E": "yynyy"}
    menu = ["salmon", "tuna", "eel", "crab", "ramen"]
    items = [
        {"item": i} | {dish: "yes" if has == "y" else "no" for dish, has in zip(menu, row, strict=True)}
        for i, row in table.items()
    ]
    rec = lw.fit(None, items, model=lw.ContentBased(similarity="matching", weighting="binary"))
    assert [(found.item, found.score) for found in rec.similar_items("A")] == [
        ("C", 5),
        ("B", 4),
        ("D", 4),
        ("E", 3),
    ]
    assert ids(rec.recommend(liked=["A"], n=1)) == ["C"]
    assert rec.score(None, ["B", "D"], liked=["A", "B"], disliked=["E"]).tolist() == [4.5 - 2, 3.5 - 4]


@pytest.mark.parametrize(("tf", "expected"), [("log", 1 + log(5)), ("doc-max", 5 / 10), ("term-max", 5 / 23)])
def test_term_frequencies(tf, expected):
    texts = {"A": "salmon " * 5 + "eel " * 10 + "rice", "B": "salmon " * 23 + "rice", "C": "ramen with rice"}
    items = [{"item": item, "description": text} for item, text in texts.items()]
    keywords = lw.fit(None, items, model=lw.ContentBased(tf=tf)).keywords("A")
    assert keywords["salmon"] == approx(expected * log(3 / 2), rel=1e-5)
    assert "rice" not in keywords
    assert list(lw.fit(None, items, model=lw.ContentBased(tf=tf, terms=1)).keywords("A")) == ["eel"]


def test_a_long_document_does_not_win_by_length():
    texts = {
        "A": "salmon eel",
        "short": "salmon eel",
        "long": "salmon eel crab ramen tofu miso " * 30,
        "B": "pizza",
    }
    rec = lw.fit(
        None, [{"item": i, "description": text} for i, text in texts.items()], model=lw.ContentBased()
    )
    assert ids(rec.similar_items("A", n=2)) == ["short", "long"]


def test_mean_centred_weights():
    rec = lw.fit(STARS, model=lw.Popular(by="rating", shrink=0))
    assert rec.score("a", list("ABCDE")) == approx([-2.727, 0.773, -0.394, -2.727, 1.273], abs=1e-3)
    assert ids(rec.recommend(liked=["C"])) == ["E", "B", "A", "D"]


def test_a_newcomers_neighbours():
    found = lw.fit(STARS, model=lw.UserKNN(**TEXTBOOK)).recommend(liked=["C"], n=2)
    assert scores(found) == approx({"E": 8.658, "B": 4.545}, abs=1e-3)
    assert {each.source for each in found} == {"personal"}


def test_popular_favours_recent_likes():
    old = [{"user": f"u{at}", "item": "old", "time": 1_500_000_000} for at in range(6)]
    new = [{"user": f"v{at}", "item": "new", "time": 1_700_000_000} for at in range(5)]
    assert ids(lw.fit(old + new, model=lw.Popular()).recommend()) == ["new", "old"]
    assert ids(lw.fit(old + new, model=lw.Popular(half_life=10**6)).recommend()) == ["old", "new"]
