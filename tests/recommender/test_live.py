"""Changes with no refit."""

import io
import json
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from samples import EVERY_MODEL, KINDS, ids, met, places, rated, ratings

import likewise as lw

every_model = pytest.mark.parametrize("model", EVERY_MODEL, ids=str)


def reloaded(rec):
    with tempfile.TemporaryDirectory() as folder:
        rec.save(Path(folder, "model"))
        return lw.load(Path(folder, "model"))


@every_model
def test_a_recorded_user_is_served_like_a_visitor_with_that_history(model):
    rec = lw.fit([row | {"time": None} for row in ratings()], places(), model=model)
    rec.record([{"user": "new", "item": "p01", "event": "like"}, {"user": "new", "item": "p02", "rating": 1}])
    assert rec.recommend("new") == rec.recommend(liked=["p01"], disliked=["p02"])
    assert rec.recommend_many(["u1", "new"]).filter(user="new")["item"].to_list() == ids(rec.recommend("new"))
    rec.record({"user": "new", "item": "p02", "event": "clear"})
    assert rec.recommend("new") == rec.recommend(liked=["p01"])


@every_model
def test_a_new_item_is_served_at_once_and_after_loading(model):
    rec = lw.fit(ratings(), places(), model=model)
    rec.add_items(
        [
            {"item": "today", "title": "Uni Bar", "tags": ["tuna", "urchin"]},
            {"item": "too", "tags": ["urchin"]},
        ]
    )
    rec.record(
        [{"user": "u3", "item": "today", "rating": 5}, {"user": "u3", "item": "nameless", "rating": 5}]
    )
    rec.forget("u5")
    loaded = reloaded(rec)
    for each in (rec, loaded):
        assert each.similar_items("too")[0].item == "today"
        assert set(ids(each.recommend(about="urchin", n=2))) == {"today", "too"}
        assert ids(each.recommend("u1", where={"tags": "urchin"}, n=1)) == ["today"] or model == lw.Popular()
        assert "urchin" in each.taste("u3") and "urchin" in each.keywords("today")
        assert each.explain("u3", "too").summary and 1 <= each.predict("u3", "nameless")[0] <= 5
    assert loaded.recommend_many(n=60).equals(rec.recommend_many(n=60))
    assert loaded.similar_items_many().equals(rec.similar_items_many())
    assert loaded.similar_users("u1") == rec.similar_users("u1")


@every_model
def test_a_refit_equals_a_fit_on_everything(model):
    events = ratings()
    events += [
        row | {"rating": 1, "time": row["time"] + shift}
        for row, shift in zip(events, [-9, 9] * 20, strict=False)
    ]
    rec = lw.fit(events[300:], places()[8:], model=model)
    rec.add_items(places()[:8])
    rec.record(events[:300])
    fresh = lw.fit(events, places(), model=model)
    assert rec.refit().recommend_many().drop("score").equals(fresh.recommend_many().drop("score"))


def test_a_taste_built_event_by_event_equals_one_computed_afresh():
    events = ratings()
    rec = lw.fit(events[100:], places(), model=lw.ContentBased())
    for event in events[:100]:
        rec.record(event)
    fresh = lw.fit(events, places(), model=lw.ContentBased())
    assert all(rec.taste(f"u{user}") == pytest.approx(fresh.taste(f"u{user}")) for user in range(20))


def test_the_rules_for_data_hold_through_record():
    rec = lw.fit(
        [{"user": "u", "item": "A", "rating": 5, "time": 4_000_000_000}, *rated(v={"B": 1})],
        model=lw.Popular(),
    )
    rec.record([{"user": "u", "item": "A", "rating": 1}, {"user": "u", "item": "A"}])
    rec.record({"user": "u", "item": "A", "rating": 3, "time": 1_700_000_000})
    assert rec.history("u")["rating"].to_list() == [1]
    shop = lw.fit([{"user": "u", "item": "A", "quantity": 2}], model=lw.Popular())
    shop.record({"user": "u", "item": "A", "quantity": -2})
    assert shop.history("u").select("weight", "opinion").rows() == [(0, "seen")]


