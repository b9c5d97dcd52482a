"""The manifest of one version of an agent, and what it names in its folder. Nothing here runs that folder's code."""

import posixpath
import re
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from pydantic import ConfigDict, ValidationError

from ...domain.agents.skills import Skill
from ...domain.agents.specs import Reflection
from ...domain.base import Text
from ...domain.errors import InvalidInput
from ...domain.interactions.vague_terms import Phrases
from ...domain.lenient import Ids, Lenient, Texts
from ...domain.text import clip
from .skills import bundle, files_in, load_skills, read_text
from .yaml_files import faults_in, load

MANIFEST = "agent.yaml"
ASSETS = "assets"


class _Reflection(Lenient):
    model_config = ConfigDict(extra="forbid")

    rubric: Texts
    rounds: int | None = None
    model: str | None = None


class Manifest(Lenient):
    model_config = ConfigDict(extra="forbid")

    name: str = ""
    version: str = ""
    description: Text = ""
    keywords: Phrases = ()
    instructions: Text = ""
    instructions_file: str = ""
    model: str | None = None
    tools: Ids = ()
    executor: str = ""
    output: str = ""
    skills: Phrases = ()
    assets: Phrases = ()
    delegates: Ids = ()
    blackboard: bool = False
    memory: bool = False
    panel_rounds: int | None = None
    reflection: _Reflection | None = None


class CodeReference(NamedTuple):
    """A name in one of a version's Python files."""

    file: str
    name: str

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


@dataclass
class VersionFolder:
    """A version's folder as it was read. It is whole only if it has no `faults`."""

    folder: Path
    faults: list[str] = field(default_factory=list[str])
    files: Mapping[str, Path] = field(default_factory=dict[str, Path])
    name: str = ""
    settings: dict[str, Any] = field(default_factory=dict[str, Any])
    """Those arguments of its Agent that need no code."""
    tools: list[CodeReference | str] = field(default_factory=list[CodeReference | str])
    executor: CodeReference | None = None
    output: CodeReference | None = None

    def fault(self, text: str) -> None:
        self.faults.append(f"{self.folder / MANIFEST}: {text}")

    @contextmanager
    def checking(self, place: str = "") -> Generator[None]:
        """Note a fault and go on, so that the author learns of them all at once."""
        try:
            yield
        except InvalidInput as error:
            self.fault(f"{place}: {error}" if place else str(error))

    def under(self, typed: str) -> dict[str, Path]:
        """The file at a path, or the files in the folder there."""
        path = _inside(typed)
        prefix = "" if path == "." else f"{path}/"
        found = {
            name: file
            for name, file in self.files.items()
            if name == path or (name.startswith(prefix) and "/." not in f"/{name.removeprefix(prefix)}")
        }
        if not found:
            raise InvalidInput(f"there is no file at {clip(typed, 120)!r}: give a path from the version's folder")
        return found

    def file(self, typed: str) -> Path:
        if not (path := self.under(typed).get(_inside(typed))):
            raise InvalidInput(f"{typed!r} is a folder: name a file")
        return path

    def code(self, typed: str) -> CodeReference:
        file, _, name = typed.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise InvalidInput(f"{clip(typed, 120)!r} does not name code: write it like 'file.py:name'")
        self.file(file)
        if "." in _inside(file).removesuffix(".py"):
            raise InvalidInput(f"Python cannot import {file!r}: take the other dots out of its path")
        return CodeReference(_inside(file), name)


def _inside(typed: str) -> str:
    path = posixpath.normpath(typed.replace("\\", "/"))
    if re.match(r"/|\.\.(/|$)|[A-Za-z]:/|~/", path):
        raise InvalidInput(f"{clip(typed, 120)!r} leaves the version's folder: move it in, and give a relative path")
    return path


