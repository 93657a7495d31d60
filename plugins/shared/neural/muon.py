"""Muon (Jordan et al.): momentum, with each matrix's step made nearly orthogonal.

torch has it for matrices only and in bfloat16, which most processors emulate slowly.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

QUINTIC = 3.4445, -4.775, 2.0315
ITERATIONS = 5
ADAM_SHARE = 0.25  # of the learning rate, for what Muon does not train


class Muon(torch.optim.Optimizer):
    def __init__(
        self, weights: Iterable[Tensor], rate: float, momentum: float, decay: float
    ) -> None:
        super().__init__(weights, {"lr": rate, "momentum": momentum, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp(average, group["momentum"]).movedim(1, -1)
                step = orthogonalised(ahead.flatten(1)).reshape(ahead.shape).movedim(-1, 1)
                weight.mul_(1 - group["lr"] * group["decay"]).sub_(step, alpha=group["lr"])


def with_adam(
    network: torch.nn.Module, matrices: list[Tensor], rate: float, momentum: float, decay: float
) -> list[torch.optim.Optimizer]:
    """Return Muon for these matrices of a network, and Adam for its other weights."""
    others = [one for one in network.parameters() if all(one is not m for m in matrices)]
    adam = torch.optim.Adam(others, ADAM_SHARE * rate, (0.9, 0.99), fused=True)
    return [Muon(matrices, rate, momentum, decay), adam]


def orthogonalised(matrix: Tensor) -> Tensor:
    """Level a matrix's singular values by Newton-Schulz iteration, to rows of about length 1."""
    rows, columns = matrix.shape
    if rows > columns:
        return orthogonalised(matrix.T).T * (rows / columns) ** 0.5
    first, third, fifth = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
