"""Imputers that predict each of a table's columns from the others, in turn, again and again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import harness

from ..shared.coding import keeps_columns
from ..shared.fences import tamed
from ..shared.options import Positive
from ..shared.slots import Floats, Slots, as_prediction

SMALLEST_LEAF = 5
MOST_ROWS = 50_000  # that a tree is grown on
IMPUTING_ROUNDS = 2  # with a bootstrap sample's own trees, after a draw from the fitted ones
EARLY_TREES = 10  # in a forest that only serves to improve the next round's inputs


class Chained(harness.Model):
    """What the models share that grow trees for each column."""

    handles = (harness.Table,)
    slots: Slots

    def _inputs(self, values: Floats, without: int) -> NDArray[np.float32]:
        """Return the other columns, standardised because trees work in single precision."""
        inputs = ((values - self.slots.means) / self.slots.scales).clip(-1e30, 1e30)
        inputs[:, without] = 0
        return inputs.astype(np.float32)

    def _targets(self, values: Floats, at: int) -> Floats:
        """Standardise a column of numbers, since a large offset drowns a tree's variances."""
        return (
            values
            if self.slots.sizes[at]
            else (values - self.slots.means[at]) / self.slots.scales[at]
        )

    def _examples(self, train: harness.Table, values: Floats) -> Iterator[tuple[int, Any, Any]]:
        """Yield each column that has known cells, with their current inputs and their targets."""
        for at in np.argsort(-train.observed.sum(0), kind="stable").tolist():
            if (known := train.observed[:, at]).any():
                yield at, self._inputs(values[known], at), values[known, at]

    def _start(self, train: harness.Table, rng: np.random.Generator) -> harness.Table:
        self.slots = Slots.of(train)
        return tamed(train[np.sort(rng.permutation(len(train))[:MOST_ROWS])], self.slots.fences)


@dataclass(frozen=True)
class Donors:
    """A tree, and the training values in each of its leaves."""

    tree: Any
    values: Floats  # sorted by leaf
    starts: NDArray[np.intp]  # (node,)
    counts: NDArray[np.intp]  # (node,)

    def draw(self, inputs: NDArray[np.float32], uniform: Floats) -> Floats:
        leaves = self.tree.apply(inputs)
        return self.values[self.starts[leaves] + (uniform * self.counts[leaves]).astype(int)]