def _manifest(version: VersionFolder) -> Manifest | None:
    """What is valid of the manifest, so that a misspelt field does not hide a missing file."""
    if MANIFEST not in version.files:
        alike = [name for name in version.files if re.fullmatch(r"agent\.ya?ml", name, re.IGNORECASE)]
        return version.fault(f"is missing: {f'rename {alike[0]}' if alike else 'add it, or remove the folder'}")
    try:
        data = load(version.folder / MANIFEST, "the manifest", "move long text to `instructions_file`")
    except InvalidInput as error:
        return version.faults.append(str(error))
    if not isinstance(data, dict):
        return version.fault("it must hold fields, beginning with `name` and `version`")
    given = cast(dict[object, object], data)
    try:
        return Manifest.model_validate(given)
    except ValidationError as error:
        for fault in faults_in(error, Manifest, reflection=_Reflection):
            version.fault(fault)
        if not all(item["loc"] for item in error.errors()):
            return None
        refused = {item["loc"][0] for item in error.errors()}
    kept = {name: value for key, value in given.items() if (name := Manifest.field_for(str(key)))}
    return Manifest.model_validate({name: value for name, value in kept.items() if name not in refused})


def _skills(version: VersionFolder, manifest: Manifest) -> list[Skill]:
    skills, assets = list[Skill](), dict[str, Path]()
    for typed in manifest.skills:
        with version.checking("skills"):
            version.under(typed)
            skills += [skill for skill in load_skills(version.folder / _inside(typed)) if skill not in skills]
    for typed in manifest.assets:
        with version.checking(ASSETS):
            assets |= version.under(typed)
    with version.checking(ASSETS):
        texts, binaries = bundle(dict(sorted(assets.items())), version.folder)
        if texts:
            description = f"The files that come with this agent: {clip(', '.join(texts), 300)}"
            skills.append(Skill(name=ASSETS, description=description, files=texts, binaries=binaries))
    names = [skill.name for skill in skills]
    for name in sorted({name for name in names if names.count(name) > 1}):
        taken = ", the name under which the agent reads its assets" if name == ASSETS else ""
        version.fault(f"skills: two are named {name!r}{taken}: give each its own name")
    return skills


def _name_code(version: VersionFolder, manifest: Manifest) -> None:
    for typed in dict.fromkeys(manifest.tools):
        with version.checking("tools"):
            version.tools.append(version.code(typed) if re.search(r"\.py(:|$)", typed) else typed)
    with version.checking("executor"):
        version.executor = version.code(manifest.executor) if manifest.executor else None
    with version.checking("output"):
        version.output = version.code(manifest.output) if manifest.output else None


def read_version(folder: Path, agent: str) -> VersionFolder:
    """Read the version in `folder`, which lies in the folder named `agent`."""
    version = VersionFolder(folder, name=agent)
    try:
        version.files = files_in(folder, hidden=True)
    except InvalidInput as error:
        version.faults.append(str(error))
    if version.faults or not (manifest := _manifest(version)):
        return version
    for place, said, real in (("name", manifest.name, agent), ("version", manifest.version, folder.name)):
        if said != real:
            cause = f"{clip(said, 60)!r} does not match its folder" if said else "is missing"
            version.fault(f"{place}: {cause}: write `{place}: {real}`{', or rename the folder' if said else ''}")
    plain = {"version", "description", "keywords", "instructions", "model", "delegates", "blackboard", "panel_rounds"}
    version.settings = manifest.model_dump(include={*plain, "memory"}, exclude_unset=True)
    if manifest.instructions_file:
        with version.checking("instructions_file"):
            if manifest.instructions:
                raise InvalidInput("`instructions` is given too: keep one")
            version.settings["instructions"] = read_text(version.file(manifest.instructions_file)).strip()
    if manifest.reflection:
        try:
            version.settings["reflection"] = Reflection(**manifest.reflection.model_dump(exclude_unset=True))
        except ValidationError as error:
            for fault in faults_in(error, Reflection):
                version.fault(f"reflection.{fault}")
    version.settings["skills"] = _skills(version, manifest)
    _name_code(version, manifest)
    return version
