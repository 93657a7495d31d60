"""A cache of one value, for values so large that two must not be held at once."""

from collections.abc import Callable
from typing import Any


class Latest[T]:
    def __init__(self) -> None:
        self.value: T | None = None
        self._key: Any = None

    def get(self, key: Any, make: Callable[[], T]) -> T:
        """Return the value, made anew if it was for another key. The old one is let go first."""
        if self.value is None or self._key != key:
            self.value = None
            self.value, self._key = make(), key
        return self.value
