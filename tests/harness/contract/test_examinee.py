import numpy as np
import pytest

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


def test_a_model_without_impute_is_refitted_to_a_bootstrap_sample_for_each_completion(ctx):
    table, model = harness.Table(ctx.rng.normal(size=(50, 2))), Shifted()
    model.fit(table, ctx)
    blank = table[:3].keep(np.False_)
    means = harness.Examinee(model).impute(table, 400, blank)[..., 0]
    assert (means == means[:, :1]).all()
    assert means.std() == pytest.approx(table.values.mean(1).std() / 50**0.5, rel=0.1)
    assert (harness.Examinee(model).impute(table, 2) == table.values).all()
