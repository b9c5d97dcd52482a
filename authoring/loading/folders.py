"""Agents that live in `<agent>/versions/<version>/` folders: finding them, and importing their code."""

import hashlib
import importlib
import inspect
import os
import re
import sys
import traceback
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

from pydantic import BaseModel

from ...domain.base import digest, fingerprint
from ...domain.errors import InvalidInput
from ..agents import Agent, Lazy
from ..tools import Tool
from .manifests import MANIFEST, CodeReference, VersionFolder, read_version
from .skills import MAX_DEPTH, entries, files_in
from .yaml_files import refusal

VERSIONS = "versions"

_KINDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "tools": (lambda found: isinstance(found, Tool), "a tool: decorate it with @tool(effect=...)"),
    "output": (lambda found: isinstance(found, type) and issubclass(found, BaseModel), "a pydantic model: make it one"),
    "executor": (inspect.iscoroutinefunction, "an async function: write `async def`"),
}


@dataclass(frozen=True)
class _Snapshot:
    """A version's folder at one moment."""

    folder: Path
    digest: str
    sources: Mapping[str, bytes]


def _snapshot(folder: Path, files: Mapping[str, Path]) -> _Snapshot:
    digests, sources = dict[str, str](), dict[str, bytes]()
    for name, path in files.items():
        # macOS may give the accents of a file's name in another form.
        key = unicodedata.normalize("NFC", name)
        try:
            with path.open("rb") as file:
                # Git's own test for a binary file, whose line ends it leaves alone.
                binary = b"\0" in file.read(8000) and not name.endswith(".py")
                file.seek(0)
                content = b"" if binary else file.read().replace(b"\r\n", b"\n")
                digests[key] = hashlib.file_digest(file, "sha256").hexdigest() if binary else digest(content)
        except OSError as error:
            raise InvalidInput(f"cannot read {path} ({error.strerror}): check its permissions") from None
        if name.endswith(".py"):
            sources[name] = content
    return _Snapshot(folder.absolute(), fingerprint(digests), sources)


class _Loader(SourceFileLoader):
    """Runs the source that the digest covers. Bytecode is neither read nor written, so it cannot be stale."""

    def __init__(self, name: str, path: Path, source: bytes) -> None:
        super().__init__(name, str(path))
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class _Packages:
    """The import hook through which each version is a package of its own."""

    def __init__(self) -> None:
        self._snapshots: dict[str, _Snapshot] = {}

    def add(self, snapshot: _Snapshot) -> str:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        # The name leaves the path out, because pydantic may write a module's name into a schema.
        name = f"_perdure_agent_{snapshot.digest[:16]}"
        while self._snapshots.setdefault(name, snapshot).folder != snapshot.folder:
            name += "_"
        return name

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, *parts = fullname.split(".")
        if not (snapshot := self._snapshots.get(package)):
            return None
        inside, sources = "".join(f"{part}/" for part in parts), snapshot.sources
        file = f"{inside}__init__.py"
        if parts and file not in sources and f"{inside[:-1]}.py" in sources:
            file = f"{inside[:-1]}.py"
        elif not any(name.startswith(inside) for name in sources):
            raise ModuleNotFoundError(f"there is no module {'.'.join(parts)!r} in the version's folder", name=fullname)
        loader = _Loader(fullname, snapshot.folder / file, sources.get(file, b""))
        return spec_from_file_location(fullname, loader.path, loader=loader)


_packages = _Packages()


def _failure(snapshot: _Snapshot, error: BaseException) -> str:
    said = f"{type(error).__name__}: {error}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if (file := Path(frame.filename)).is_relative_to(snapshot.folder):
            said = f"at {file.relative_to(snapshot.folder)}, line {frame.lineno}: {said}"
            break
    siblings = {name.split("/")[0].removesuffix(".py") for name in snapshot.sources}
    if isinstance(error, ModuleNotFoundError) and error.name in siblings:
        return f"{said}. A version is a package: write `from . import {error.name}`"
    return said


