"""The arguments and flags that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

MissionId = Annotated[str, Argument(metavar="ID", help="The Mission's id.")]
OrgOption = Annotated[str, Option("--org", metavar="ORG", help="The org that owns the Missions.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON.")]
SinceOption = Annotated[
    str | None, Option("--since", metavar="TIME", help="Only from then on: a local date or time, or an age such as 7d.")
]
BeforeOption = Annotated[str | None, Option("--before", metavar="TIME", help="Only before then.")]
FeedbackOption = Annotated[Literal["good", "bad", "any"] | None, Option(help="Only those with this feedback.")]
UserContains = Annotated[
    str | None, Option("--user-contains", metavar="TEXT", help="Only for users with this in their name, in any case.")
]
AppSpec = Annotated[
    str | None,
    Option(
        "--app",
        metavar="MODULE:NAME",
        envvar="PERDURE_APP",
        help="The App, imported from the current folder. By default, one with only the built-in tools.",
    ),
]
WorkspaceOption = Annotated[
    str | None,
    Option("--workspace", metavar="DIR", help="The folder in which agents work. By default each Mission has its own."),
]
Detach = Annotated[bool, Option("--detach", help="Only start the Mission and print its id. A worker must serve it.")]
ByOption = Annotated[
    str | None, Option("--by", metavar="NAME", help="Who is recorded as answering or steering. By default your login.")
]
Mcp = Annotated[
    list[str] | None, Option("--mcp", metavar="FILE", help="`mcpServers` JSON, whose tools join the App's. Repeatable.")
]
Remember = Annotated[bool, Option("--memory", help="Give every agent of the App memory, with the tools to change it.")]
SkillsOption = Annotated[
    list[str] | None, Option("--skills", metavar="DIR", help="A skill, or a folder of them, for the App. Repeatable.")
]
Shell = Annotated[bool, Option("--shell", help="Let agents run shell commands, in a sandbox.")]
Web = Annotated[bool, Option("--web", help="Let agents read public web pages.")]
LeasesOption = Annotated[
    bool, Option("--leases", help="Work on a git branch for each Task, and commit to yours what passes.")
]
Verify = Annotated[
    list[str] | None, Option("--verify", metavar="COMMAND", help="It must pass after each Task. Repeatable.")
]
SandboxOption = Annotated[
    list[str] | None,
    Option("--sandbox", metavar="WHAT", help="Open to commands: network, read=PATH or write=PATH. Or off. Repeatable."),
]
