"""The options for reading that the built-in kinds share."""

import contextlib
import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from ..contract.flags import about
from ..contract.options import listed
from ..contract.readers import Reader


class FileReader(Reader, frozen=True, kw_only=True):
    test: Annotated[str | None, about("The test part, where the names do not say.", "PATH")] = None
    missing_value: Annotated[
        tuple[float | str, ...], about("A value that marks a gap, such as -9999.", "V")
    ] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        marks = tuple(map(number_or_text, listed(options.get("missing_value", ()))))
        return super().of({**options, "missing_value": marks})


def number_or_text(value: Any) -> float | str:
    with contextlib.suppress(TypeError, ValueError):
        if not math.isnan(number := float(value)):
            return number
    return str(value)
