"""Batches of discrete Bayesian networks, and exact inference in them."""

from .elimination import exact_marginals
from .network import Marginals, Networks
from .spatial import spatial_parents

__all__ = ["Marginals", "Networks", "exact_marginals", "spatial_parents"]
