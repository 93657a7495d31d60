"""The ceiling of every inference board."""

import harness


class Exact(harness.Model):
    """Exact marginals by variable elimination."""

    reference = True

    def marginals(self, networks: harness.Networks, ctx: harness.Context) -> harness.Marginals:
        return harness.exact_marginals(networks)
