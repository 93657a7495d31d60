"""Scores the completions of images, and pictures the first of them."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

import harness

from ..image_chunks import ImageChunk
from . import metrics
from .protocol import Truth

PICTURED = 12
PICTURED_COLUMNS = 1024  # large images are shown in smaller numbers


def score(
    cases: harness.Cases[Truth], chunks: Iterable[harness.Completions], report: Callable[..., None]
) -> harness.Outcome:
    truth, terms, figures = cases.test.examples, [], dict[str, harness.Figure]()
    for answers in chunks:
        chunk = ImageChunk.of(truth[answers.rows], cases.shown[answers.rows], answers)
        terms.append(metrics.terms(chunk))
        own = {name: terms[-1][name] for name in metrics.MEANS}
        report(partial(chunk.answers, answers.rows.start, own))
        if not figures:
            figures["completions"] = _gallery(chunk)
    return harness.Outcome(metrics.scores(terms, _scored_pixels(cases)), figures)


def likelihoods(cases: harness.Cases[Truth], model: harness.Examinee) -> dict[str, harness.Score]:
    """Return the scores that need a model's likelihood, as far as it offers one."""
    truth, shown, scores = cases.test.examples, cases.shown, {}
    size = harness.chunk_size(truth)
    if model.offers(harness.LOG_LIKELIHOOD):
        every = model.chunks(len(truth), "objective", size)
        nats = [-model.ask(harness.LOG_LIKELIHOOD, shown[rows]) for rows in every]
        scores["objective"] = metrics.OBJECTIVE.mean(np.concatenate(nats))
    if model.offers(harness.LOG_PROB):
        nats = [
            model.ask(harness.LOG_PROB, shown[rows]) - model.ask(harness.LOG_PROB, truth[rows])
            for rows in model.chunks(len(truth), "likelihood", size)
        ]
        bits, pixels = np.concatenate(nats) / np.log(2), _scored_pixels(cases)
        scores["nll"] = metrics.NLL.mean(bits / pixels.clip(1), pixels > 0)
    return scores


def _scored_pixels(cases: harness.Cases[Truth]) -> np.ndarray:
    return (cases.test.examples.observed & ~cases.shown.observed).sum((1, 2, 3))


def _gallery(chunk: ImageChunk) -> harness.Gallery:
    count = int(np.clip(PICTURED_COLUMNS // chunk.truth.values.shape[3], 2, PICTURED))

    def strip(images: harness.Images) -> bytes:
        return harness.png(harness.mosaic(images.scaled()[None], images.observed[None]))

    return harness.Gallery(
        caption=(
            "The first test images. Hidden pixels are blue. "
            "Each model shows two draws, or its one prediction."
        ),
        shared={"truth": strip(chunk.truth[:count]), "observed": strip(chunk.shown[:count])},
        own=harness.png(harness.mosaic(chunk.distinct()[:2, :count])),
    )
