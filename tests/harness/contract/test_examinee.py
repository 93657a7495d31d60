import numpy as np

import harness


class Shifted(harness.Model):
    shift: float = 0.0

    def fit(self, train, ctx):
        self.mean, self.luck = train.values.mean(), ctx.rng.random()

    def predict(self, table, ctx):
        return np.full(table.values.shape, [self.mean + self.shift, self.luck])


def test_a_refit_has_the_same_options_other_data_and_a_seed_of_its_own(ctx):
    table, model = harness.Table(np.ones((5, 2))), Shifted(shift=10)
    model.fit(table, ctx)

    def refits():
        first, blank = harness.Examinee(model), table.keep(np.False_)
        others = [first.refit(table.holding(value * table.values)) for value in (2, 3)]
        return np.array([one.complete(blank, 2).prediction[0] for one in (*others, first)])

    means, luck = refits().T
    assert means.tolist() == [12, 13, 11]
    assert len(set(luck)) == 3
    assert refits()[:, 1].tolist() == luck.tolist()
