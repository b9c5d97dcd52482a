"""A worker process's App with every kind of effect."""

from dataclasses import dataclass, replace
from pathlib import Path

import fault_app
from fault_workers import Trap

from perdure import Hook, Leases, McpServer, Review, Sandbox, command_tool


@dataclass(frozen=True)
class Workshop:
    """Prepares a worker whose App pays, runs commands, calls an MCP server and works in leases."""

    mcp_url: str
    world: Path
    trap: Trap | None = None

    def __call__(self):
        build = fault_app.build

        def workshop(name):
            app = build(name, keyed=True)
            return replace(
                app,
                tools=[*app.tools, command_tool(approval=False)],
                mcp=[McpServer("bank", url=self.mcp_url)],
                hooks=[Hook("agent", before=fault_app._enter)],
                leases=Leases(check=[f"echo check >> {self.world}/commands"]),
                review=Review(verify=[f"echo verify >> {self.world}/commands"], lenses=()),
                sandbox=Sandbox(write=[str(self.world)]),
            )

        fault_app.build = workshop
        if self.trap:
            self.trap()
