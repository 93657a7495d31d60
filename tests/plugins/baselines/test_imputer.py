import json

import numpy as np
import pytest
from sklearn.impute import SimpleImputer

import harness
from harness.testing import parametrize_with_checks
from harness_plugins.baselines import Imputer


class Median(Imputer):
    indicator: bool = False

    def build(self):
        return SimpleImputer(strategy="median", add_indicator=self.indicator)


def test_a_pixel_that_training_never_shows_shifts_no_other(shown, table, ctx):
    model = Median()
    model.fit(shown.keep(np.arange(6).reshape(2, 3) > 0), ctx)
    medians = [0.5, *np.nanmedian(table(shown), axis=0)[1:]]
    expected = np.where(np.isnan(table(shown)), medians, table(shown))
    np.testing.assert_allclose(model.predict(shown, ctx).reshape(-1, 6), expected, atol=1e-6)


def test_extra_columns_are_explained(shown, ctx):
    model = Median(indicator=True)
    model.fit(shown, ctx)
    with pytest.raises(harness.UsageError, match="add_indicator"):
        model.predict(shown, ctx)


def test_an_imputer_runs_as_a_plugin_with_options(cli, plugin, toy):
    path = plugin(
        """
        from sklearn.impute import KNNImputer
        from harness_plugins.baselines import Imputer

        class Nearest(Imputer):
            count: int = 100

            def build(self):
                return KNNImputer(n_neighbors=self.count)

        @harness.hookimpl
        def harness_models():
            return {"nearest": Nearest}
        """
    )
    arguments = "--model nearest --set count=3 --task inpaint-2x2 --dataset toy --json"
    result = cli("run", "--plugin", toy, "--plugin", path, *arguments.split())
    assert json.loads(result.stdout)["metrics"]["mse"]["value"] < 0.12, result.stderr


@parametrize_with_checks(Median)
def test_conformance(check):
    check()
