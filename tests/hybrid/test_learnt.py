"""The learnt `Hybrid` on made-up worlds, each with one thing to find."""

import re
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from samples import ids, met, places, ratings

import likewise as lw
from likewise.data.interactions import Interactions
from likewise.data.scale import UNRATED
from likewise.models.hybrid import learning
from likewise.models.hybrid import model as hybrid_model
from likewise.models.hybrid.blending import fixed_blend
from likewise.models.hybrid.holdout import hold_out
from likewise.models.hybrid.judging import Jury, Verdict

KINDS, DAY = 12, 86_400


def tastes(users, items, each, stray=0.0):
    """A user chooses items of their own kind, which is the id modulo KINDS, apart from a few strays."""
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(users), each)
    kind = np.where(rng.random(len(user)) < stray, rng.integers(KINDS, size=len(user)), user % KINDS)
    item = rng.integers(items // KINDS, size=len(user)) * KINDS + kind
    return pl.DataFrame({"user": user, "item": item}).unique(maintain_order=True)


def tagged(kinds):
    return pl.DataFrame({"item": np.arange(len(kinds)), "tags": [[f"kind{kind}"] for kind in kinds]})


def share_of_own_kind(rec, users=120):
    lists = rec.recommend_many(range(users), n=5)
    return (lists["user"] % KINDS == lists["item"] % KINDS).mean()


def reliance(rec, family):
    return int(re.search(rf"{family} (\d+)%", str(rec))[1])


def fit_with_noise_for_tags(threads=2):
    noise = np.random.default_rng(1).integers(KINDS, size=360)
    events = tastes(900, 360, 18, stray=0.1)
    # Popularity matters only in every other kind, which no weighted sum can say.
    events = events.filter(
        (pl.col("item") % 2 == 0) | (pl.col("item") < 180) | (pl.int_range(pl.len()) % 4 == 0)
    )
    return lw.fit(events, tagged(noise), threads=threads)


@cache
def ranked(threads=2):
    """With the ranker, whether or not it wins on so simple a world."""
    judge = Jury.verdict

    def for_the_ranker(jury, ranker):
        options = judge(jury, ranker).options
        return Verdict(options[1], options, for_part=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Jury, "verdict", for_the_ranker)
        return fit_with_noise_for_tags(threads)


def test_it_follows_content_when_only_content_carries_signal():
    events = pl.DataFrame({"user": np.arange(1800) % 360, "item": np.arange(1800)})  # no item is met twice
    rec = lw.fit(events, tagged(np.arange(2400) % KINDS))
    assert share_of_own_kind(rec) > 0.95
    assert reliance(rec, "content") > 50
    assert rec.explain(0, rec.recommend(0)[0].item)[0].kind == "content"


def test_it_ignores_content_that_is_noise():
    rec = ranked()
    assert share_of_own_kind(rec) > 0.95
    assert reliance(rec, "content") < 10
    reasons = [reason for each in rec.explain_many(0, ids(rec.recommend(0))) for reason in each[:3]]
    assert "content" not in {reason.kind for reason in reasons}


def test_it_never_loses_to_its_best_part_on_the_hold_out():
    text = " ".join(str(fit_with_noise_for_tags()).split())
    found = {name: float(figure) for figure, name in re.findall(r"(0\.\d+) for ([\w' ]+)", text)}
    assert len(found) >= 2
    assert found[re.search(r"It uses ([\w' ]+),", text)[1]] >= next(
        v for k, v in found.items() if "alone" in k
    )


def test_a_blend_that_loses_gives_way_to_the_best_part(monkeypatch):
    def backwards(panel, *_):
        blend = fixed_blend(panel)
        return replace(blend, signals=-blend.signals)

    monkeypatch.setattr(learning, "learn_blend", backwards)
    rec = lw.fit(tastes(300, 120, 5))
    assert re.search(r"It uses ([\w' ]+ alone|a blend that leans on)", str(rec))
    assert share_of_own_kind(rec) > 0.95


def test_one_like_is_enough():
    assert {item % KINDS for item in ids(ranked().recommend(liked=[17], n=5))} == {17 % KINDS}


def test_reasons_name_what_moves_the_score():
    rec, liked = ranked(), [2, 14, 7]
    target = next(item for item in ids(rec.recommend(liked=liked, n=100)) if item % KINDS == 7)
    reasons = rec.explain(item=target, liked=liked)
    assert next(reason.item for reason in reasons if reason.item is not None) == 7
    assert sum(reason.contribution for reason in reasons) == pytest.approx(
        rec.score(None, [target], liked=liked)[0]
    )


def test_a_filter_that_the_pool_fails_still_fills_the_list():
    outside = ids(ranked().recommend(0, n=1000))[-30:]
    assert ids(ranked().recommend(0, n=20, among=outside)) == outside[:20]


def test_batches_threads_and_files_change_no_digit(tmp_path):
    rec, on_one_thread = ranked(), ranked(threads=1)
    table = rec.recommend_many(range(100))
    assert table["score"].to_list() == [each.score for user in range(100) for each in rec.recommend(user)]
    assert on_one_thread.recommend_many(range(100)).equals(table)
    rec.save(tmp_path / "model")
    serve = f"import likewise, sys; print(likewise.load({str(tmp_path / 'model')!r}).recommend(0)[0].score)"
    output = subprocess.check_output(
        [sys.executable, "-c", f"{serve}; assert 'scipy.optimize' not in sys.modules"]
    )
    assert float(output) == table["score"][0]


def test_new_items_compete_from_their_content_alone():
    rec = lw.fit(tastes(400, 240, 8, stray=0.1), tagged(np.arange(252) % KINDS))
    rec.add_items([{"item": 1000, "tags": ["kind3"]}])
    for user in (3, 15, 27):
        best = ids(rec.recommend(user, n=20))
        assert {1000, 243} <= set(best)
        assert 244 not in best[: 1 + max(best.index(1000), best.index(243))]
    assert 1000 in ids(rec.similar_items(3, n=25))
    assert {item % KINDS for item in ids(rec.recommend(liked=[1000], n=5))} == {3}


def test_where_this_weeks_hits_rule_it_recommends_them():
    rng = np.random.default_rng(0)
    day = rng.random(5000) * 60
    item = (day * 5 - rng.exponential(15, len(day))).clip(0).astype(int)  # five new stories a day
    events = pl.DataFrame({"user": rng.integers(300, size=len(day)), "item": item, "time": 1.7e9 + day * DAY})
    lists = lw.fit(events, model=lw.Hybrid(holdout="date")).recommend_many(n=5)
    assert (lists["item"] >= 260).mean() > 0.9


def test_where_order_matters_it_recommends_the_next_item():
    rng, step = np.random.default_rng(0), np.tile(np.arange(8), 500)
    first = rng.integers(100, size=500)
    time = 1.7e9 + np.repeat(rng.random(500), 8) * 100 * DAY + step * 60
    events = pl.DataFrame(
        {"user": np.repeat(np.arange(500), 8), "item": (first.repeat(8) + step) % 100, "time": time}
    )
    lists = lw.fit(events).recommend_many(n=1)
    assert (lists["item"].to_numpy() == (first + 8) % 100).mean() > 0.9


def test_thin_data_gets_the_fixed_blend():
    rec = lw.fit(met(u="AB", v="ABC", w="DE", x="DEF"))
    assert "too little data" in str(rec)
    assert ids(rec.recommend("u", n=1)) == ["C"]


def test_a_hold_out_by_time_needs_times():
    with pytest.raises(lw.LikewiseError, match="time="):
        lw.fit(met(u="AB"), model=lw.Hybrid(holdout="date"))


def test_a_very_large_log_is_sampled_and_everyone_is_served(monkeypatch):
    monkeypatch.setattr(hybrid_model, "_MOST_PAIRS", 2000)
    rec = lw.fit(tastes(1000, 120, 5))
    assert re.search(r"a random \d+ of the 1,000 users", " ".join(str(rec).split()))
    assert share_of_own_kind(rec) > 0.9


def test_predictions_beat_each_kind_of_estimate_alone():
    events = pl.DataFrame(ratings(users=500))
    test = events.gather_every(5)
    train = events.join(test, on=["user", "item"], how="anti")

    def rmse(model):
        errors = (
            lw.fit(train, places(), model=model).predict(test["user"], test["item"])
            - test["rating"].to_numpy()
        )
        return np.sqrt(np.mean(errors**2))

    assert rmse("hybrid") < min(rmse(model) for model in ("popular", "item-knn", "user-knn", "content"))


@pytest.mark.parametrize("turn", [0, 1])
@pytest.mark.parametrize("kind", ["random", "latest", "date"])
def test_nothing_held_out_is_left_to_learn_from(kind, turn):
    rng = np.random.default_rng(0)
    columns = {
        "user": rng.integers(80, size=2000),
        "item": rng.integers(60, size=2000),
        "time": rng.random(2000),
    }
    whole = Interactions.from_events(
        pl.DataFrame(columns).cast({"user": pl.Int32, "item": pl.Int32}), 80, 60, UNRATED
    )
    held = hold_out(whole, kind, turn, 50, True, rng)
    users, answers = held.questions.queries.users, held.questions.answers.to_dense() > 0
    rest = held.rest.seen.to_dense() > 0
    assert len(users) == 50
    assert answers.any(axis=1).all()
    assert not (answers & (rest[users] | (held.questions.hidden.to_dense() > 0))).any()
    assert not rest[:, held.questions.cold_answers.indices].any()
    first = whole.seen.with_values(whole.first_time).to_dense()[users]
    earliest_answer = np.where(answers, first, np.inf).min(axis=1)
    if kind == "latest":
        assert (np.where(rest[users], first, 0).max(axis=1) < earliest_answer).all()
    if kind == "date":
        assert held.rest.last_time.max() < earliest_answer.min()


def test_one_user_alone_leaves_the_ranker_nothing_to_learn_from():
    rec = lw.fit(pl.DataFrame({"user": 0, "item": np.arange(4000)}), tagged(np.arange(4200) % KINDS))
    assert "ranker" not in str(rec)
    assert len(rec.recommend(0)) == 10


def test_a_hoarder_teaches_from_a_sample_and_is_served_from_everything(monkeypatch):
    monkeypatch.setattr("likewise.models.hybrid.model._LONGEST_HISTORY", 10)
    events = [{"user": "hoarder", "item": item} for item in range(60)] + [
        {"user": "u", "item": item} for item in (0, 60)
    ]
    rec = lw.fit(events)
    assert [found.item for found in rec.recommend("hoarder")] == [60]
    assert (
        0
        < sum(found.source == "personal" for found in rec.similar_items(1, n=60))
        + sum(found.source == "personal" for found in rec.similar_items(60, n=60))
        < 40
    )


def test_users_with_one_event_each_link_nothing():
    items = (np.random.default_rng(0).random(1500) ** 2 * 200).astype(int)
    rec = lw.fit(pl.DataFrame({"user": np.arange(1500), "item": items}))
    assert {found.source for found in [*rec.recommend(liked=[9]), *rec.similar_items(9)]} == {"popular"}


def test_a_history_of_new_items_is_served_from_content_also_in_a_batch():
    rec = lw.fit(tastes(400, 240, 8), tagged(np.arange(240) // 20))  # tags that say nothing of tastes
    rec.add_items([{"item": 1000, "tags": ["kind3"]}])
    rec.record({"user": 999, "item": 1000})
    found = rec.recommend(999)
    assert {item // 20 for item in ids(found)} == {3}
    assert rec.recommend_many([0, 999])["item"].to_list() == ids(rec.recommend(0)) + ids(found)
    reasons = rec.explain(999, found[0].item)
    assert sum(reason.contribution for reason in reasons) == pytest.approx(found[0].score, rel=1e-4)


def test_a_barely_known_namesake_does_not_lead_the_similar_items():
    events = pl.concat([tastes(400, 240, 8), pl.DataFrame({"user": [1], "item": [240]})])
    titles = [f"Film{item} Part{item}" for item in range(240)] + ["Raise Film0"]
    rec = lw.fit(events, pl.DataFrame({"item": np.arange(241), "title": titles}))
    assert {item % KINDS for item in ids(rec.similar_items(0, n=3))} == {0}
    assert 240 not in ids(rec.similar_items(0, n=3))


def test_forgetting_and_then_saving_changes_no_digit(tmp_path):
    rec = lw.fit(pl.concat([tastes(400, 120, 4), tastes(400, 120, 4).with_columns(item=pl.col("item") % 9)]))
    rec.forget(10)
    rec.save(tmp_path / "model")
    assert lw.load(tmp_path / "model").recommend_many(n=50).equals(rec.recommend_many(n=50))
