"""The commands that look after releases: `perdure releases ...` and `perdure replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..options import AppSpec, JsonOption

AppOrName = Annotated[
    str | None,
    Option(
        "--app",
        metavar="MODULE:NAME",
        envvar="PERDURE_APP",
        help="The App, imported from the current folder. Its name alone reaches what has been published.",
    ),
]
ChannelsOrgOption = Annotated[
    str, Option("--org", metavar="ORG", help="Whose channels. An org with none follows the default org's.")
]
AgentArgument = Annotated[str, Argument(metavar="AGENT", help="The agent's name.")]
ChannelOption = Annotated[str, Option("--channel", metavar="NAME", help="The channel to move.")]
OtherChannelOption = Annotated[str, Option("--channel", metavar="NAME", help="The channel, such as canary.")]
SeenOption = Annotated[str, Option("--expect", metavar="VERSION", help="The version at which you saw the channel.")]
MoveOption = Annotated[
    int | None,
    Option("--move", metavar="N", min=0, help="The move that you saw. Refuses a channel that has left and come back."),
]
MovedByOption = Annotated[
    str | None, Option("--by", metavar="NAME", help="Who is recorded as moving it. By default your login.")
]


def validate(
    folder: Annotated[Path | None, Argument(metavar="DIR", help="A folder of versioned agents.")] = None,
    app: AppSpec = None,
    as_json: JsonOption = False,
) -> None:
    """Check a folder of agents, an App or both, and print their hashes.

    It needs no Temporal, Postgres or model, and exits with 1 if anything is wrong.
    """
    from ..execution import execute
    from . import releases

    execute(releases.validate(folder, app, as_json))


def list_releases(
    agent: Annotated[str | None, Argument(metavar="AGENT", help="Only this agent, with its channels' moves.")] = None,
    app: AppOrName = None,
    org: ChannelsOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List an App's versions and channels, and the releases that its Missions use."""
    from ..execution import execute
    from . import releases

    execute(releases.listing(agent, app, org, as_json))


def diff(
    before: Annotated[str, Argument(metavar="A", help="AGENT@VERSION, a Mission's id, a hash's start, or `current`.")],
    after: Annotated[str, Argument(metavar="B", help="Another version, or another release.")],
    app: AppOrName = None,
    org: ChannelsOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Show what changed from A to B, and whether B is compatible with A.

    `current` is the release that a new Mission would get or, beside a version, that version as the App has it now.
    """
    from ..execution import execute
    from . import releases

    execute(releases.diff(before, after, app, org, as_json))


def promote(
    agent: AgentArgument,
    version: Annotated[str, Argument(metavar="VERSION", help="The version that new Missions are to get.")],
    expect: Annotated[str, Option(metavar="VERSION", help="The version at which you saw the channel, or `none`.")],
    channel: ChannelOption = "stable",
    require: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A threshold that each of the version's trials must meet. Repeatable."),
    ] = None,
    trial: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this trial counts for --require. Repeatable.")
    ] = None,
    move: MoveOption = None,
    app: AppOrName = None,
    org: ChannelsOrgOption = "default",
    by: MovedByOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a version's trials, and point a channel to it. From its first promotion on, it cannot be edited.

    It exits with 1 if the channel is not where you expect, or if a required threshold is not met.
    """
    from ..execution import execute
    from . import releases

    options = {"channel": channel, "move": move, "by": by, "require": require or None, "trials": trial or ()}
    execute(releases.move(agent, version, expect, app, org, as_json, **options))


def rollback(
    agent: AgentArgument,
    expect: SeenOption,
    channel: ChannelOption = "stable",
    move: MoveOption = None,
    app: AppOrName = None,
    org: ChannelsOrgOption = "default",
    by: MovedByOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back a channel's last promotion. Repeat it to go further back."""
    from ..execution import execute
    from . import releases

    execute(releases.move(agent, None, expect, app, org, as_json, channel=channel, move=move, by=by))


def share(
    agent: AgentArgument,
    percent: Annotated[str, Argument(metavar="PERCENT", help="Such as 10%. With 0, the share ends.")],
    channel: OtherChannelOption,
    expect: SeenOption,
    move: MoveOption = None,
    app: AppOrName = None,
    org: ChannelsOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Give a channel a share of the new Missions that name no channel. A conversation stays on its side.

    The share ends when this channel or `stable` is promoted or rolled back.
    """
    from ..execution import execute
    from . import traffic

    execute(traffic.share(agent, percent, app, org, as_json, channel=channel, expect=expect, move=move))


def shadow(
    agent: AgentArgument,
    percent: Annotated[str, Argument(metavar="PERCENT", help="Such as 10%. With 0, the shadow ends.")],
    channel: OtherChannelOption,
    expect: SeenOption,
    of: Annotated[str, Option("--of", metavar="NAME", help="The channel whose Missions it tries.")] = "stable",
    max_cost: Annotated[float | None, Option(metavar="AMOUNT", help="The budget of all that it tries.")] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="The same in tokens. With no budget, 5 million.")
    ] = None,
    move: MoveOption = None,
    app: AppOrName = None,
    org: ChannelsOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Have a channel try a share of another's Missions as they end, with no effect. The results are a trial's.

    The shadow ends when either channel is promoted or rolled back. To change its share or budget, run this again.
    """
    from ..execution import execute
    from . import traffic

    options = {"channel": channel, "expect": expect, "move": move, "of": of}
    execute(traffic.shadow(agent, percent, app, org, as_json, max_cost=max_cost, max_tokens=max_tokens, **options))


def replay(
    app: AppSpec = None,
    org: Annotated[
        str | None, Option("--org", metavar="ORG", help="Only this org's Missions. Else every org's.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="Replay at most this many Missions, live ones first.")] = 500,
    as_json: JsonOption = False,
) -> None:
    """Check that the installed code can take over: replay real histories, and find Missions that it would strand.

    It changes nothing, and exits with 1 if a history fails or a live Mission of the App could not be served.
    """
    from ..execution import execute
    from . import replay_check

    execute(replay_check.run(app, org, limit, as_json))


COMMANDS = (validate, list_releases, diff, promote, rollback, share, shadow)