def _imported(snapshot: _Snapshot, code: CodeReference, role: str) -> Any:
    parts = code.file.removesuffix(".py").split("/")
    try:
        module = importlib.import_module(".".join([_packages.add(snapshot), *parts]).removesuffix(".__init__"))
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"importing {code.file} failed: {_failure(snapshot, error)}") from error
    if not hasattr(module, code.name):
        raise InvalidInput(f"{code.file} defines no {code.name!r}: check the name")
    fits, remedy = _KINDS[role]
    if not fits(found := getattr(module, code.name)):
        raise InvalidInput(f"{code} is not {remedy}")
    return found


def _executor(snapshot: _Snapshot, code: CodeReference) -> Any:
    try:
        # Its assets are read from the folder, so they must still be those that the release stands for.
        if _snapshot(snapshot.folder, files_in(snapshot.folder, hidden=True)).digest != snapshot.digest:
            raise InvalidInput("the folder changed after it was discovered: restore it, or restart the worker")
        return _imported(snapshot, code, "executor")
    except InvalidInput as error:
        raise InvalidInput(f"{snapshot.folder / MANIFEST}: executor: {error}") from error.__cause__


def _agent(version: VersionFolder, check: bool) -> Agent | None:
    with version.checking():
        snapshot = _snapshot(version.folder, version.files)
        executor = version.executor and Lazy(partial(_executor, snapshot, version.executor))
        # An Agent checks its own arguments, and does so here before any of the folder's code runs.
        agent = Agent(version.name, executor=executor, _source=snapshot.digest, **version.settings)
        if version.faults:
            return None
        tools: list[Any] = []
        output = None
        for each in version.tools:
            with version.checking("tools"):
                tools.append(_imported(snapshot, each, "tools") if isinstance(each, CodeReference) else each)
        with version.checking("output"):
            output = version.output and _imported(snapshot, version.output, "output")
        with version.checking("executor"):
            if check and version.executor:
                _imported(snapshot, version.executor, "executor")
        return replace(agent, tools=tuple(tools), output=output)
    return None


def _numerically(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]


def _folders(parent: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, entries(parent)), key=_numerically)


def _versions(root: Path, faults: list[str]) -> Iterator[VersionFolder]:
    layout = f"move it to <agent>/{VERSIONS}/<version>/{MANIFEST}, and discover the folder that holds <agent>"
    alone = (root / VERSIONS).is_dir()
    faults += [f"{stray}: {layout}" for stray in root.glob("agent.y*ml")]
    for home in [root] if alone else _folders(root):
        strays = [path for depth in range(MAX_DEPTH) for path in sorted(home.glob("*/" * depth + "agent.y*ml"))]
        faults += [
            f"{path}: {layout}" for path in strays if root != path.parent and home / VERSIONS not in path.parent.parents
        ]
        for folder in _folders(home / VERSIONS) if (home / VERSIONS).is_dir() else ():
            if not folder.resolve().is_relative_to(root.resolve()):
                faults.append(f"{folder} is reached by a link that leaves {root}: put a copy in its place")
            # Git leaves a removed version's folder behind if it holds a cache.
            elif entries(folder):
                yield read_version(folder, Path(os.path.normpath(home.absolute())).name)


def discover(path: str | os.PathLike[str], *, check: bool = False) -> list[Agent]:
    """One Agent for each `<agent>/versions/<version>/agent.yaml` under a folder. It enables none of them.

    Raises `InvalidInput` with every fault that it finds. It imports tools and output types, though none from a folder
    whose manifest is refused.

    Args:
        path: A folder of agents, or one agent's folder.
        check: Import the executors now too, and not at their first use.
    """
    root, agents, faults = Path(path).expanduser(), list[Agent](), list[str]()
    for version in _versions(root, faults):
        if agent := _agent(version, check):
            agents.append(agent)
        faults += version.faults
    if faults:
        raise refusal(f"the agents in {root} are not valid", faults)
    return agents
