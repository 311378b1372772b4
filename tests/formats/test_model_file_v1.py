"""Models of made-up data in format 1, with what they answered. Every later release must open them whole.

Never rewrite these files.
"""

import json
from pathlib import Path

import pytest

import likewise as lw

HERE = Path(__file__).parent


@pytest.mark.parametrize(("name", "then"), json.loads((HERE / "model-v1-answers.json").read_text()).items())
def test_a_model_of_format_1_answers_as_it_did(name, then):
    rec = lw.load(HERE / f"model-v1-{name}.likewise")
    assert {found.item: found.score for found in rec.recommend("u1", n=3)} == pytest.approx(
        dict(then["list"]), abs=1e-2
    )
    assert rec.predict("u1", "p2")[0] == pytest.approx(then["rating"], abs=1e-3)
    assert rec.bought_together("p1")[0].item == then["together"]
    assert rec.metadata == {"note": "made up"}
    for each in (rec, rec.refit(lw.Popular())):
        assert (len(each.users), each.history("u1").height) == (then["users"], then["history"])
        assert each.history("new").select("item", "rating").rows() == [("p1", 5)]
        assert each.has_item("today") and not each.has_item("p5") and not each.has_user("u3")
        assert "p9" not in [found.item for found in each.recommend(n=200)]
