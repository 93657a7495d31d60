"""Importance-weighted autoencoders that learn from the known values alone."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"miwae": f"{__name__}.models:Miwae", "not-miwae": f"{__name__}.models:NotMiwae"}
