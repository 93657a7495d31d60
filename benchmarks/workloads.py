"""A plugin with the inputs of `everything.py`: each dataset and task at three sizes."""

import dataclasses
import itertools
import os

import numpy as np

import harness
from harness.running.registry import Registry
from harness_plugins.mnist import Mnist
from harness_tasks.fields.clamped import ClampedSampling
from harness_tasks.fields.segmentation import Segmentation
from harness_tasks.marginals.dispersion import WithEvidence

STEPS = 20
SIZES = {"tiny": 0.01, "usual": 1, "tenfold": 10}
SIZE = SIZES[os.environ.get("SIZE", "usual")]


class Digits(Mnist):
    def load(self, ctx):
        train, test = super().load(ctx)
        if SIZE < 1:
            return train[:120], test[:20]
        return tuple(part[np.tile(np.arange(len(part)), SIZE)] for part in (train, test))


class Steps(harness.Dataset):
    """Seven noisy daily waves, hourly: 20,000 steps at the usual size."""

    def load(self, ctx):
        rng, hours = np.random.default_rng(0), np.arange(int(20_000 * SIZE))[:, None]
        waves = np.sin(2 * np.pi * hours / 24 + np.arange(7))
        return harness.Split(harness.Series(waves + rng.normal(0, 0.3, waves.shape)))


class Marginals(WithEvidence):
    trials = int(200 * SIZE)


class Refine(ClampedSampling):
    count = max(int(5 * SIZE), 2)


class Segment(Segmentation):
    count = max(int(5 * SIZE), 2)


class Idle(harness.Model):
    """Answers the DLT's queries at no cost, so a run of it is the harness's own work."""

    def sample(self, images, draws, ctx):
        return np.broadcast_to(images.values, (draws, *images.values.shape))

    def predict(self, images, ctx):
        return images.scaled()

    def log_likelihood(self, images, ctx):
        return np.zeros(len(images))


def cut_short(model: type) -> type:
    """The model with all its set-up, and then a fixed number of training steps."""

    class Short(model):
        def fit(self, train, ctx):
            def first_steps(items, label=""):
                return itertools.islice(items, STEPS)

            super().fit(train, dataclasses.replace(ctx, progress=first_steps))

    return Short


@harness.hookimpl
def harness_datasets():
    return {"digits": Digits, "steps": Steps}


@harness.hookimpl
def harness_tasks():
    return {"marginals": Marginals, "refine": Refine, "segment": Segment}


@harness.hookimpl
def harness_models():
    if name := os.environ.get("MODEL"):
        return {"short": list(map(cut_short, Registry().find("model", name).load_all()))}
    return {"idle": Idle}
