"""The Typer app: every command, in the order of the help."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from .memory import experience_commands, idea_commands, memory_commands
from .missions import read_commands, run_commands, steer_commands
from .operate import operate_commands
from .platform import access_commands, webhook_commands
from .releases import release_commands
from .reports import report_commands
from .schedules import schedule_commands
from .serve import service_commands
from .trials import dataset_commands, trial_commands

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
    "Run": [
        operate_commands.demo,
        run_commands.run,
        run_commands.wait,
        run_commands.worker,
        run_commands.retry,
        run_commands.fork,
    ],
    "Read": [
        read_commands.list_missions,
        read_commands.show,
        read_commands.events,
        read_commands.calls,
        read_commands.artifacts,
        report_commands.effects,
        report_commands.usage,
    ],
    "Steer": [
        steer_commands.answer,
        steer_commands.pause,
        steer_commands.resume,
        steer_commands.cancel,
        steer_commands.guide,
        steer_commands.revise,
        steer_commands.say,
        steer_commands.notify,
    ],
    "Operate": [
        operate_commands.up,
        operate_commands.down,
        operate_commands.migrate,
        operate_commands.prune,
        operate_commands.recover,
        operate_commands.doctor,
    ],
    "Serve": [service_commands.serve, service_commands.mcp, service_commands.acp],
    "Learn": [experience_commands.risk, experience_commands.agents, experience_commands.insights],
    "Release": [release_commands.replay],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.removesuffix("_missions"), rich_help_panel=_panel)(_command)

_GROUPS: list[tuple[str, str, str, Sequence[Callable[..., None]]]] = [
    ("Run", "schedules", "Create, list, pause and delete recurring Missions.", schedule_commands.COMMANDS),
    ("Serve", "keys", "Make, list and revoke the keys to the service.", access_commands.KEY_COMMANDS),
    ("Serve", "grants", "Let other orgs call an agent or a tool.", access_commands.GRANT_COMMANDS),
    ("Serve", "webhooks", "Post an org's events to URLs, and see what became of each.", webhook_commands.COMMANDS),
    ("Learn", "memory", "Add, search and tidy the records that Missions recall.", memory_commands.COMMANDS),
    ("Learn", "ideas", "Propose improvements, review them, and see which were adopted.", idea_commands.COMMANDS),
    ("Release", "trial", "Try a change on past Missions, with no effect.", trial_commands.COMMANDS),
    ("Release", "datasets", "Keep, export and import sets of past Missions.", dataset_commands.COMMANDS),
    (
        "Release",
        "releases",
        "Validate, list, compare, promote and roll back versions of agents, and try them on live Missions.",
        release_commands.COMMANDS,
    ),
]
for _panel, _name, _help, _group in _GROUPS:
    _typer = typer.Typer(no_args_is_help=True, help=_help)
    for _command in _group:
        _typer.command(_command.__name__.partition("_")[0])(_command)
    app.add_typer(_typer, name=_name, rich_help_panel=_panel)
