import itertools

import numpy as np
import pyagrum
import pytest

import harness
from harness.kinds.networks import elimination

# Parents out of order, a node with three of them, and a part that is not connected to the rest.
TANGLE = ((3, 1), (), (0, 4, 1), (1,), (3,), (), (5,))


def random_networks(parents, states, evidence, trials=3):
    rng = np.random.default_rng(0)
    tables = [rng.dirichlet(np.ones(states), (trials, *[states] * len(own))) for own in parents]
    likelihood = rng.random((trials, len(parents), states))
    likelihood[:, -1] = np.eye(states)[0]
    return harness.Networks(parents, tables, likelihood if evidence else None)


def pyagrum_inference(networks, trial):
    network = pyagrum.BayesNet()
    for node in range(networks.nodes):
        network.add(f"x{node}", networks.states)
    for node, parents in enumerate(networks.parents):
        for parent in reversed(parents):  # pyAgrum puts the latest parent on the first axis
            network.addArc(parent, node)
        network.cpt(node).fillWith(networks.tables[node][trial].ravel().tolist())
    inference = pyagrum.LazyPropagation(network)
    for node, likelihood in enumerate(networks.evidence[trial]):
        if (likelihood != 1).any():
            inference.addEvidence(node, likelihood.tolist())
    posteriors = [inference.posterior(node).tolist() for node in range(networks.nodes)]
    return posteriors, inference.evidenceProbability()


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize(
    ("parents", "states"),
    [(harness.spatial_parents(2), 2), (harness.spatial_parents(6), 2), (TANGLE, 3)],
)
def test_marginals_and_log_z_equal_pyagrums(parents, states, evidence):
    networks = random_networks(parents, states, evidence)
    answer = harness.exact_marginals(networks)
    for trial in range(len(networks)):
        posteriors, probability = pyagrum_inference(networks, trial)
        np.testing.assert_allclose(answer.probabilities[trial], posteriors, atol=1e-12)
        assert answer.bound[trial] == pytest.approx(np.log(probability), abs=1e-9)


def test_batches_do_not_change_the_answer(monkeypatch):
    networks = random_networks(TANGLE, 3, evidence=True)
    together = harness.exact_marginals(networks)
    monkeypatch.setattr(elimination, "BATCH_ENTRIES", 1)
    apart = harness.exact_marginals(networks)
    np.testing.assert_allclose(apart.probabilities, together.probabilities)
    np.testing.assert_allclose(apart.bound, together.bound)


def test_improbable_evidence_does_not_underflow():
    evidence = np.full((1, 3, 2), 1e-200)
    answer = harness.exact_marginals(harness.Networks([[]] * 3, [[[0.3, 0.7]]] * 3, evidence))
    np.testing.assert_allclose(answer.probabilities[..., 1], 0.7)
    assert answer.bound[0] == pytest.approx(-600 * np.log(10))


@pytest.mark.filterwarnings("error")
def test_evidence_that_the_tables_rule_out_is_explained():
    agree, disagree = [[1, 0], [1, 0]], [[1, 0], [0, 1]]
    networks = harness.Networks([[], [0]], [[[0.5, 0.5]] * 2, [np.eye(2)] * 2], [agree, disagree])
    assert harness.exact_marginals(networks[:1]).probabilities.tolist() == [agree]
    with pytest.raises(harness.UsageError, match="trial 1 is impossible"):
        harness.exact_marginals(networks)


def test_a_graph_that_is_too_dense_is_explained():
    parents = [()] * 30 + list(itertools.combinations(range(30), 2))
    with pytest.raises(harness.UsageError, match="too densely connected"):
        harness.exact_marginals(random_networks(parents, 2, evidence=False))
