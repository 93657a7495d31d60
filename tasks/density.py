"""Density estimation: how likely a model finds the test data."""

import numpy as np

import harness

BITS = harness.Metric("Bits for each known value of the test data. Proper and exact.")


class Density(harness.Task):
    """Give the probability of each test image. Nothing is hidden."""

    needs = (harness.LOG_PROB,)
    rank_by = "bits"
    corrupts_training = False

    def prepare(self, setting: harness.Setting) -> harness.Cases[harness.Images]:
        assert setting.train is not None and setting.test is not None  # noqa: PT018
        test = setting.test.images[: setting.limit]
        if not test.observed.any():
            raise harness.UsageError("The test images have no known value.")
        return harness.Cases(
            train=setting.train.images[: setting.train_limit],
            test=test,
            examples=len(test),
            protocol={
                "data": harness.digest(setting.train.images, setting.test.images),
                "levels": test.levels,
            },
        )

    def evaluate(
        self, cases: harness.Cases[harness.Images], model: harness.Examinee
    ) -> harness.Outcome:
        chunks = model.chunks(cases.examples, "likelihood", harness.chunk_size(cases.test))
        nats = np.concatenate([-model.ask(harness.LOG_PROB, cases.test[rows]) for rows in chunks])
        known = cases.test.observed.sum((1, 2, 3))
        bits = BITS.pooled(
            lambda b, n: b.sum() / n.sum(), nats / np.log(2), known, scored=known > 0
        )
        return harness.Outcome({"bits": bits})


@harness.hookimpl
def harness_tasks() -> dict[str, type]:
    return {"density": Density}
