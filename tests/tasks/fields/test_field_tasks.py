import numpy as np
import pytest
import scoringrules

import harness
from harness.results.statistics import worse_by
from harness_tasks.fields.clamped import ClampedSampling, score_draws
from harness_tasks.fields.segmentation import Segmentation


class SmallClamped(ClampedSampling):
    count, size = 30, 8


class SmallSegmentation(Segmentation):
    count, size = 30, 8


def evaluate(task, model):
    cases = task.prepare(harness.Setting())
    return cases, task.evaluate(cases, harness.Examinee(model)).metrics


@pytest.mark.parametrize(
    ("task", "floor", "metrics"),
    [
        ("clamped-sampling", "block-copy", ["energy", "disagreement", "log_loss", "seam_ratio"]),
        ("segment-potts", "pixelwise", ["error", "error_missing", "log_loss"]),
    ],
)
def test_stmt_beats_the_markov_tree_and_that_beats_the_floor(task, floor, metrics):
    records = harness.run([floor, "markov-tree", "stmt"], task, limit=12, device="cpu")
    scores = {record.model: record.metrics for record in records}
    pairs = [("markov-tree", "stmt", metric) for metric in metrics]
    for worse, better, metric in [*pairs, (floor, "markov-tree", records[0].rank_by)]:
        difference = worse_by([scores[worse][metric]], [scores[better][metric]])
        assert difference.value > 0
        assert difference.p_value() < 0.001


@pytest.mark.parametrize("task", [SmallClamped(), SmallSegmentation()])
def test_test_fields_depend_on_neither_seed_nor_limit(task):
    def arrays(**setting):
        test = task.prepare(harness.Setting(**setting)).test
        return harness.digest([part[:3] for part in getattr(test, "levels", test)])

    assert arrays() == arrays(seed=1, limit=3) != arrays(split="validation")
    first, second = (task.prepare(harness.Setting(seed=seed, train_limit=5)) for seed in (0, 1))
    assert len(first.train) == 5
    assert harness.digest(first.train) != harness.digest(second.train)


def test_the_energy_score_is_scoringrules_for_calls_that_repeat_each_other():
    rng = np.random.default_rng(0)
    draws, truth = rng.integers(2, size=(4, 5, 6, 6)), rng.integers(2, size=(5, 6, 6))
    ensemble = draws.reshape(4, 5, 36).swapaxes(0, 1) / 6
    expected = scoringrules.es_ensemble(truth.reshape(5, 36) / 6, ensemble)
    scores = score_draws(np.stack([draws, draws]), truth)
    assert scores["energy"].value == pytest.approx(expected.mean())


def test_disagreement_and_seams_of_a_known_picture():
    picture = np.array([0, 0, 1, 1, 0, 1])  # changes at both seams, and in one block of three
    draws, truth = np.broadcast_to(picture, (2, 4, 3, 2, 6)), np.zeros((3, 2, 6))
    scores = score_draws(draws, truth)
    assert (scores["disagreement"].value, scores["seam_ratio"].value) == pytest.approx((0.5, 3))
    assert "seam_ratio" not in score_draws(draws[..., :4], truth[..., :4])


def test_no_level_is_shown_before_it_has_been_scored():
    calls = []

    class Spy:
        def refine(self, coarse, steps, draws, ctx):
            calls.append(("refine", coarse.labels.shape[1]))
            return np.zeros((draws, len(coarse), 8, 8), int)

        def transition(self, coarse, ctx):
            calls.append(("transition", side := coarse.labels.shape[1]))
            return np.full((len(coarse), 2 * side, 2 * side, 2), 0.5)

    _, metrics = evaluate(SmallClamped(), Spy())
    assert calls == [("refine", 2)] * 4 + [("transition", 2)] * 2 + [("transition", 4)] * 2
    assert metrics["log_loss"].value == pytest.approx(np.log(2))


class Constant:
    def __init__(self, *probabilities):
        self.probabilities = probabilities

    def segment(self, noisy, ctx):
        return np.broadcast_to(self.probabilities, (*noisy.values.shape, 2))


def test_segmentation_scores_of_a_constant_answer():
    cases, metrics = evaluate(SmallSegmentation(), Constant(0.8, 0.2))
    noisy, truth = cases.test
    ones = truth.labels.mean()
    assert metrics["error"].value == pytest.approx(ones)
    assert metrics["log_loss"].value == pytest.approx(
        -ones * np.log(0.2) - (1 - ones) * np.log(0.8)
    )
    missing = [
        field[~seen].mean() for field, seen in zip(truth.labels, noisy.observed, strict=True)
    ]
    assert metrics["error_missing"].value == pytest.approx(np.mean(missing))
    assert noisy.observed.mean() == pytest.approx(0.75, abs=0.03)


def test_a_posterior_must_sum_to_one():
    with pytest.raises(
        harness.AnswerError, match=r"segment\(\) returned probabilities that sum to 2"
    ):
        evaluate(SmallSegmentation(), Constant(1, 1))
