import numpy as np
import pytest
from samples import places, ratings

import likewise as lw

ITEMS = [place["item"] for place in places()]
PARTS = {"item-knn": 2, lw.ContentBased(similarity="dot"): 0.5}


def test_it_is_the_weighted_sum_of_its_parts_each_over_its_best_unseen_score(tmp_path):
    unseen, expected = np.array(ITEMS) != "p01", 0
    for model, weight in PARTS.items():
        scores = lw.fit(ratings(), places(), model=model).score(None, ITEMS, liked=["p01"])
        expected += weight * scores / np.abs(scores[unseen]).max()
    lw.fit(ratings(), places(), model=lw.Hybrid(weights=PARTS)).save(tmp_path / "blend")
    rec = lw.load(tmp_path / "blend")
    np.testing.assert_allclose(rec.score(None, ITEMS, liked=["p01"]), expected, atol=1e-5)
    assert rec.model == lw.Hybrid(weights=PARTS)
    assert [reason.item for reason in rec.explain(item="p05", liked=["p01"])] == ["p01"]


def test_weights_may_be_text():
    assert lw.Hybrid(weights="als:2, content:1") == lw.Hybrid(weights={"als": 2, "content": 1})


@pytest.mark.parametrize(
    "weights", [{}, {"als": 0}, {"als": -1}, {"als": float("nan")}, {"item_kn": 1}, {3: 1}, "als", 5], ids=str
)
def test_nonsense_weights_are_refused(weights):
    with pytest.raises(lw.LikewiseError):
        lw.Hybrid(weights=weights)
