from typing import Annotated, ClassVar, Literal

import numpy as np
import pytest
from msgspec import Meta

import harness
from harness.contract import options


class Tunable(harness.Model):
    rate: float = 0.5
    epochs: Annotated[int, Meta(ge=1)] = 1
    sizes: tuple[int, ...] = (1,)
    mode: Literal["fast", "exact"] = "fast"
    verbose: bool = False
    label: str = ""
    weights: np.ndarray | None = None
    count: int
    constant: ClassVar[int] = 3


def test_state_and_constants_are_not_options():
    assert list(options.declared(Tunable)) == [
        "rate",
        "epochs",
        "sizes",
        "mode",
        "verbose",
        "label",
    ]


def test_text_is_read_by_the_options_type():
    model = Tunable(rate=".25", epochs=np.int64(2), sizes="4, 5", verbose="True", label="007")
    assert vars(model) == {
        "rate": 0.25,
        "epochs": 2,
        "sizes": (4, 5),
        "verbose": True,
        "label": "007",
    }


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"epoch": 1}, "Did you mean epochs"),
        ({"epochs": "0"}, ">= 1"),
        ({"epochs": "1.5"}, "expected int"),
        ({"rate": "nan"}, "finite"),
        ({"mode": "slow"}, "one of fast, exact"),
    ],
)
def test_a_bad_option_names_its_cause(given, cause):
    with pytest.raises(harness.UsageError, match=cause):
        Tunable(**given)
