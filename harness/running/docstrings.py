"""Reads a class's docstring from its source, so that `harness list` need not import torch."""

import ast
import importlib.util
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path

from ..errors import UsageError


def read_docstring(target: str) -> str | None:
    """Return the docstring of "module:Class". Raise what its source shows an import would."""
    module, _, name = target.partition(":")
    source = _source(module)
    if name in (found := _docstrings(source)):
        return found[name]
    if name.partition(".")[0].encode() not in source:
        raise UsageError(f"{module} has no class {name!r}.")
    return None  # imported from elsewhere, or made at run time


def _source(module: str) -> bytes:
    origin = _spec(module).origin
    return Path(origin).read_bytes() if origin else b""


@cache
def _docstrings(source: bytes) -> dict[str, str | None]:
    """Return a module's docstrings by name, after checking that the packages it imports exist."""
    found = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            found[node.name] = ast.get_docstring(node)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                _spec(alias.name.partition(".")[0])
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            _spec(node.module.partition(".")[0])
    return found


def _spec(module: str) -> ModuleSpec:
    if (spec := importlib.util.find_spec(module)) is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    return spec
