"""The varying-observation task."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

import harness

from .. import corruptions
from ..image_chunks import ImageChunk
from ..metrics import DRAWS
from . import metrics, pictures
from .judge import Judge

EXAMPLES = 1000
SIZES = 7
HOLE = 12


@dataclass(frozen=True)
class Material:
    """What the task keeps from the models."""

    examined: harness.Split
    judge_examples: harness.Split  # the complete training images
    real: harness.Split  # the complete test images, whatever the limit

    @cached_property
    def judge(self) -> Judge:
        return Judge.train(self.judge_examples)

    @property
    def sides(self) -> list[int]:
        """0, 4, ... 24 for 28x28 images, and the same fractions of any other size."""
        shortest = min(self.examined.images.values.shape[2:])
        return [step * shortest // SIZES for step in range(SIZES)]

    @property
    def scored(self) -> harness.Mask:
        """The images that have a known pixel to score at every size."""
        truth = self.examined.images
        return (truth.observed & ~corner(truth, self.sides[-1])).sum((1, 2, 3)) > 0


class VaryingObservation(harness.Task):
    """Train with 12x12 holes, then complete images from a top-left square of growing size."""

    needs = (harness.SAMPLE, harness.PREDICT)
    rank_by = "patch"

    def prepare(self, setting: harness.Setting) -> harness.Cases[Material]:
        train, test = _complete(setting.train, "training"), _complete(setting.test, "test")
        assert setting.train is not None and setting.test is not None  # noqa: PT018
        material = Material(setting.test[: min(setting.limit or EXAMPLES, EXAMPLES)], train, test)
        if not material.scored.any():
            raise harness.UsageError("No test image has a known pixel outside the largest corner.")
        return harness.Cases(
            train=setting.training_images(_training_hole),
            corruption=_training_hole,
            test=material,
            examples=len(material.examined),
            protocol={
                "data": harness.digest(setting.train.images, setting.test.images),
                "labels": harness.digest(setting.train.labels, setting.test.labels),
                "sides": material.sides,
                "draws": DRAWS,
                "levels": test.images.levels,
            },
        )

    def evaluate(self, cases: harness.Cases[Material], model: harness.Examinee) -> harness.Outcome:
        material, judge = cases.test, cases.test.judge
        chunks = defaultdict(list)
        for rows in model.chunks(
            cases.examples, "completing", harness.chunk_size(material.real.images)
        ):
            examples = material.examined[rows]
            truth = examples.images
            # Smallest first, so that no call shows a pixel that a later one asks for.
            by_side = [
                ImageChunk.ask(model, truth, truth.keep(corner(truth, side)))
                for side in material.sides
            ]
            for name, terms in _terms(by_side, examples, judge).items():
                chunks[name].append(terms)
            for side, completions in enumerate(by_side):
                own = {name: chunks[name][-1][:, side] for name in metrics.BY_SIDE}
                model.report(partial(completions.answers, rows.start, own))
            if rows.start == 0:
                gallery = pictures.samples(by_side)
        columns = {name: np.concatenate(parts) for name, parts in chunks.items()}

        real, scored = material.real.images.scaled(), material.scored
        real_classes = judge.classify(real)
        scores = {
            name: metric.mean(columns[name].mean(1), scored)
            for name, metric in metrics.BY_SIDE.items()
        }
        scores["coverage"] = metrics.coverage(columns["classes"], real_classes)
        scores["frechet"] = metrics.frechet(columns["features"], judge.features(real))
        series = {
            name: [metric.mean(one, scored) for one in columns[name].T]
            for name, metric in metrics.BY_SIDE.items()
        }
        ceiling = np.mean(real_classes == material.real.labels)
        curves = pictures.curves(material.sides, series, ceiling)
        return harness.Outcome(scores, {"samples": gallery, "curves": curves})


def corner(images: harness.Images, side: int) -> harness.Mask:
    """The mask in which only the top-left square is observed."""
    return np.indices(images.values.shape[2:]).max(0) < side


def _training_hole(images: harness.Images, rng: np.random.Generator) -> harness.Mask:
    return corruptions.hole(images, rng, HOLE, HOLE)


def _terms(
    by_side: list[ImageChunk], examples: harness.Split, judge: Judge
) -> dict[str, np.ndarray]:
    """All that must be kept of a chunk, with the images on the first axis."""
    draws = [np.concatenate(completions.draws) for completions in by_side]
    classes = np.stack([judge.classify(one) for one in draws])  # (side, draw, image)
    return {
        **{
            name: np.transpose([getattr(completions, name)() for completions in by_side])
            for name in ("patch", "energy", "mse_mean", "diversity")
        },
        "accuracy": (classes == examples.labels).mean(1).T,
        "classes": classes[0].T,
        "features": judge.features(draws[0]).swapaxes(0, 1),
    }


def _complete(split: harness.Split | None, name: str) -> harness.Split:
    """The images of a split that a classifier can use."""
    if split is None or split.labels is None or split.labels.ndim != 1:
        raise harness.UsageError(
            f"varying-observation needs one class label for each {name} image, to judge the draws."
        )
    whole = np.flatnonzero(split.images.observed.all((1, 2, 3)))
    if len(np.unique(split.labels[whole])) < 2:
        raise harness.UsageError(
            f"varying-observation needs complete {name} images of two classes or more, "
            "to judge the draws."
        )
    return split if len(whole) == len(split) else split[whole]