def test_a_long_history_takes_events_like_a_short_one():
    old = [{"user": "u", "item": 2 * at, "rating": 1 + at % 5} for at in range(1500)]
    new = [{"user": "u", "item": item, "rating": 2} for item in (0, 1001, 1002, 5000)]
    rec = lw.fit(old, model=lw.Popular())
    for event in [*new, {"user": "u", "item": 8, "event": "clear"}]:
        rec.record(event)
    expected = {row["item"]: row["rating"] for row in old + new if row["item"] != 8}
    assert dict(rec.history("u").select("item", "rating").rows()) == expected


def test_opinions_are_not_purchases_and_a_clear_takes_the_review():
    rec = lw.fit([{"user": "u", "item": "A", "review": "xylophone"}, *met(v="AB")], model=lw.ItemKNN())
    assert rec.recommend(liked=["A", "A"]) == rec.recommend(liked=["A"])
    rec.record([{"user": "u", "item": "A", "event": event} for event in ("dislike", "like", "like")])
    assert rec.history("u")["weight"].to_list() == [1]
    rec.record({"user": "u", "item": "A", "event": "clear"})
    assert "xylophone" in rec.keywords("A") and rec.refit().keywords("A") == {}


def test_a_bad_event_changes_nothing():
    rec = lw.fit(ratings(), model=lw.Popular())
    with pytest.raises(lw.DataError, match="Event 2"):
        rec.record(rated(new={"p01": 5, "p02": 99}))
    assert not rec.has_user("new")


def test_a_text_id_among_integers_turns_them_all_to_text():
    rec = lw.fit(met(u=[1, 2]), model=lw.Popular())
    rec.record({"user": "u", "item": "3"})
    assert ids(rec.recommend()) == [1, 2, 3]
    rec.record({"user": "u", "item": "007"})
    assert ids(rec.recommend()) == ids(reloaded(rec).recommend()) == ["1", "2", "3", "007"]


def all_text_in(path):
    """The file's bytes, and its compressed tables unpacked."""
    whole, texts = path.read_bytes(), []

    def walk(node):
        if isinstance(node, list) and node and node[0] in ("series", "frame", "lazy"):
            texts.append(pl.read_parquet(io.BytesIO(whole[node[1] : node[1] + node[2]])).write_json())
        elif isinstance(node, list | dict):
            for child in node.values() if isinstance(node, dict) else node:
                walk(child)

    walk(json.loads(whole[struct.unpack_from("<Q", whole, 20)[0] :]))
    return whole.decode("latin-1") + "".join(texts)


@every_model
def test_a_forgotten_user_leaves_no_trace(model, tmp_path):
    theirs = [
        row | {"user": "private-person", "review": "xylophone music"}
        for row in ratings()
        if row["user"] == "u1"
    ]
    rec = lw.fit([row | {"review": "music"} for row in ratings()] + theirs, places(), model=model)
    rec.record({"user": "private-person", "item": "p40", "rating": 5, "review": "marimba"})
    secrets, item = ["private-person", "xylophone", "marimba"], theirs[0]["item"]
    rec.save(tmp_path / "before")
    assert all(secret in all_text_in(tmp_path / "before") for secret in secrets)
    assert rec.similar_users("u1")[0].user == "private-person" and "xylophone" in rec.keywords(item)
    rec.forget("private-person")
    for each in (rec, reloaded(rec), rec.refit()):
        assert {found.source for found in each.recommend("private-person")} == {"popular"}
        assert "private-person" not in [*ids(each.similar_users("u1", n=500)), *each.recommend_many()["user"]]
        assert "xylophone" not in each.keywords(item) | each.taste("u1")
        each.save(tmp_path / "after")
        assert not any(secret in all_text_in(tmp_path / "after") for secret in secrets)
    assert f"{len(ratings()):,} pairs" in str(reloaded(rec))
    rec.record({"user": "private-person", "item": "p01", "rating": 5})
    assert rec.history("private-person").height == 1


