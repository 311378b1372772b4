import numpy as np

import likewise as lw
from likewise.recommender.gist import Gists
from likewise.recommender.results import Reason


def by_content(**columns):
    """The first items as given, among enough others for their terms to be rare."""
    given = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    others = [dict.fromkeys(columns, f"other{at}") for at in range(30)]
    items = [{"item": at} | row for at, row in enumerate(given + others)]
    return lw.fit(None, items, model=lw.ContentBased())


def shared(rec, one=0, other=1):
    return rec.explain(item=other, liked=[one]).summary.partition("(shares: ")[2].removesuffix(")")


def test_years_and_initials_are_not_named_as_shared():
    rec = by_content(
        title=["Park K (1993)", "Fugitive K (1993)", "Lost (1993)"], genres=["Noir", "Noir", "War"]
    )
    assert shared(rec) == "Noir"
    assert shared(rec, 0, 2) == ""
    assert rec.explain_similar(0, [1])[0].summary == "shares: Noir"
    assert rec.explain(item=2, about="1993").summary == "matches: 1993"


def test_words_that_long_texts_share_by_chance_are_not_named():
    random = np.random.default_rng(0)

    def chatter():
        return " ".join("".join(word) for word in random.choice(list("abcdefgh"), (300, 8)))

    texts = [f"{chatter()} bill party {more}" for more in ("nigiri " * 30, "nigiri " * 30, "")]
    rec = by_content(description=texts, tags=["Izakaya", "Diner", "Izakaya"])
    assert shared(rec) == "nigiri"
    assert shared(rec, 0, 2) == "Izakaya"


def test_a_shared_thing_is_named_once():
    rec = by_content(description=["sushi roll rolls"] * 2, tags=["Sushi Bars"] * 2)
    assert sorted(shared(rec).split(", ")) == ["Sushi Bars", "roll"]


def test_an_item_met_before_is_not_compared_with_itself():
    rec = by_content(title=["Red Mug", "Blue Mug"])
    assert rec.explain(item=0, liked=[0, 1]).summary == "because you liked it before"


def liked(item, amount):
    return Reason(f"because you liked {item}", amount, "item", item)


def test_a_list_spreads_its_credit_among_reasons_of_like_weight():
    gists, popular = Gists(), Reason("popular", 9, "popular")
    lines = [gists.of(at, [popular, liked("A", 1), liked("B", 0.8), liked("C", 0.1)]) for at in range(6)]
    assert [line.removeprefix("popular; because you liked ") for line in lines] == [
        *"ABAB",
        "popular",
        "popular",
    ]


def test_the_one_real_reason_is_given_however_often():
    gists = Gists()
    assert {gists.of(at, [liked("A", 1), liked("B", 0.1)]) for at in range(6)} == {"because you liked A"}


def test_a_dislike_that_helps_is_not_told_as_a_likeness():
    stars = {"a": {"X": 5, "Y": 1, "Z": 3}, "b": {"X": 1, "Y": 5, "Z": 3}}
    events = [{"user": u, "item": i, "rating": r} for u, row in stars.items() for i, r in row.items()]
    rec = lw.fit(events, model=lw.EASE(regularization=0.1))
    assert rec.explain(item="Y", disliked=["X"]).summary == "because you disliked X, and this is different"


def test_asking_for_a_genre_gives_its_favourites_before_titles_with_that_word():
    titles = [
        "Horror Hotel",
        "The Long Cold Night Shift",
        "Horror of Accounting",
        *map("Film{}".format, range(20)),
    ]
    items = [
        {"item": at, "title": title, "genres": ["Horror" if at < 2 else "Drama"]}
        for at, title in enumerate(titles)
    ]
    rec = lw.fit([{"user": user, "item": 1} for user in range(9)], items, model=lw.ContentBased())
    assert [found.item for found in rec.recommend(about="horror", n=3)] == [1, 0, 2]
