"""The dispersion experiment of Gangloff et al., and its variants."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import harness

from .query import MARGINALS
from .trials import dirichlet_networks, with_noisy_leaves, with_potts_tables

DISPERSION = harness.Metric("Standard deviation of the signed error q(x=1) - p(x=1)")
ABSOLUTE_ERROR = harness.Metric("Mean absolute error of a marginal")
GAP = harness.Metric("log Z less the method's lower bound, in nats")
CONVERGED = harness.Metric("Share of the trials that met the method's stopping rule", "higher")

NODE_NAMES = ("a←", "a", "a→", "b", "c", "d", "e", "f", "g")
MISSING_LEAVES = 0.25


class MarginalDispersion(harness.Task):
    """Marginals of 1,000 random nine-node Spatial Bayes Networks, against the exact ones."""

    uses_dataset = False
    needs = (MARGINALS,)
    rank_by = "dispersion"

    depth: ClassVar[int] = 2
    trials: ClassVar[int] = 1000
    trials_per_call: ClassVar[int] = 500

    def networks(self, rng: np.random.Generator) -> harness.Networks:
        """All the trials. A new variant overrides this."""
        return dirichlet_networks(self.depth, self.trials, rng)

    def prepare(self, setting: harness.Setting) -> harness.Cases[harness.Networks]:
        networks = self.networks(setting.test_rng("networks"))[: setting.limit]
        # Half precision, because the last bits of exp() differ from one processor to another.
        rounded = [array.astype(np.float16) for array in (*networks.tables, networks.evidence)]
        return harness.Cases(
            test=networks,
            examples=len(networks),
            protocol={"networks": harness.digest(networks.parents, rounded)},
            preview=networks[:1],
        )

    def evaluate(
        self, cases: harness.Cases[harness.Networks], model: harness.Examinee
    ) -> harness.Outcome:
        errors, gaps, converged = [], [], []
        for rows in model.chunks(cases.examples, "marginals", self.trials_per_call):
            truth = harness.exact_marginals(cases.test[rows])
            answer = model.ask(MARGINALS, cases.test[rows])
            errors.append((answer.probabilities - truth.probabilities)[..., 1])
            if answer.bound is not None:
                gaps.append(_gap(answer.bound, truth.bound))
            if answer.converged is not None:
                converged.append(answer.converged)

        error = np.concatenate(errors)  # (trial, node)
        metrics = {
            "dispersion": DISPERSION.pooled(np.std, error),
            "abs_error": ABSOLUTE_ERROR.mean(np.abs(error).mean(axis=1)),
        }
        for name, metric, chunks in ("gap", GAP, gaps), ("converged", CONVERGED, converged):
            if len(chunks) == len(errors):
                metrics[name] = metric.mean(np.concatenate(chunks, dtype=float))
        return harness.Outcome(metrics, self.figures(error))

    def figures(self, error: NDArray[np.float64]) -> dict[str, harness.Figure]:
        return _figures("node", dict(zip(NODE_NAMES, error.T, strict=True)))


class WithEvidence(MarginalDispersion):
    """The nine-node networks given noisy leaves, a quarter of them missing."""

    def networks(self, rng: np.random.Generator) -> harness.Networks:
        return with_noisy_leaves(super().networks(rng), MISSING_LEAVES, rng)


class WithPottsTables(MarginalDispersion):
    """The nine-node networks with Potts tables, in which a node tends to agree with its parents."""

    def networks(self, rng: np.random.Generator) -> harness.Networks:
        return with_potts_tables(super().networks(rng), rng)


class Deep(WithEvidence):
    """Networks with 1,024 noisy leaves, a quarter of them missing."""

    depth = 10
    trials = 40
    trials_per_call = 20

    def figures(self, error: NDArray[np.float64]) -> dict[str, harness.Figure]:
        levels = np.split(error, 2 ** np.arange(1, self.depth + 1) + 1, axis=1)
        return _figures("level", {str(depth): level for depth, level in enumerate(levels)})


def _gap(bound: NDArray[np.float64], log_evidence: Any) -> NDArray[np.float64]:
    """log Z less the bound. A bound above log Z would pass for the tightest, so it is refused."""
    gap = log_evidence - bound
    rounding = 1e-5 * (1 + np.abs(log_evidence))
    if (gap < -rounding).any():
        raise harness.AnswerError(
            f"marginals() returned a bound that exceeds log Z by {-gap.min():.3g} nats. "
            "Leave out an estimate that is not a lower bound."
        )
    return gap.clip(min=0)


def _figures(unit: str, errors: dict[str, NDArray[np.float64]]) -> dict[str, harness.Figure]:
    boxes = harness.Boxes(
        caption=f"Signed error by {unit}. Whiskers run from the 5th to the 95th percentile.",
        y_label="q(x=1) - p(x=1)",
        groups={
            name: tuple(np.percentile(error, [5, 25, 50, 75, 95]).tolist())
            for name, error in errors.items()
        },
    )
    scores = [DISPERSION.pooled(np.std, error) for error in errors.values()]
    curves = harness.Curves(
        caption=f"Dispersion by {unit}, numbered from 0 in the order of the box plots.",
        x_label=unit,
        x=list(range(len(errors))),
        series={"dispersion": [score.value for score in scores]},
        margins={"dispersion": [score.margin for score in scores]},
    )
    return {"errors": boxes, "dispersion": curves}
