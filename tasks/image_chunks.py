"""A model's completions of a chunk of images, and what each image contributes to each metric."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness

from .metrics import CALLS, DRAWS, Floats
from .windows import local_distances

LOCAL_SHARE = 0.75  # of the distance in `patch`


@dataclass(frozen=True)
class ImageChunk:
    """Some images with a model's draws from two independent calls.

    Terms that compare draws use only pairs across the calls. Within one call a model could spread
    its draws out on purpose, and so beat the true distribution.
    """

    truth: harness.Images
    shown: harness.Images
    draws: Floats  # (call, draw, image, channel, row, column) in [0, 1], true where shown
    prediction: Floats | None  # (image, channel, row, column)

    @classmethod
    def of(cls, truth: harness.Images, shown: harness.Images, answers: harness.Completions) -> Self:
        """Set a model's answers beside the truth, both in [0, 1]."""
        draws = answers.by_call()
        if answers.draws is not None:
            draws = np.divide(draws, shown.levels - 1, dtype=np.float32)
        np.copyto(draws, shown.scaled(), where=shown.observed)
        return cls(truth, shown, draws, answers.prediction)

    @classmethod
    def ask(cls, model: harness.Examinee, truth: harness.Images, shown: harness.Images) -> Self:
        """Have a model complete the images."""
        return cls.of(truth, shown, model.complete(shown, DRAWS, CALLS))

    @cached_property
    def hidden(self) -> harness.Mask:
        """The pixels that are scored: hidden from the model and known to the task."""
        return self.truth.observed & ~self.shown.observed

    @cached_property
    def pixels(self) -> NDArray[np.integer]:
        """How many pixels of each image are scored."""
        return self.hidden.sum((1, 2, 3))

    def answers(self, first: int, scores: dict[str, Floats]) -> harness.Answers:
        """For the harness to keep and to add metrics to. `first` is the first example's number."""
        shown, only_predicts = self.shown, self.draws.shape[1] == 1
        levels = np.rint(np.concatenate(self.draws) * (shown.levels - 1)).astype(np.uint8)
        mean = self.prediction
        return harness.Answers(
            truth=self.truth.values,
            observed=shown.observed,
            hidden=self.hidden,
            levels=shown.levels,
            draws=None if only_predicts else levels,
            prediction=mean
            if mean is None
            else np.where(shown.observed, shown.scaled(), mean).astype(np.float32),
            examples=first + np.arange(len(shown)),
            scores={name: np.where(self.pixels > 0, one, np.nan) for name, one in scores.items()},
        )

    def distinct(self) -> Floats:
        """(draw, image, channel, row, column), with the calls in turn. A prediction counts once."""
        by_turns = np.concatenate(self.draws.swapaxes(0, 1))
        return by_turns if self.draws.shape[1] > 1 else by_turns[:1]

    def patch(self) -> Floats:
        """A sum of energy scores with exponent 1/2: over 3x3 windows, and over all scored values.

        Each is proper, and the last strictly so (Gneiting and Raftery, 2007). The windows are as
        in Pacchiardi et al. (2024).
        """

        def distance(squares: Floats, means: Floats) -> Floats:
            by_value = squares.reshape(-1, squares.shape[-1]).T.astype(np.float32, order="C")
            local = local_distances(by_value, self.hidden).mean(1)
            return LOCAL_SHARE * local + (1 - LOCAL_SHARE) * (means**0.25).mean((0, 1))

        return distance(*self._squared_errors) - distance(*self._squared_gaps) / 2

    def energy(self) -> Floats:
        return np.sqrt(self._squared_errors[1]).mean((0, 1)) - self.diversity() / 2

    def diversity(self) -> Floats:
        """The mean distance between two draws."""
        return np.sqrt(self._squared_gaps[1]).mean((0, 1))

    def crps(self) -> Floats:
        return self._per_image(abs(self._errors).mean((0, 1)) - abs(self._gaps).mean((0, 1)) / 2)

    def mse(self) -> Floats:
        return self._per_image(self._squared_errors[0].mean((0, 1)))

    def variance(self) -> Floats:
        return self._per_image(self._squared_gaps[0].mean((0, 1)) / 2)

    def mse_of_expectation(self) -> Floats:
        """The squared error of the draws' expectation, unbiased as a product of two calls'."""
        return self._per_image(self._errors.mean(1).prod(0))

    def mse_mean(self) -> Floats:
        if self.prediction is None:
            return self.mse_of_expectation()
        return self._per_image(np.square(self.prediction - self.truth.scaled())[self.hidden])

    def variogram(self) -> Floats:
        """The variogram score of order 1/2, over adjacent known pixels with one or both hidden.

        The expectation is squared as a product across the calls, which leaves it unbiased.
        """
        first, second = _neighbours(self.hidden, self.truth.observed)

        def roughness(images: Floats) -> Floats:
            flat = images.reshape(*images.shape[:-4], -1)
            return np.sqrt(abs(flat.take(first, -1) - flat.take(second, -1)))

        misfit = (roughness(self.draws).mean(1) - roughness(self.truth.scaled())).prod(0)
        image, count = first // self.hidden[0].size, len(self.truth)
        return np.bincount(image, misfit, count) / np.bincount(image, minlength=count).clip(1)

    @cached_property
    def _errors(self) -> Floats:
        """(call, draw, hidden pixel), with the pixels of all images end to end."""
        flat = self.draws.reshape(*self.draws.shape[:2], -1).take(np.flatnonzero(self.hidden), -1)
        return flat.astype(np.float64) - self.truth.scaled()[self.hidden]

    @cached_property
    def _gaps(self) -> Floats:
        """(draw of the first call, draw of the second, hidden pixel)"""
        return self._errors[0][:, None] - self._errors[1][None]

    @cached_property
    def _squared_errors(self) -> tuple[Floats, Floats]:
        return self._squared(self._errors)

    @cached_property
    def _squared_gaps(self) -> tuple[Floats, Floats]:
        return self._squared(self._gaps)

    def _squared(self, differences: Floats) -> tuple[Floats, Floats]:
        """The squares, and each image's mean of them."""
        squares = np.square(differences)
        return squares, self._per_image(squares)

    def _per_image(self, terms: Floats) -> Floats:
        """The mean over each image's hidden pixels, or 0 where it has none."""
        some = self.pixels > 0
        starts = (self.pixels.cumsum() - self.pixels)[some]
        means = np.zeros((*terms.shape[:-1], len(self.pixels)))
        means[..., some] = np.add.reduceat(terms, starts, -1) / self.pixels[some]
        return means


def _neighbours(
    hidden: harness.Mask, known: harness.Mask
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Flat indices of the vertical and horizontal pairs that the variogram scores."""
    index = np.arange(hidden.size).reshape(hidden.shape)
    firsts, seconds = [], []
    for here, there in (np.s_[..., :-1, :], np.s_[..., 1:, :]), (np.s_[..., :-1], np.s_[..., 1:]):
        scored = (hidden[here] | hidden[there]) & known[here] & known[there]
        firsts.append(index[here][scored])
        seconds.append(index[there][scored])
    return np.concatenate(firsts), np.concatenate(seconds)
