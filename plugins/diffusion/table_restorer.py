"""The network of `masked-diffusion` for tables: it corrects a Gaussian's guess at each cell.

A Gaussian is hard to beat on a small table, so the network starts from one, and learns only what
that misses. Cells are (row, column). A slot is one bin of one column, with the columns end to end.
"""

import copy
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..shared.neural.layers import zeroed
from .bins import Bins
from .corrector import Corrector

LOGISTIC_SCALE = 0.55  # of a logistic distribution whose standard deviation is 1
IMPOSSIBLE = -1e4
FARTHEST = 5  # standard deviations, beyond which an input says no more
DETAILED_FROM = 3000  # rows. With fewer, single bins count for less: they would be memorised.


class Cells(NamedTuple):
    """What the network is given."""

    places: Tensor  # among the column's bins, with fractions
    shown: Tensor
    wanted: Tensor
    centres: Tensor  # on the straightened scale: the value, or the Gaussian's mean of a hidden one
    log_scales: Tensor  # of the Gaussian's standard deviation of a hidden value
    surprise: Tensor  # (row, 1): how unusual the Gaussian finds what is shown


class TableRestorer(Corrector):
    """A perceptron that gives a distribution over the bins of each wanted cell."""

    categorical: Tensor  # (column,)
    freedom: Tensor  # (column,): how much its free logits count
    edges: Tensor  # (column, bin + 1), on the straightened scale
    gaps: Tensor  # (column, bin): from its mean to the next one, in standard deviations
    prior: Tensor  # (column, bin): logits
    slots: Tensor  # (column, bin)
    column: Tensor  # (slot,), like the rest
    rank: Tensor
    usual: Tensor  # the mean of its code
    gain: Tensor

    def __init__(self, columns: int, slots: int, width: int, rows: int) -> None:
        super().__init__(columns, slots, width, rows)
        self.detail = min(rows / DETAILED_FROM, 1)
        self.dropout = float(np.interp(np.log10(rows), [3.5, 4.1, 4.7], [0.3, 0.05, 0]))
        self.cells = nn.Linear(4 * columns + 1, width)
        self.codes = nn.Linear(slots, width, bias=False)
        self.add_blocks(width)
        self.adjust = zeroed(nn.Linear(width, 2 * columns))
        self.free = zeroed(nn.Linear(width, slots))

    def adopt(self, bins: Bins) -> None:
        """Take the table's bins, which are stored apart from the weights."""
        counts, categorical = bins.counts[:, None], bins.categorical[:, None]
        order = np.arange(counts.max())
        real, above = order < counts, 1 - bins.shares.cumsum(1) + bins.shares / 2
        column, rank = real.nonzero()
        arrays = {
            "categorical": bins.categorical,
            "freedom": np.where(bins.categorical, 1, self.detail),
            "edges": bins.straightened(bins.edges.T).T.clip(IMPOSSIBLE, -IMPOSSIBLE),
            "gaps": np.diff(bins.means, append=bins.means[:, -1:]) / bins.scales[:, None],
            "prior": np.where(real, np.log(bins.shares.clip(1e-9)) * categorical, IMPOSSIBLE),
            "slots": real.cumsum().reshape(real.shape) - 1,
            "column": column,
            "rank": rank,
            "usual": np.where(categorical, bins.shares, above)[real],
            "gain": np.where(categorical, 2, 3 * self.detail / np.sqrt(counts))[column, 0],
        }
        for name, array in arrays.items():
            tensor = torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None)
            self.register_buffer(name, tensor, persistent=False)

    def inputs(self) -> list[nn.Module]:
        return [self.cells, self.codes]

    @torch.no_grad()
    def trusted(self, share: float) -> Self:
        """Return a copy that makes only this share of its correction. With 0, it makes none."""
        network = copy.deepcopy(self)
        for weights in *network.adjust.parameters(), *network.free.parameters():
            weights.mul_(share)
        return network

    def forward(self, cells: Cells) -> Tensor:
        """Return logits by (wanted cell, bin)."""
        features = self._features(cells)
        row, column = cells.wanted.nonzero().T
        shift, widening = (self.adjust(features) / 4).unflatten(1, (2, -1))[row, :, column].T
        scale = cells.log_scales[row, column].exp()
        centre = cells.centres[row, column] + shift * scale
        sharpness = (-widening).exp() / (LOGISTIC_SCALE * scale)
        masses = _log_masses((self.edges[column] - centre[:, None]) * sharpness[:, None])
        slots = row[:, None] * len(self.column) + self.slots[column]
        free = self.free(features).flatten().index_select(0, slots.flatten()).view(slots.shape)
        free = free * self.freedom[column, None]
        return self.prior[column] + masses * ~self.categorical[column, None] + free

    def _features(self, cells: Cells) -> Tensor:
        """Return the features of each row."""
        # A number fills its column's slots up to its place, and a category only its own.
        passed = cells.places.index_select(1, self.column) - self.rank
        code = torch.where(self.categorical[self.column], passed == 0, passed.clamp(0, 1))
        code = (code - self.usual) * self.gain * cells.shown.index_select(1, self.column)
        centres = cells.centres.clamp(-FARTHEST, FARTHEST)
        parts = [centres, centres * cells.shown, ~cells.shown, cells.log_scales, cells.surprise]
        features = self.cells(torch.cat(parts, 1)) + self.codes(code)
        return self.thinned(self.through_blocks(features))


def _log_masses(edges: Tensor) -> Tensor:
    """Return the log mass of a standard logistic distribution between neighbouring edges."""
    below = functional.logsigmoid(edges)
    gaps = (edges[:, :-1] - edges[:, 1:]).clamp(max=-1e-6)
    return below[:, 1:] + (below - edges)[:, :-1] + torch.log(-torch.expm1(gaps))
