"""The adapter that makes a baseline of any scikit-learn imputer."""

from .imputer import Imputer

__all__ = ["Imputer"]
