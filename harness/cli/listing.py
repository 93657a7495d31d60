"""`harness list`"""

from pathlib import Path

import click

from ..errors import summarise
from ..reports.markdown import table, text
from ..running import suites
from ..running.registry import INTERFACES, Kind, Registry
from .common import plugin_option, reserved_stdout


@click.command("list")
@click.argument("only", required=False, type=click.Choice([f"{kind}s" for kind in INTERFACES]))
@plugin_option
def list_plugins(only: str | None, plugins: tuple[Path, ...]) -> None:
    """Show the models, datasets, tasks and suites that are installed."""
    with reserved_stdout() as results:
        registry = Registry(plugins)
        tables = [
            table([kind, "description"], _rows(registry, kind))
            for kind in INTERFACES
            if only in (None, f"{kind}s")
        ]
        if only is None:
            tables.append(table(["suite"], [[text(name)] for name in suites.installed()]))
        if registry.broken:
            causes = [[text(plugin), text(cause)] for plugin, cause in registry.broken.items()]
            tables.append(table(["broken plugin", "cause"], causes))
        print("\n\n".join(tables), file=results)


def _rows(registry: Registry, kind: Kind) -> list[list[str]]:
    rows = []
    for name in sorted(registry.entries[kind]):
        try:
            description = registry.find(kind, name).summary()
        except Exception as error:
            description = f"Broken: {summarise(error)}"
        rows.append([text(name), text(description)])
    return rows
