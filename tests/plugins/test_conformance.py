import numpy as np
import pytest

import harness
from harness.contract.options import declared
from harness.running.registry import Registry
from harness.testing import parametrize_with_checks

BUILT_IN = {
    name: entries[0].load()
    for name, entries in sorted(Registry().entries["model"].items())
    if entries[0].plugin.startswith("harness_plugins.")
}
EPOCHS = {"miwae": 30, "unet": 30}  # each epoch of theirs is one step here
TRAINED = [name for name, cls in BUILT_IN.items() if "epochs" in declared(cls)]
OF_IMAGES = [
    name
    for name, cls in BUILT_IN.items()
    if {"sample", "predict"} & set(dir(cls)) and cls.handles != (harness.Table,)
]


@parametrize_with_checks(*(name for name in BUILT_IN if name not in TRAINED))
def test_built_in_models_conform(check):
    check()


@parametrize_with_checks(*TRAINED, options={"epochs": 2})
def test_built_in_models_that_train_conform(check):
    check()


def test_every_built_in_plugin_loads():
    assert {"dlt", "mean", "exact"} <= set(BUILT_IN)
    assert not [plugin for plugin in Registry().broken if plugin.startswith("harness_")]


@pytest.mark.parametrize("model", OF_IMAGES)
@pytest.mark.parametrize(("shape", "levels"), [((12, 12, 3), 4), ((8, 8), None), ((22, 13), 2)])
def test_every_image_model_runs_on_a_users_incomplete_images(ctx, model, shape, levels):
    """The images are dark with a light left edge, so that an answer can be wrong."""
    values = 0.1 * ctx.rng.random((24, *shape))
    values[:, :, : shape[1] // 4] += 0.9
    np.save("own.npy", np.where(ctx.rng.random(values.shape) < 0.05, np.nan, values))
    options = {"epochs": EPOCHS.get(model, 2)} if model in TRAINED else {}
    tile = 8 if model == "mixture" else None
    (record,) = harness.run(
        model, "dropout-50", dataset="own.npy", levels=levels, tile=tile, options=options, jobs=0
    )
    assert record.error is None
    assert record.metrics["mse_mean"].value < 0.1  # mid-grey scores 0.2 or more
