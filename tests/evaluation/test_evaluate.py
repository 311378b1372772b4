import math
import shutil
from importlib.resources import files

import polars as pl
import pytest

import likewise as lw
from likewise.evaluation import exam

DEMO = files("likewise") / "demo"


@pytest.fixture(scope="module")
def guide():
    return lw.read(DEMO / "ratings.csv", DEMO / "places.csv")


@pytest.fixture(scope="module")
def comparison(guide):
    return lw.evaluate(guide, models={"<b>knn</b>": lw.ItemKNN(), "content": "content"})


def events(**histories):
    return [{"user": user, "item": item} for user, items in histories.items() for item in items]


def plain_ndcg(rec, test, k, **filters):
    scores = []
    for (user,), rows in test.group_by("user"):
        wanted = set(rows["item"])
        listed = [found.item for found in rec.recommend(user, n=k, **filters)]
        gain = sum(1 / math.log2(rank + 2) for rank, item in enumerate(listed) if item in wanted)
        scores.append(gain / sum(1 / math.log2(rank + 2) for rank in range(min(k, len(wanted)))))
    return sum(scores) / len(scores)


def test_popularity_is_always_a_row_and_tastes_beat_it(comparison):
    assert list(comparison)[-1] == "popular"
    assert comparison.clearly_beats("content") and not comparison.clearly_beats("popular", "content")
    table = comparison.to_polars()
    assert table["ndcg"].is_sorted(descending=True)
    assert (table["ndcg_low"] < table["ndcg"]).all() and (table["rmse"] < table["rmse_high"]).all()
    assert {"ndcg_short", "ndcg_long", "coverage", "novelty", "diversity", "fit_seconds"} < set(table.columns)
    assert comparison.verdict in str(comparison)


def test_a_given_test_file_gives_the_plain_definitions_figure():
    ratings = pl.read_csv(DEMO / "ratings.csv").rename({"place": "item"})
    train, later = ratings.head(3000), ratings.slice(3000).filter(pl.col("stars") >= 4).select("user", "item")
    test = pl.concat([later, pl.DataFrame({"user": ["stranger", "d003"], "item": ["p21", "unheard-of"]})])
    result = lw.evaluate(train, models="item-knn", test=test, k=5)
    assert result.n_users == test["user"].n_unique()
    expected = plain_ndcg(lw.fit(train, model=lw.ItemKNN()), test, 5)
    assert result["item-knn"].metrics["ndcg"].value == pytest.approx(expected)


def test_a_real_suite_gives_the_plain_definitions_figure(shared):
    train, test = (
        pl.read_parquet(shared / "suites" / "ml-small" / f"{name}.parquet") for name in ("train", "test")
    )
    result = lw.evaluate(train, models="item-knn", test=test)
    assert result["item-knn"].metrics["ndcg"].value == pytest.approx(
        plain_ndcg(lw.fit(train, model=lw.ItemKNN()), test, 10)
    )


def test_a_given_test_of_new_items_can_rank_only_those():
    items = [{"item": name, "tags": ["x"]} for name in "ABCN"]
    asked = {"models": [], "test": events(u="N"), "k": 1}
    everything = lw.evaluate(events(u="A", v="ABC"), items, **asked)
    only_new = lw.evaluate(events(u="A", v="ABC"), items, split="new-items", **asked)
    assert [one["popular"].metrics["ndcg"].value for one in (everything, only_new)] == [0, 1]
    assert 'split="new-items"' in str(everything)


def test_equal_scores_earn_no_more_than_chance():
    train = events(**{f"u{n}": ["start"] for n in range(100)}, collector=map(str, range(100)))
    result = lw.evaluate(train, models=[], test=events(**{f"u{n}": [str(n)] for n in range(100)}))
    assert result["popular"].metrics["hit_rate"].value == pytest.approx(0.10)


