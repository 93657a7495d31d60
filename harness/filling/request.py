"""The part of a request that only `fill` takes."""

from typing import Annotated

from msgspec import Meta, field

from ..contract.flags import about
from ..contract.readers import Input
from ..running.request import Models, ReadsData, Seed, Workers


class Filling(ReadsData, frozen=True, kw_only=True):
    """How to fill."""

    train: Annotated[
        str | None, about("Learn from these files instead. The fit is stored and reused.", "PATH")
    ] = None
    seed: Annotated[list[Seed], about("Governs the model and its draws.", "N")] = field(
        default_factory=lambda: [0]
    )
    draws: Annotated[
        int,
        Meta(ge=2, le=100),
        about("Draws of each example. Their spread is the uncertainty.", "N"),
    ] = 8

    def input(self, text: str) -> Input:
        return Input(text, self.frames.get(text))


FILL = (Models, Filling, Workers)
