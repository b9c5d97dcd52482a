"""The flags that name an App and add to it, so that work on a repository or the web needs no Python."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..adapters.config.settings import Settings
from ..adapters.git import Repository, capture
from ..adapters.git.program import listed
from ..adapters.sandbox import check_sandbox, clean_up_after_crash
from ..adapters.web.tool import fetch_tool
from ..authoring.app import App
from ..authoring.tools import AnyTool
from ..domain.checks import checked
from ..domain.errors import InvalidInput, NoSandbox
from ..domain.repositories.review import Leases, Review, gate_of
from ..domain.tools.credential_files import holds_credentials
from ..domain.tools.sandbox import Sandbox
from ..toolkit.commands import command_tool
from .inputs import app_spec, load_app


@dataclass(frozen=True)
class AppFlags:
    app: str | None = None
    mcp: Sequence[str] | None = None
    skills: Sequence[str] | None = None
    memory: bool = False
    shell: bool = False
    web: bool = False
    leases: bool = False
    verify: Sequence[str] | None = None
    sandbox: Sequence[str] | None = None

    @property
    def typed(self) -> list[str]:
        """The flags as another command would need them."""
        valued = {
            "--app": [spec] if (spec := app_spec(self.app)) else [],
            "--mcp": [str(Path(path).expanduser().absolute()) for path in self.mcp or ()],
            "--skills": [str(Path(path).expanduser().absolute()) for path in self.skills or ()],
            "--verify": self.verify or [],
            "--sandbox": self.sandbox or [],
        }
        switches = {"--memory": self.memory, "--shell": self.shell, "--web": self.web, "--leases": self.leases}
        flags = [word for flag, values in valued.items() for value in values for word in (flag, value)]
        return flags + [flag for flag, is_given in switches.items() if is_given]

    def load(self) -> App:
        """A tool or leases that the App already has stay as its author set them."""
        app = load_app(app_spec(self.app), self.mcp, self.skills, memory=self.memory)
        if not (self.shell or self.web or self.leases or self.verify or self.sandbox):
            return app
        wanted: list[AnyTool] = [*([command_tool()] if self.shell else []), *([fetch_tool()] if self.web else [])]
        own = {tool.name for tool in app.tools}
        return replace(
            app,
            tools=[*app.tools, *(tool for tool in wanted if tool.name not in own)],
            leases=app.leases or (Leases() if self.leases else None),
            review=gate_of(app.review, self._review(app.review)),
            sandbox=self._sandbox(app.sandbox),
        )

    def _review(self, own: Review | None) -> Review | None:
        if not self.verify:
            return None
        if not all(command.strip() for command in self.verify):
            raise InvalidInput('--verify is empty: give a command, as in --verify "pytest -q"')
        return checked(Review, {"verify": self.verify, "lenses": (), "rounds": own and own.rounds})

    def _sandbox(self, own: Sandbox) -> Sandbox:
        paths = {"read": [*own.read], "write": [*own.write]}
        given = self.sandbox or ()
        for kind, _, path in (each.partition("=") for each in given if each not in ("network", "off")):
            if kind not in paths or not path:
                raise InvalidInput(f"--sandbox takes network, read=PATH, write=PATH or off, and not {kind!r}")
            paths[kind].append(path)
        if "off" in given or not own.enabled:
            return Sandbox(enabled=False)
        return checked(Sandbox, {**paths, "network": own.network or "network" in given})

    async def check_host(self, app: App) -> None:
        if app.sandbox.enabled and (self.shell or self.verify):
            try:
                await check_sandbox()
            except NoSandbox as error:
                raise InvalidInput(str(error)) from None

    async def check_repository(self, app: App, workspace: Path | None) -> None:
        """A lease has only what is committed, so its agent would work on other code than the user sees."""
        if not self.leases:
            return
        if not workspace:
            raise InvalidInput("--leases needs a git repository: give its folder, as in `--workspace .`")
        # No worker has started yet, and git would obey a `.git` that a command left when its host stopped.
        await asyncio.to_thread(clean_up_after_crash, Settings().perdure_home)
        await capture(workspace)
        if app.leases and app.leases.commit == "none":
            return
        paths = [Path(name) for name in await Repository(workspace).uncommitted()]
        if missing := [str(p) for p in paths if not (holds_credentials(p.parts) or "__pycache__" in p.parts)]:
            raise InvalidInput(
                f"{workspace} has uncommitted changes, which no lease would have ({listed(missing, 5)}): "
                "commit, stash or ignore them, or leave out --leases to work in place"
            )