def test_only_likes_are_to_be_found_but_all_ratings_are_to_be_predicted():
    def rated(*rows):
        return [dict(zip(("user", "item", "rating"), row, strict=True)) for row in rows]

    train, test = rated(("u", "A", 5), ("v", "A", 3), ("w", "B", 4)), rated(("u", "B", 5), ("v", "B", 1))
    result = lw.evaluate(train, models=[], test=test)
    predicted = lw.fit(train, model=lw.Popular()).predict(["u", "v"], ["B", "B"])
    assert result.n_users == 1
    assert result["popular"].metrics["mae"].value == pytest.approx(abs(predicted - [5, 1]).mean())


def test_test_rows_that_were_trained_on_count_only_with_repeat():
    train, test = events(u="A", v="AB"), events(u="AB")
    assert lw.evaluate(train, models=[], test=test, k=1)["popular"].metrics["recall"].value == 1
    assert (
        lw.evaluate(train, models=[], test=test, k=1, repeat=True)["popular"].metrics["recall"].value == 0.5
    )


def test_held_out_review_text_is_in_no_profile(monkeypatch):
    reviews = [
        {"user": user, "item": item, "rating": 5, "time": f"2024-01-{day}", "review": review}
        for user, item, day, review in [
            ("u", "A", 13, "salmon"),
            ("v", "B", 14, "tuna"),
            ("w", "C", 15, "eel"),
            ("u", "B", 20, "spoiler"),
        ]
    ]
    fitted = []
    monkeypatch.setattr(
        exam, "fit", lambda *given, **options: fitted.append(lw.fit(*given, **options)) or fitted[-1]
    )
    lw.evaluate(reviews, models="content")
    assert "spoiler" in lw.fit(reviews, model=lw.ContentBased()).keywords("B")
    assert [list(rec.keywords("B")) for rec in fitted] == [["tuna"], ["tuna"]]


def test_the_callers_data_and_recommender_are_left_alone(guide):
    rec = lw.fit(guide, model=lw.ItemKNN())
    before = guide.events.clone(), guide.interactions.to_events().clone(), rec.recommend_many()
    lw.evaluate(guide, models=[rec.model], split="new-users", where={"tags": "Sushi"})
    after = guide.events, guide.interactions.to_events(), rec.recommend_many()
    assert all(one.equals(other) for one, other in zip(before, after, strict=True))


def test_filters_narrow_both_the_lists_and_what_is_to_be_found(guide):
    vegan = lw.evaluate(guide, models=[], where={"tags": "Vegan"}, k=8)
    assert vegan["popular"].metrics["recall"].value == 1  # there are eight vegan places
    two = lw.evaluate(guide, models=[], among=(f"p0{n}" for n in (1, 2, 3)), exclude="p03", k=2)
    assert two["popular"].metrics["recall"].value == 1 and "allow 2 items" in str(two)
    assert vegan.n_users < lw.evaluate(guide, models=[]).n_users


@pytest.mark.parametrize("split", ["latest", "random", "new-items", "new-users"])
def test_content_beats_popularity_on_every_split(guide, split):
    result = lw.evaluate(guide, models="content", split=split, k=3, max_users=70)
    assert result.n_users == 70 and result.clearly_beats("content")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "randm"}, "Did you mean 'random'"),
        ({"k": 0}, "k="),
        ({"k": 10**30}, "k="),
        ({"seed": -1}, "seed="),
        ({"holdout": 20}, "between 0 and 1"),
        ({"models": [50]}, "takes a model"),
        ({"split": "random", "repeat": True}, "only by time"),
        ({"where": {"tags": "Pizza"}}, "nothing to measure"),
        ({"wher": {}}, "wher"),
    ],
)
def test_mistakes_are_explained(guide, options, message):
    with pytest.raises(lw.LikewiseError, match=message):
        lw.evaluate(guide, **options)


def test_the_report_stands_alone_in_a_browser_and_keeps_text_as_text(comparison, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    comparison.save_report(path := tmp_path / "report.html")
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert page.locator("b").count() == 0 and "<b>knn</b>" in page.inner_text("table")
        widths = [bar.bounding_box()["width"] for bar in page.locator("svg").first.locator("rect").all()]
    scores = comparison.to_polars()["ndcg"]
    assert [width / widths[0] for width in widths] == pytest.approx(list(scores / scores[0]), abs=0.01)