@keeps_columns
class Mice(Chained):
    """Chained equations (van Buuren): each cell is a donor's from the same leaf of a tree."""

    rounds: Annotated[Positive, Meta(description="Passes over the columns for each draw.")] = 5
    chains: Annotated[Positive, Meta(description="Sets of trees that the draws choose from.")] = 8

    sets: list[dict[int, Donors]]

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        """Run one long chain, and keep the trees of each of its last rounds as a set."""
        train, self.sets = self._start(train, ctx.rng), []
        values = train.values.copy()
        for at, known in enumerate(train.observed.T):
            if known.any():
                values[~known, at] = ctx.rng.choice(values[known, at], (~known).sum())
        for _ in ctx.progress(range(self.rounds - 1 + self.chains), "chaining"):
            self.sets = [*self.sets, {}][-self.chains :]
            for at, inputs, targets in self._examples(train, values):
                donors = self.sets[-1][at] = self._grown(inputs, targets, at, ctx.rng)
                self._redraw(values, ~train.observed[:, at], at, donors, ctx.rng)

    def sample(self, table: harness.Table, draws: int, ctx: harness.Context) -> Floats:
        shown = tamed(table, self.slots.fences)
        values, hidden = np.tile(shown.values, (draws, 1)), ~np.tile(shown.observed, (draws, 1))
        chosen = ctx.rng.integers(len(self.sets), size=len(values))
        for turn in range(self.rounds + 1):
            uniform = ctx.rng.random(values.shape)
            for number, trees in enumerate(self.sets):
                own = np.flatnonzero(chosen == number)
                for at, donors in trees.items():
                    rows = own[hidden[own, at]]
                    if turn:
                        values[rows, at] = donors.draw(
                            self._inputs(values[rows], at), uniform[rows, at]
                        )
                    else:
                        values[rows, at] = donors.values[
                            (uniform[rows, at] * len(donors.values)).astype(int)
                        ]
        return as_prediction(values.reshape(draws, *table.values.shape), table)

    def impute(self, train: harness.Table, count: int, ctx: harness.Context) -> Floats:
        """Complete the training table `count` times, each with trees of a bootstrap sample."""
        known, found = tamed(train, self.slots.fences).observed, self.sample(train, count, ctx)
        columns = np.flatnonzero(known.any(0) & ~known.all(0)).tolist()
        for values in ctx.progress(found, "imputing"):
            chosen = ctx.rng.integers(len(train), size=min(len(train), MOST_ROWS))
            repeats = np.bincount(chosen, minlength=len(train))
            for at in IMPUTING_ROUNDS * columns:
                if (rows := known[:, at] & (repeats > 0)).any():
                    inputs, targets = self._inputs(values[rows], at), values[rows, at]
                    donors = self._grown(inputs, targets, at, ctx.rng, repeats[rows])
                    self._redraw(values, ~known[:, at], at, donors, ctx.rng)
        return as_prediction(found, train)

    def _redraw(
        self,
        values: Floats,
        hidden: harness.Mask,
        at: int,
        donors: Donors,
        rng: np.random.Generator,
    ) -> None:
        values[hidden, at] = donors.draw(self._inputs(values[hidden], at), rng.random(hidden.sum()))

    def _grown(
        self,
        inputs: NDArray[np.float32],
        targets: Floats,
        at: int,
        rng: np.random.Generator,
        repeats: NDArray[np.intp] | None = None,
    ) -> Donors:
        """Grow a column's tree. A row's repeats weigh it, but a leaf's size counts it once."""
        settings = {"min_samples_leaf": SMALLEST_LEAF, "min_samples_split": 3 * SMALLEST_LEAF}
        settings |= {"random_state": int(rng.integers(2**31))}
        grower = DecisionTreeClassifier if self.slots.sizes[at] else DecisionTreeRegressor
        tree = grower(**settings).fit(inputs, self._targets(targets, at), repeats).tree_
        leaves = tree.apply(inputs)
        if repeats is not None:
            leaves, targets = leaves.repeat(repeats), targets.repeat(repeats)
        counts = np.bincount(leaves, minlength=tree.node_count)
        return Donors(
            tree, targets[leaves.argsort(kind="stable")], counts.cumsum() - counts, counts
        )


@keeps_columns
class MissForest(Chained):
    """missForest (Stekhoven and Bühlmann): each cell is a random forest's prediction."""

    rounds: Annotated[Positive, Meta(description="Passes over the columns.")] = 4
    trees: Annotated[Positive, Meta(description="Trees in each column's forest.")] = 50

    forests: dict[int, Any]
    typical: Floats  # (column,)

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        train, self.forests = self._start(train, ctx.rng), {}
        self.typical = self.slots.decode(self.slots.average(train))
        values = np.where(train.observed, train.values, self.typical)
        for left in ctx.progress(range(self.rounds)[::-1], "chaining"):
            for at, inputs, targets in self._examples(train, values):
                forest = (
                    RandomForestClassifier if self.slots.sizes[at] else RandomForestRegressor
                )(
                    min(EARLY_TREES, self.trees) if left else self.trees,
                    max_features="sqrt",
                    min_samples_split=SMALLEST_LEAF,
                    random_state=int(ctx.rng.integers(2**31)),
                )
                self.forests[at] = forest.fit(inputs, self._targets(targets, at))
                self._fill(values, ~train.observed[:, at], at)

    def predict(self, table: harness.Table, ctx: harness.Context) -> Floats:
        shown = tamed(table, self.slots.fences)
        values = np.where(shown.observed, shown.values, self.typical)
        for _ in range(self.rounds):
            for at in self.forests:
                self._fill(values, ~shown.observed[:, at], at)
        return as_prediction(values, table)

    def _fill(self, values: Floats, hidden: harness.Mask, at: int) -> None:
        if hidden.any():
            found = self.forests[at].predict(self._inputs(values[hidden], at))
            if not self.slots.sizes[at]:
                found = self.slots.means[at] + self.slots.scales[at] * found
            values[hidden, at] = found