@pytest.mark.parametrize("model", [lw.ItemKNN(), lw.Hybrid()], ids=str)
def test_reads_during_writes_see_whole_states(model):
    rec = lw.fit(ratings(), places(), model=model)

    def write():
        for at in range(25):
            rec.add_items([{"item": f"{side}{at}", "title": "New", "tags": ["fresh"]} for side in "ab"])
            rec.record([{"user": user, "item": f"{side}{at}", "rating": 5} for side in "ac" for user in "xy"])
            rec.forget(f"u{at + 50}")

    def read():
        while not writer.done():
            assert len(rec.recommend("u1", n=99, where={"tags": "fresh"})) % 2 == 0
            assert rec.history("x").height % 2 == 0
            both = rec.recommend_many(["x", "y"], n=200)
            assert both.filter(user="x")["item"].equals(both.filter(user="y")["item"])

    with ThreadPoolExecutor(3) as pool:
        writer = pool.submit(write)
        for job in [pool.submit(read), pool.submit(read), writer]:
            job.result()


users, items = st.sampled_from(["u", "v", "w", "new"]), st.sampled_from(list("ABCDEF"))


class AgainstPlainDicts(RuleBasedStateMachine):
    @initialize(model=st.sampled_from(EVERY_MODEL))
    def start(self, model):
        self.stars = {"u": {"A": 5, "B": 1}, "v": {"A": 4, "C": 5}, "w": {"D": 3}}
        self.tags, self.removed = {item: {kind} for item, kind in zip("ABCD", KINDS, strict=True)}, set()
        catalogue = [{"item": item, "tags": list(tags)} for item, tags in self.tags.items()]
        self.rec = lw.fit(rated(**self.stars), catalogue, model=model)

    @rule(user=users, item=items, stars=st.sampled_from([1, 3, 5, "clear"]))
    def record(self, user, item, stars):
        self.rec.record({"user": user, "item": item, "event" if stars == "clear" else "rating": stars})
        self.tags.setdefault(item, set())
        history = self.stars.setdefault(user, {})
        history[item] = stars
        if stars == "clear":
            del history[item]

    @rule(item=items, tags=st.sets(st.sampled_from([*KINDS, "urchin"]), min_size=1))
    def add(self, item, tags):
        self.rec.add_items([{"item": item, "tags": sorted(tags)}])
        self.tags[item] = tags
        self.removed.discard(item)

    @rule(item=items)
    def remove(self, item):
        self.rec.remove_items([item])
        self.removed |= {item} & self.tags.keys()

    @rule(user=users)
    def forget(self, user):
        self.rec.forget(user)
        self.stars.pop(user, None)

    @rule()
    def save_and_load(self):
        before, self.rec = self.rec.recommend_many(), reloaded(self.rec)
        assert self.rec.recommend_many().equals(before)

    @rule()
    def refit(self):
        self.rec = self.rec.refit()

    @invariant()
    def agrees(self):
        assert set(self.rec.users) == self.stars.keys()
        listed = self.tags.keys() - self.removed
        for user in ["u", "v", "new"]:
            history = self.stars.get(user, {})
            assert dict(self.rec.history(user).select("item", "rating").rows()) == history
            found = self.rec.recommend(user)
            assert sorted(ids(found)) == sorted(listed - history.keys())
            assert np.isfinite([each.score for each in found]).all()
        for tag in ("salmon", "urchin"):
            assert set(ids(self.rec.recommend(where={"tags": tag}))) == {
                item for item in listed if tag in self.tags[item]
            }
        assert all(self.rec.keywords(item).keys() <= tags for item, tags in self.tags.items())


TestAgainstPlainDicts = AgainstPlainDicts.TestCase
TestAgainstPlainDicts.settings = settings(max_examples=14, stateful_step_count=14)
