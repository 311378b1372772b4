"""docs/yelp.md, run on one town of the 2013 Phoenix files."""

import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import likewise as lw
from likewise.cli import main

PAGE = Path(__file__).parents[2] / "docs/yelp.md"
REVIEWS, BUSINESSES = "yelp_academic_dataset_review.json", "yelp_academic_dataset_business.json"
BLEND = 'lw.Hybrid(weights={"item-knn": 1, "content": 1})'


@pytest.fixture
def job(shared, tmp_path, monkeypatch):
    """The page's examples, and the right answers worked out from the files with Polars alone."""
    folder = shared / "files/yelp-phoenix-2013"
    monkeypatch.chdir(tmp_path)
    for name, source in [
        (REVIEWS, "review.json"),
        (BUSINESSES, "business.json"),
        ("ratings.csv", "ratings.csv"),
    ]:
        Path(name).symlink_to(folder / source)
    places = pl.read_ndjson(BUSINESSES).filter(
        pl.col("categories").list.contains("Restaurants"), city="Chandler"
    )
    sushi = places.filter(pl.col("categories").list.contains("Sushi Bars"), open=True)[
        "business_id"
    ].to_list()
    columns = ["user_id", "business_id", "stars"]
    ratings = pl.concat([pl.read_csv("ratings.csv"), pl.read_ndjson(REVIEWS).select(columns)])
    ratings = ratings.join(places, on="business_id", how="semi")
    visited = ratings.filter(pl.col("business_id").is_in(sushi))
    diner = visited.filter(stars=5)["user_id"].min()
    untried = set(sushi) - set(visited.filter(user_id=diner)["business_id"])

    text = PAGE.read_text(encoding="utf-8").split("## Older files")[0].replace("\\\n", " ")
    swaps = {
        f'"{REVIEWS}"': f'["ratings.csv", "{REVIEWS}"]',
        f" {REVIEWS}": f" ratings.csv {REVIEWS}",
        "Tucson": "Chandler",
        "is_open": "open",
        "32.22,-110.97": "33.30,-111.84",
        "USER_ID": diner,
        "PLACE": min(untried),
        # A hybrid takes seconds to learn, so only the page's first fit does.
        " --model hybrid": "",
        "lw.Hybrid()": BLEND,
        "lw.fit(data,": f"lw.fit(data, model={BLEND},",
    }
    for old, new in swaps.items():
        text = text.replace(old, new)
    pairs = ratings.select("user_id", "business_id").n_unique()
    return {"text": text, "diner": diner, "sushi": set(sushi), "untried": untried, "pairs": pairs}


def test_from_the_command_line(job, capsys):
    fit, *questions = (shlex.split(line) for line in re.findall(r"^likewise (.*)", job["text"], re.MULTILINE))
    assert main(fit) == 0
    answers = []
    for question in questions:
        capsys.readouterr()
        assert main([*question, "--format", "json"]) == 0
        answers.append(json.loads(capsys.readouterr().out))
    personal, reasons, by_words, comparison = answers

    assert len({row["title"] for row in personal}) == 5
    assert {row["item"] for row in personal} <= job["untried"]
    assert any("because you liked" in reason["text"] for reason in reasons)
    assert {row["item"] for row in by_words} <= job["sushi"]
    assert {"tuna", "roll"} & set(lw.load("tucson.likewise").keywords(by_words[0]["item"], n=1000))
    assert {row["model"] for row in comparison} == {"content", "item-knn", "popular"}
    assert "<html" in Path("sushi.html").read_text(encoding="utf-8")


def test_from_python(job, capsys):
    names = {}
    exec(re.search(r"```python\n(.*?)```", job["text"], re.DOTALL)[1], names)
    assert capsys.readouterr().out.count("known for:") == 5
    assert len(names["data"].interactions.seen.indices) == job["pairs"]
    rec = names["rec"]
    assert {place.item for place in rec.recommend(job["diner"], where=names["sushi"], n=100)} == job[
        "untried"
    ]


def test_todays_files(shared):
    folder = shared / "files/yelp-2022"
    rec = lw.fit(
        folder / "review.json", folder / "business.json", model=lw.ContentBased(), available={"is_open": True}
    )
    rows = pl.read_ndjson(folder / "business.json", infer_schema_length=None)
    pizza = rows.filter(pl.col("categories").str.split(", ").list.contains("Pizza"), is_open=1)
    found = rec.recommend(about="pizza", where={"categories": "Pizza"}, n=200)
    assert sorted(place.item for place in found) == sorted(pizza["business_id"]) != []
