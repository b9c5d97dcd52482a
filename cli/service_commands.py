"""The commands that serve Missions to other programs, and say who may use them."""

import os
from typing import Annotated

from typer import Argument, Option

from .options import AppSpec, By, Json, Mcp, Org, Remember, Skills, Workspace

_To = Annotated[str, Argument(metavar="TO", help="The other org.")]
_Agent = Annotated[str | None, Option(metavar="NAME", help="One of the App's agents.")]
_Tool = Annotated[str | None, Option(metavar="NAME", help="A tool that the App publishes.")]


def serve(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="With 0, any that is free.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where it listens. It has no TLS of its own.")] = "127.0.0.1",
    app: AppSpec = None,
    mcp: Mcp = None,
    skills: Skills = None,
    memory: Remember = False,
    workspace: Workspace = None,
    no_worker: Annotated[bool, Option("--no-worker", help="Leave the Missions to `perdure worker`.")] = False,
    org: Annotated[str, Option("--org", metavar="ORG", help="The org of the printed link to the console.")] = "default",
) -> None:
    """Serve an App over HTTP, with the console and the agent protocols, and host a worker.

    Every request needs a key. On a loopback address it prints a link that signs you in to the console.
    """
    # The A2A SDK reads this as it is imported. Its own spans would hold errors that have not been redacted.
    os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
    from .console import execute
    from .inputs import app_spec, load_app
    from .serving import serve

    async def work() -> None:
        served = load_app(app_spec(app), mcp, skills, memory=memory)
        await serve(served, (host, port), workspace, org, with_worker=not no_worker)

    execute(work(), log_level="info")


def mcp(
    app: AppSpec = None,
    workspace: Workspace = None,
    binding: Annotated[
        str | None, Option(metavar="NAME", help="Serve this binding's release. Else the current.")
    ] = None,
    org: Org = "default",
) -> None:
    """Be an MCP server on stdio that offers Missions, memory, risk, ideas and the App's published tools.

    It hosts a worker, and ends when stdin is closed.
    """
    from .console import execute
    from .inputs import app_spec, load_app
    from .mcp_serving import serve

    async def work() -> None:
        await serve(load_app(app_spec(app)), workspace, org, binding)

    execute(work())


def acp(app: AppSpec = None, mcp: Mcp = None, skills: Skills = None, org: Org = "default") -> None:
    """Be an editor's agent, by the Agent Client Protocol on stdio. The editor starts this."""
    from .console import execute
    from .editors import serve_editor

    execute(serve_editor((app, mcp, skills), org))


def create(
    org: Org = "default",
    scope: Annotated[
        list[str] | None,
        Option("--scope", metavar="SCOPE", help="read, start, approve or admin. Repeatable. Else the first three."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Who is recorded as answering or steering with it.")
    ] = None,
    lasts: Annotated[str | None, Option(metavar="AGE", help="Such as 90d or 12h. Else until it is revoked.")] = None,
    as_json: Json = False,
) -> None:
    """Make an API key, and print it. It cannot be shown again."""
    from .access import create_key
    from .console import execute

    execute(create_key(org, scope, name, lasts, as_json))


def list_keys(org: Org = "default", as_json: Json = False) -> None:
    """List an org's keys, without their secrets."""
    from .access import list_keys
    from .console import execute

    execute(list_keys(org, as_json))


def revoke_key(
    key: Annotated[str, Argument(metavar="KEY", help="Its id, or the key itself.")],
    org: Org = "default",
    as_json: Json = False,
) -> None:
    """Revoke a key, and end the streams that it has open."""
    from .access import revoke_key
    from .console import execute

    execute(revoke_key(org, key, as_json))


def give(
    to: _To,
    agent: _Agent = None,
    tool: _Tool = None,
    app: AppSpec = None,
    by: By = None,
    org: Org = "default",
    as_json: Json = False,
) -> None:
    """Let another org call an agent or a tool. Its calls run as this org, at this org's cost."""
    from .access import give_grant
    from .console import execute

    execute(give_grant(org, to, app, agent, tool, by, as_json))


def list_grants(org: Org = "default", as_json: Json = False) -> None:
    """List the grants that an org has given and received."""
    from .access import list_grants
    from .console import execute

    execute(list_grants(org, as_json))


def revoke_grant(to: _To, agent: _Agent = None, tool: _Tool = None, app: AppSpec = None, org: Org = "default") -> None:
    """Take a grant back. Calls that are under way go on."""
    from .access import revoke_grant
    from .console import execute

    execute(revoke_grant(org, to, app, agent, tool))


KEY_COMMANDS = (create, list_keys, revoke_key)
GRANT_COMMANDS = (give, list_grants, revoke_grant)
