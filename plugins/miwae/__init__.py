"""Importance-weighted autoencoders that learn from the known values alone."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str | list[str]]:
    return {
        "miwae": [f"{__name__}.models:ImageMiwae", f"{__name__}.models:TableMiwae"],
        "not-miwae": f"{__name__}.models:NotMiwae",
    }
