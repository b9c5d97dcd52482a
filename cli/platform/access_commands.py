"""The commands of `perdure keys` and `perdure grants`."""

from typing import Annotated

from typer import Argument, Option

from ..options import AppSpec, ByOption, JsonOption, OrgOption

_To = Annotated[str, Argument(metavar="TO", help="The other org.")]
_Agent = Annotated[str | None, Option(metavar="NAME", help="One of the App's agents.")]
_Tool = Annotated[str | None, Option(metavar="NAME", help="A tool that the App publishes.")]


def create(
    org: OrgOption = "default",
    scope: Annotated[
        list[str] | None,
        Option("--scope", metavar="SCOPE", help="read, start, approve or admin. Repeatable. Else the first three."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Who is recorded as answering or steering with it.")
    ] = None,
    lasts: Annotated[str | None, Option(metavar="AGE", help="Such as 90d or 12h. Else until it is revoked.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Make an API key, and print it. It cannot be shown again."""
    from ..execution import execute
    from .access import create_key

    execute(create_key(org, scope, name, lasts, as_json))


def list_keys(org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List an org's keys, without their secrets."""
    from ..output.reporting import report
    from .access import keys

    report(org, as_json, lambda client: client.keys.list(), keys, f"Org {org} has no keys.")


def revoke_key(
    key: Annotated[str, Argument(metavar="KEY", help="Its id, or the key itself.")],
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Revoke a key, and end the streams that it has open."""
    from ..output.reporting import report

    report(org, as_json, lambda client: client.keys.revoke(key.strip()), lambda key: [f"{key.id} is revoked."])


def give(
    to: _To,
    agent: _Agent = None,
    tool: _Tool = None,
    app: AppSpec = None,
    by: ByOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Let another org call an agent or a tool. Its calls run as this org, at this org's cost."""
    from ..execution import execute
    from .access import give_grant

    execute(give_grant(org, to, app, agent, tool, by, as_json))


def list_grants(org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List the grants that an org has given and received."""
    from ..output.reporting import report
    from .access import grants

    report(org, as_json, lambda client: client.grants.list(), grants, f"Org {org} has given and received no grants.")


def revoke_grant(
    to: _To, agent: _Agent = None, tool: _Tool = None, app: AppSpec = None, org: OrgOption = "default"
) -> None:
    """Take a grant back. Calls that are under way go on."""
    from ..execution import execute
    from .access import revoke_grant

    execute(revoke_grant(org, to, app, agent, tool))


KEY_COMMANDS = (create, list_keys, revoke_key)
GRANT_COMMANDS = (give, list_grants, revoke_grant)
