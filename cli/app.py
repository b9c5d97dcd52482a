"""The Typer app: every command, in the order of the help."""

from collections.abc import Callable
from typing import Annotated

import typer

from . import operate_commands as operate
from . import read_commands as read
from . import release_commands as release
from . import run_commands as run
from . import service_commands as service
from . import steer_commands as steer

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
    "Serve": [service.serve, service.acp],
    "Release": [release.replay],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.removesuffix("_missions"), rich_help_panel=_panel)(_command)

_releases = typer.Typer(no_args_is_help=True, help="Validate, list, compare, promote and roll back versions of agents.")
for _command in (release.validate, release.list_releases, release.diff, release.promote, release.rollback):
    _releases.command(_command.__name__.removesuffix("_releases"))(_command)
app.add_typer(_releases, name="releases", rich_help_panel="Release")

_keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke the keys to the service.")
for _name, _command in {"create": service.create, "list": service.list_keys, "revoke": service.revoke_key}.items():
    _keys.command(_name)(_command)
app.add_typer(_keys, name="keys", rich_help_panel="Serve")

_grants = typer.Typer(no_args_is_help=True, help="Let other orgs call an agent or a tool.")
for _name, _command in {"give": service.give, "list": service.list_grants, "revoke": service.revoke_grant}.items():
    _grants.command(_name)(_command)
app.add_typer(_grants, name="grants", rich_help_panel="Serve")
