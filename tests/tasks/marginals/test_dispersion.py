import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import harness
from harness_tasks.marginals.dispersion import MarginalDispersion, WithEvidence, WithPottsTables

MANUAL = Path(__file__).parents[3] / "docs" / "bayesian-networks.md"


def run(model, task="marginal-dispersion", **arguments):
    (record,) = harness.run(model, task, device="cpu", **arguments)
    assert record.status == "ok", record.error
    return record


def scores_of(change):
    """The scores of exact inference whose answer is passed through `change`."""

    class Changed:
        def marginals(self, networks, ctx):
            return change(harness.exact_marginals(networks))

    task = WithEvidence()
    cases = task.prepare(harness.Setting(limit=50))
    return cases.test, task.evaluate(cases, harness.Examinee(Changed())).metrics


def test_the_talks_ordering_holds_at_every_node():
    records = [run(model) for model in ("vi-mf", "vi-mt", "vi-stmt")]
    deviations = [record.figures["dispersion"].series["dispersion"] for record in records]
    boxes = np.array([list(record.figures["errors"].groups.values()) for record in records])
    for dispersion in np.array(deviations), boxes[..., 3] - boxes[..., 1]:
        assert dispersion.shape == (3, 9)
        assert (np.diff(dispersion, axis=0) < 0).all()
    assert records[-1].examples == 1000
    assert records[-1].metrics["dispersion"].value <= 0.054
    assert run("vi-stmt", options={"auxiliary": "learned"}).metrics["dispersion"].value <= 0.045


def test_the_deep_task_has_exact_truth_for_1024_leaves():
    record = run("exact", "marginal-dispersion-deep", limit=2)
    assert record.metrics["dispersion"].value < 1e-12
    assert list(record.figures["errors"].groups) == [str(level) for level in range(11)]


def test_scores_follow_their_definitions():
    networks, scores = scores_of(
        lambda exact: harness.Marginals(
            np.full_like(exact.probabilities, 0.5), exact.bound - 2, np.arange(50) < 10
        )
    )
    error = 0.5 - harness.exact_marginals(networks).probabilities[..., 1]
    assert {name: score.value for name, score in scores.items()} == pytest.approx(
        {"dispersion": error.std(), "abs_error": np.abs(error).mean(), "gap": 2, "converged": 0.2}
    )
    _, scores = scores_of(lambda exact: harness.Marginals(exact.probabilities))
    assert list(scores) == ["dispersion", "abs_error"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda exact: exact.probabilities, "expected harness.Marginals"),
        (lambda exact: harness.Marginals(exact.probabilities[..., 1]), "shape"),
        (lambda exact: harness.Marginals(exact.probabilities / 2), "sum to 0.5"),
        (lambda exact: replace(exact, bound=exact.bound + 0.01), "exceeds log Z by 0.01"),
        (lambda exact: replace(exact, bound=exact.bound * np.nan), "NaN"),
        (lambda exact: replace(exact, converged=True), "shape"),
    ],
)
def test_bad_answers_are_explained(change, message):
    with pytest.raises(harness.AnswerError, match=message):
        scores_of(change)


@pytest.mark.parametrize("task", [MarginalDispersion(), WithEvidence(), WithPottsTables()])
def test_trials_depend_on_neither_seed_nor_limit(task):
    def first_trials(**setting):
        return harness.digest(task.prepare(harness.Setting(**setting)).test[:5])

    assert first_trials() == first_trials(seed=1, limit=5) != first_trials(split="validation")


def test_evidence_is_drawn_from_the_model_at_three_leaves_in_four():
    networks = WithEvidence().prepare(harness.Setting()).test
    seen = (networks.evidence != 1).any(axis=-1)
    np.testing.assert_allclose(seen.mean(axis=0), [0] * 5 + [0.75] * 4, atol=0.04)
    # Under unit noise the log likelihood ratio is y - 1/2, and y - E[x] owes nothing to E[x].
    values = np.diff(np.log(networks.evidence[seen]))[:, 0] + 0.5
    prior = harness.exact_marginals(harness.Networks(networks.parents, networks.tables))
    assert np.polyfit(prior.probabilities[seen][:, 1], values, 1) == pytest.approx([1, 0], abs=0.2)


def test_potts_tables_share_two_weights_per_trial():
    networks = WithPottsTables().prepare(harness.Setting()).test
    alpha = np.diff(np.log(networks.tables[5][:, 1]))[:, 0]
    log_odds = np.diff(np.log(networks.tables[3]))[..., 0]
    beta = log_odds[:, 1, 1] - alpha
    np.testing.assert_allclose(log_odds[:, 1, 0], alpha - beta, atol=1e-12)
    np.testing.assert_allclose(
        np.quantile([alpha, beta], [0, 1], axis=1).T, [[0, 3]] * 2, atol=0.05
    )


def test_the_manuals_method_is_short_and_accurate(cli, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (source,) = [block for block in blocks if "hookimpl" in block]
    assert sum(bool(line) for line in source.splitlines()) <= 20
    (tmp_path / "weighting.py").write_text(source, encoding="utf-8")
    task = "marginal-dispersion-evidence"
    result = cli(
        "run", "--plugin", "weighting.py", "--model", "weighting", "--task", task, "--json"
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["metrics"]["dispersion"]["value"] < 0.025
