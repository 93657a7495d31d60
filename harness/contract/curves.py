"""Training curves: what `ctx.log` keeps."""

from collections import defaultdict
from typing import Any

import numpy as np

Curve = list[tuple[float, float]]  # (call of `ctx.log`, value)

MOST_POINTS = 100
PENDING = 1000


class Log:
    """Collects named numbers, call by call."""

    def __init__(self) -> None:
        self._calls = 0
        self._points: dict[str, Curve] = defaultdict(list)
        self._pending: list[tuple[str, int, Any]] = []

    def __call__(self, **values: Any) -> None:
        self._calls += 1
        # Reading a tensor waits for its GPU, so that is done for many at once. On the CPU, small
        # tensors that stay would keep large freed blocks from being reused.
        for name, value in values.items():
            own = value.detach() if hasattr(value, "detach") else value
            own = own.clone() if getattr(own, "is_cuda", False) else float(own)
            self._pending.append((name, self._calls, own))
        if len(self._pending) >= PENDING:
            self._read_pending()

    def curves(self) -> dict[str, Curve]:
        """Each name's finite values, averaged down to `MOST_POINTS`."""
        self._read_pending()
        return {
            name: [
                (float(part[-1, 0]), float(f"{part[:, 1].mean():.6g}"))
                for part in np.array_split(np.array(points), min(len(points), MOST_POINTS))
            ]
            for name, points in self._points.items()
        }

    def _read_pending(self) -> None:
        for name, call, value in self._pending:
            if np.isfinite(number := float(value)):
                self._points[name].append((call, number))
        self._pending.clear()


def unlogged(**values: Any) -> None:
    """The `log` of a context that keeps no curves."""
