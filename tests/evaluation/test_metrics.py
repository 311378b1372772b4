import numpy as np
import pytest
from scipy import sparse, stats
from sklearn import metrics as sk
from sklearn.metrics.pairwise import cosine_distances

from likewise.evaluation import metrics
from likewise.evaluation.metrics import Estimate
from likewise.kernels.rows import Rows


def rows(dense):
    return Rows.from_scipy(sparse.csr_array(np.array(dense, np.float32)))


def measured(lists, relevant, k):
    padded = np.array([[*one, *[-1] * (k - len(one))] for one in lists], np.int32)
    dense = [[item in wanted for item in range(100)] for wanted in relevant]
    return {name: values.mean() for name, values in metrics.ranking_metrics(padded, rows(dense), k).items()}


def test_one_relevant_item_ranked_first():
    figures = measured([[0, 1, 2, 3, 4]], [{0}], k=5)
    assert figures == {"ndcg": 1, "recall": 1, "precision": 0.2, "map": 1, "mrr": 1, "hit_rate": 1}


def test_the_ideal_list_is_cut_at_k_too():
    assert measured([[0, 1]], [{0, 1, 2}], k=2)["ndcg"] == pytest.approx(1)
    assert measured([[0, 9]], [{0, 1, 2}], k=2)["ndcg"] == pytest.approx(0.6131, abs=1e-4)


def test_a_user_with_no_list_counts_as_a_miss():
    assert measured([[0], []], [{0}, {1}], k=1)["recall"] == 0.5


def test_padding_is_not_the_previous_users_last_item():
    assert measured([[], []], [{99}, {5}], k=3)["hit_rate"] == 0


@pytest.mark.parametrize("k", [1, 5, 30])
def test_ranking_metrics_agree_with_scikit_learn(k):
    rng = np.random.default_rng(k)
    scores, truth = rng.random((40, 30)), rng.random((40, 30)) < 0.15
    truth[np.arange(40), rng.integers(30, size=40)] = True
    lists = np.argsort(-scores)[:, :k].astype(np.int32)
    listed = scores >= np.take_along_axis(scores, lists[:, -1:], axis=1)
    ours = {name: values.mean() for name, values in metrics.ranking_metrics(lists, rows(truth), k).items()}

    assert ours["ndcg"] == pytest.approx(sk.ndcg_score(truth, scores, k=k))
    assert ours["recall"] == pytest.approx(sk.recall_score(truth, listed, average="samples"))
    assert ours["precision"] == pytest.approx(sk.precision_score(truth, listed, average="samples"))
    assert ours["hit_rate"] == pytest.approx((truth & listed).any(axis=1).mean())
    # Average precision at k is that of the listed items, times the share of the relevant that they hold.
    precisions = [
        sk.average_precision_score(wanted[top], row[top]) * wanted[top].sum() / wanted.sum()
        for wanted, row, top in zip(truth, scores, listed, strict=True)
        if wanted[top].any()
    ]
    assert ours["map"] == pytest.approx(sum(precisions) / 40)
    first_finds = truth & (scores == (scores * truth).max(axis=1, keepdims=True))
    reciprocal = [
        sk.label_ranking_average_precision_score([first], [row]) * (first & top).any()
        for first, row, top in zip(first_finds, scores, listed, strict=True)
    ]
    assert ours["mrr"] == pytest.approx(np.mean(reciprocal))


def test_rating_errors_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    users, actual, predicted = rng.integers(0, 60, 200) * 2, rng.integers(1, 6, 200), rng.uniform(1, 5, 200)
    errors = metrics.rating_errors(users, actual, predicted)
    assert errors["rmse"].value == pytest.approx(sk.root_mean_squared_error(actual, predicted))
    assert errors["mae"].value == pytest.approx(sk.mean_absolute_error(actual, predicted))
    assert errors["rmse"].low < errors["rmse"].value < errors["rmse"].high


def test_the_interval_is_students():
    values = np.random.default_rng(0).uniform(1, 2, 12)
    estimate, expected = Estimate.of(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx((expected.low, expected.high))
    assert Estimate.of(values[:1]) == Estimate(values[0], None, None)


def test_repeating_a_users_ratings_does_not_narrow_the_interval():
    errors = np.random.default_rng(0).uniform(1, 2, 12)
    once, often = Estimate.of(errors), Estimate.of(50 * errors, np.full(12, 50))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_coverage_and_novelty():
    lists = np.array([[0, 1], [0, -1]], np.int32)
    assert metrics.coverage(lists, 4).value == 0.5
    assert metrics.novelty(lists, np.array([8, 1, 0, 0]), 8).value == pytest.approx((0 + 3 + 0) / 3)


def test_diversity_is_the_mean_distance_between_a_lists_items():
    rng = np.random.default_rng(0)
    traits = rng.random((20, 6)) < 0.4
    traits[:, 0] |= ~traits.any(axis=1)
    lists = np.array([rng.permutation(20)[:5] for _ in range(70)], np.int32)
    expected = np.mean([cosine_distances(traits[one]).sum() / 20 for one in lists])
    assert metrics.diversity(lists, rows(traits)).value == pytest.approx(expected, abs=1e-6)
    assert metrics.diversity(lists[:, :1], rows(traits)) is None
