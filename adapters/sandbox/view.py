"""Deciding what a command sees of the file system. Whatever the view does not list is not there."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...domain.tools.sandbox import Sandbox
from .git_copy import GitCopy
from .private_files import private_in, settings_in
from .toolchain import Toolchain, follow, is_inside

PathAccess = Literal["read", "write", "hidden", "temporary"]

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple", "/Library/Developer"),
    *("/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app", "/var/select", "/var/db/timezone"),
)
# The rest of /etc holds passwords and keys, which a worker that runs as root could read.
_IN_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "resolv.conf", "gai.conf", "services"),
    *("protocols", "localtime", "timezone", "locale.alias", "os-release", "mime.types", "terminfo", "fonts"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem"),
    *("ca-certificates", "crypto-policies", "python3*", "perl", "php", "R", "java*", "maven/m2.conf"),
)
# Applications and servers keep their own files in these.
_NOT_SYSTEM = ("/usr/src", "/usr/local/etc", "/usr/local/var")


@dataclass(frozen=True, kw_only=True)
class CommandFolders:
    """Where a command works."""

    workspace: Path
    home: Path
    """Perdure's own."""
    repository: Path | None = None
    """The user's checkout, if the workspace is a lease on it."""
    scratch: Path | None = None


@dataclass
class FileView:
    """Real paths, each of which decides for all that is below it, unless a longer path says otherwise."""

    workspace: Path
    access: dict[Path, PathAccess] = field(default_factory=dict[Path, PathAccess])
    links: dict[Path, str] = field(default_factory=dict[Path, str])
    """The symbolic links by which those paths are known."""
    private: list[Path] = field(default_factory=list[Path])
    """What was found in the workspace that a command must not see."""
    settings: list[Path] = field(default_factory=list[Path])
    """Each `.git` and `.env` that was there before the command, and that it could otherwise have made."""
    git: GitCopy | None = None

    def access_to(self, path: Path) -> PathAccess | None:
        return next((self.access[each] for each in (path, *path.parents) if each in self.access), None)

    def shows(self, path: Path) -> bool:
        return self.access_to(path) in ("read", "write")

    def protected(self) -> set[Path]:
        """The paths in the workspace below which a command can change nothing."""
        above_writable = {each for path, access in self.access.items() if access == "write" for each in path.parents}
        closed = (path for path, access in self.access.items() if access in ("read", "hidden"))
        return {path for path in closed if self.workspace in path.parents} - above_writable

    def outermost_first(self) -> list[tuple[Path, PathAccess]]:
        return sorted(self.access.items(), key=lambda item: item[0].parts)

    def show(self, paths: Iterable[Path]) -> None:
        for path in sorted(paths):
            if not self.shows(path):
                self.access[path] = "read"

    def hide(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path not in self.access and self.shows(path) and os.path.lexists(path):
                self.access[path] = "hidden"


def view_of(sandbox: Sandbox, folders: CommandFolders, git: GitCopy | None) -> FileView:
    workspace, repository = folders.workspace, folders.repository
    view = FileView(workspace, git=git)
    _add_system(view)
    opened = _opened_paths(view, sandbox, folders)
    writable = [workspace, *filter(None, [folders.scratch]), *(path for path in opened if opened[path] == "write")]
    tools = Toolchain(view.shows, untrusted=[*writable, *filter(None, [repository])])
    for folder in map(Path, os.environ.get("PATH", "").split(os.pathsep)):
        if folder.is_absolute():
            tools.add_programs(folder, is_on_path=True)
    view.show(sources := [*tools.sources])
    # An App may name the worker's Python in a command. The App's own code stays out of sight.
    tools.add_programs(Path(sys.executable).parent, is_on_path=True)
    view.links |= tools.links
    view.access |= opened
    view.access.update((path, "write") for path in writable)
    view.hide([folders.home, _real(Path(".env")), *([git.original] if git else [])])
    if repository and repository not in opened:
        view.access[repository] = "hidden"
    view.show(tools.installed)

    inside = [path for path in opened if path.is_relative_to(workspace)]
    # The worker and its user run these programs outside the sandbox, and git enters submodules.
    for path in (*tools.installed, *(git.submodules if git else ())):
        if workspace in path.parents and not is_inside(path, inside) and path.exists() and _real(path) == path:
            view.access[path] = "read"
    view.private = list(private_in(workspace))
    private = [*view.private, *(path for folder in sources for path in private_in(folder))]
    # A link with such a name hides its target, as for the file tools. That must not take a whole folder away.
    targets = [_real(path) for path in private if not (path.is_symlink() and path.is_dir())]
    view.hide(path for path in targets if not is_inside(path, inside) or path.name == ".git")
    view.settings = list(settings_in(workspace, view.protected()))
    # The search for credentials leaves out the folders of dependencies.
    view.hide(path for path in view.settings if path.name.casefold() == ".git" and not path.is_symlink())
    if git:
        view.access |= dict.fromkeys([git.folder, *git.linked], "read")
    return view


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _add_system(view: FileView) -> None:
    found = [follow(path) for path in (*map(Path, _SYSTEM), *(p for glob in _IN_ETC for p in Path("/etc").glob(glob)))]
    for _, links in found:
        view.links |= links
    view.show(real for real, _ in found if os.access(real, os.R_OK))
    view.hide(map(Path, _NOT_SYSTEM))


def _opened_paths(view: FileView, sandbox: Sandbox, folders: CommandFolders) -> dict[Path, PathAccess]:
    """The author's paths that exist. One that a command could have turned into a link elsewhere stays closed."""
    named: dict[str, PathAccess] = dict.fromkeys(sandbox.read, "read")
    named |= dict.fromkeys(sandbox.write, "write")
    found = {name: follow(folders.workspace / os.path.expanduser(name)) for name in named}  # noqa: PTH111
    writable = [folders.workspace, *filter(None, [folders.repository]), *(found[name][0] for name in sandbox.write)]
    opened: dict[Path, PathAccess] = {}
    for name, (real, links) in found.items():
        if os.access(real, os.F_OK) and not any(is_inside(link, writable) for link in links):
            opened[real] = named[name]
            view.links |= links
    return opened
