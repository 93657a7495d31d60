import numpy as np
import pytest

import harness

COIN = [[0.3, 0.7]]
COPY = [[[1.0, 0.0], [0.0, 1.0]]]


@pytest.mark.parametrize(
    ("parents", "tables", "evidence", "message"),
    [
        ([[]], [[[0.3, 0.7], [0.3, 0.6]]], None, "node 0 must sum to 1.*trial 1 a row sums to 0.9"),
        ([[]], [[[-0.5, 1.5]]], None, "negative"),
        ([[]], [[[np.nan, 1.0]]], None, "NaN"),
        ([[]], [[0.3, 0.7]], None, "leading axis of trials"),
        ([[], [0]], [COIN, COIN], None, r"node 1 has shape \(1, 2\)"),
        ([[], [0]], [COIN], None, "1 tables for 2 nodes"),
        ([], [], None, "at least one node"),
        ([[1], [0]], [COPY, COPY], None, "cycle: 0 -> 1 -> 0"),
        ([[0]], [COPY], None, "cycle: 0 -> 0"),
        ([[], [2]], [COIN, COPY], None, "parents of node 1"),
        ([[], [0, 0]], [COIN, COPY], None, "distinct"),
        ([[]], [COIN], [[1, 1]], "evidence has shape"),
        ([[]], [COIN], [[[-1, 1]]], "not negative"),
        ([[]], [COIN], [[[0, 0]]], "impossible.*every state of node 0"),
    ],
)
def test_bad_networks_are_explained(parents, tables, evidence, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.Networks(parents, tables, evidence)


def test_arrays_are_read_only_copies():
    table = np.array([[0.3, 0.7], [0.6, 0.4]])
    networks = harness.Networks([[]], [table])[1:]
    assert networks.tables[0].tolist() == [[0.6, 0.4]]
    for array in networks.tables[0], networks.evidence:
        assert array.base is None
        assert not array.flags.writeable


def test_samples_have_the_joint_frequencies():
    rng = np.random.default_rng(0)
    tables = [rng.dirichlet([1, 1, 1], (2, *[3] * parents)) for parents in (2, 0, 1)]
    states = harness.Networks([[2, 1], [], [1]], tables).sample(50_000, rng)
    for trial, joint in enumerate(np.einsum("tcba,tb,tbc->tabc", *tables)):
        counts = np.bincount(np.ravel_multi_index(states[:, trial].T, joint.shape), minlength=27)
        np.testing.assert_allclose(counts / 50_000, joint.ravel(), atol=0.007)


def test_the_spatial_graph_is_the_talks():
    left, a, right, b, c = range(5)
    talk = ((), (), (), (a, left), (a, right), (b,), (b, c), (c, b), (c,))
    assert harness.spatial_parents(2) == talk
    third_level = ((5,), (5, 6), (6, 5), (6, 7), (7, 6), (7, 8), (8, 7), (8,))
    assert harness.spatial_parents(3) == talk + third_level
    with pytest.raises(harness.UsageError, match="depth of at least 1"):
        harness.spatial_parents(0)
