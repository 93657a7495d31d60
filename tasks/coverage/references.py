"""The two analyses that impute nothing, as rows of a coverage board."""

import harness

# Its answer says whether the analysis gets the hidden cells back. The model itself never does.
UNIMPUTED = harness.Query("unimputed", bool)


class WholeSample(harness.Model):
    """A reference for the coverage tasks: each sample, analysed before any cell is hidden."""

    handles = (harness.Table,)
    reference = True

    def unimputed(self, ctx: harness.Context) -> bool:
        return True


class CompleteCases(harness.Model):
    """A reference for the coverage tasks: each analysis drops the rows that lack a cell of it."""

    handles = (harness.Table,)
    reference = True

    def unimputed(self, ctx: harness.Context) -> bool:
        return False
