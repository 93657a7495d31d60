"""The types of options that several models have."""

from typing import Annotated

from msgspec import Meta

Positive = Annotated[int, Meta(ge=1)]
