"""Conformance checks for models. `harness check` runs the same list."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..contract.interfaces import Model
from .checks import CHECKS
from .subject import CheckFailed, NotApplicable, Subject

__all__ = ["CHECKS", "CheckFailed", "NotApplicable", "Subject", "parametrize_with_checks"]


def parametrize_with_checks(
    *models: str | type[Model], **keywords: Any
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Make a pytest test run once for each check of each model, given by name or as a class.

        @parametrize_with_checks("coin")
        def test_conformance(check):
            check()

    A check that does not apply to a model is skipped.

    Args:
        models: Names, or subclasses of `Model`.
        keywords: Those of `Subject`.
    """
    import pytest

    subjects = [Subject(model, **keywords) for model in models]
    cases = [
        pytest.param(partial(check, subject), id=f"{subject.name}-{check.__name__}")
        for subject in subjects
        for check in CHECKS
    ]
    return pytest.mark.parametrize("check", cases)
