"""The Typer app: every command, in the order of the help."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from .memory import experience_commands as experience
from .memory import idea_commands as ideas
from .memory import memory_commands as memory
from .missions import read_commands as read
from .missions import run_commands as run
from .missions import steer_commands as steer
from .operate import operate_commands as operate
from .platform import access_commands as access
from .platform import webhook_commands as webhooks
from .releases import release_commands as release
from .serve import service_commands as service

app = typer.Typer(name="perdure", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"perdure {version('perdure')}")
        raise typer.Exit


@app.callback()
def perdure(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A durable agent runtime on Temporal. To see it survive a crash, run: perdure demo"""


_PANELS: dict[str, list[Callable[..., None]]] = {
    "Run": [operate.demo, run.run, run.wait, run.worker, run.retry, run.fork],
    "Read": [read.list_missions, read.show, read.events, read.calls, read.artifacts],
    "Steer": [steer.answer, steer.pause, steer.resume, steer.cancel, steer.guide, steer.revise, steer.say],
    "Operate": [operate.up, operate.down, operate.migrate, operate.prune, operate.doctor],
    "Serve": [service.serve, service.mcp, service.acp],
    "Learn": [experience.risk, experience.agents, experience.insights],
    "Release": [release.replay],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.removesuffix("_missions"), rich_help_panel=_panel)(_command)

_GROUPS: list[tuple[str, str, str, Sequence[Callable[..., None]]]] = [
    ("Serve", "keys", "Make, list and revoke the keys to the service.", access.KEY_COMMANDS),
    ("Serve", "grants", "Let other orgs call an agent or a tool.", access.GRANT_COMMANDS),
    ("Serve", "webhooks", "Post an org's events to URLs, and see what became of each.", webhooks.COMMANDS),
    ("Learn", "memory", "Add, search and tidy the records that Missions recall.", memory.COMMANDS),
    ("Learn", "ideas", "Propose improvements, review them, and see which were adopted.", ideas.COMMANDS),
    ("Release", "releases", "Validate, list, compare, promote and roll back versions of agents.", release.COMMANDS),
]
for _panel, _name, _help, _group in _GROUPS:
    _typer = typer.Typer(no_args_is_help=True, help=_help)
    for _command in _group:
        _typer.command(_command.__name__.partition("_")[0])(_command)
    app.add_typer(_typer, name=_name, rich_help_panel=_panel)
