"""Speed of an `rbm` epoch against scikit-learn's BernoulliRBM, in wall time on all cores.

    python benchmarks/rbm.py

Exits with 1 if the target is missed.
"""

import sys
import timeit
from collections.abc import Callable

import numpy as np
from sklearn.neural_network import BernoulliRBM
from tabulate import tabulate

import harness
from harness_plugins.mnist import Mnist
from harness_plugins.rbm.model import RestrictedBoltzmann
from harness_tasks.corruptions import hole

IMAGES = 5120  # a part of the training set: both take time in proportion
LEAST_SPEED_UP = 2


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, repeat=3, number=1))


def main() -> int:
    ctx = harness.Context(np.random.default_rng(0))
    complete = Mnist().load(ctx)[0].images[:IMAGES]
    incomplete = complete.keep(hole(complete, ctx.rng, 12, 12))
    table = complete.scaled().reshape(IMAGES, -1)  # in single precision, its faster one
    ours = RestrictedBoltzmann(epochs=1)
    theirs = BernoulliRBM(ours.units, batch_size=ours.batch_size, n_iter=1, random_state=0)

    reference = seconds(lambda: theirs.fit(table))
    taken = seconds(lambda: ours.fit(complete, ctx))
    times = {
        "BernoulliRBM": reference,
        "rbm": taken,
        "rbm, also imputing 12x12 holes": seconds(lambda: ours.fit(incomplete, ctx)),
    }
    rows = [(name, one, round(IMAGES / one), reference / one) for name, one in times.items()]
    print(f"One epoch of {IMAGES:,} MNIST images, {ours.units:,} units, batch {ours.batch_size}\n")
    print(tabulate(rows, ["", "s", "images/s", "speed"], "github", floatfmt=".2f"))
    met = reference >= LEAST_SPEED_UP * taken
    print(f"\nAn epoch is {LEAST_SPEED_UP}x scikit-learn's: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
