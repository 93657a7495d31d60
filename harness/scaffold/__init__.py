"""The package that `harness new` writes."""

import json
import re
from dataclasses import asdict, dataclass
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Self

from ..errors import UsageError
from ..running.registry import Registry

FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "gitignore": ".gitignore",
    "model.py": "@{module}.py",
    "test.py": "tests/test_@{module}.py",
    "workflow.yml": ".github/workflows/benchmark.yml",
}


class _Template(Template):
    delimiter = "@"  # a workflow is full of dollar signs
    idpattern = "(?!)"  # only @{name} is a placeholder, so that @harness.hookimpl is not
    braceidpattern = "[a-z]+"


@dataclass(frozen=True)
class Names:
    name: str
    module: str
    cls: str

    @classmethod
    def choose(cls, name: str, registry: Registry) -> Self:
        if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
            raise UsageError(
                f"{name!r} cannot name a plugin. Start with a letter, and use lower-case letters, "
                "digits and single hyphens: my-model."
            )
        if claims := registry.claims("model", name):
            raise UsageError(f"The model name {name!r} is taken by {claims[0].plugin}.")
        words = re.split("[-_]", name)
        # The suffixes keep a name such as `random` or `none` from shadowing a module or a keyword.
        return cls(name, "_".join([*words, "plugin"]), "".join(map(str.title, [*words, "model"])))


def write_package(names: Names, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists already. Choose another name, or remove it.")
    values = asdict(names) | {"source": _own_source()}
    for template, destination in FILES.items():
        content = files(__name__).joinpath(f"{template}.template").read_text("utf-8")
        path = folder / _Template(destination).safe_substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_Template(content).safe_substitute(values), "utf-8")


def _own_source() -> str:
    """The repository and commit that harness was installed from, if a CI machine can reach it."""
    origin = json.loads(
        metadata.distribution("unseen-harness").read_text("direct_url.json") or "{}"
    )
    if "vcs_info" in origin and re.fullmatch(r"https://[\w./-]+", origin["url"]):
        return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return ""
