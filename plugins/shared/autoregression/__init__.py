"""A Gaussian over a series, in which each step is a regression on some earlier ones."""
