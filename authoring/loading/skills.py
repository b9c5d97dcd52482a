"""Skills on disk, in the Agent Skills format: a folder with a SKILL.md, and the files that it brings."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import cast

from pydantic import ValidationError

from ...domain.agents.skills import MAIN_FILE, Skill
from ...domain.errors import InvalidInput
from ...domain.lenient import Ids, Lenient
from .yaml_files import MAX_BYTES, faults_in, parse, read_bytes, refusal

MAX_FILES = 5000
MAX_TEXT = 32 * 2**20
MAX_DEPTH = 4

# What tools, editors and a Kubernetes volume leave in a folder, and differs between two checkouts.
_LITTER = re.compile(
    r"__pycache__|__MACOSX|node_modules|Thumbs\.db|desktop\.ini|\.(git|hg|svn|venv|idea|vscode|DS_Store|\w+_cache)"
    r"|\.git(ignore|keep|attributes)|\.ipynb_checkpoints|(\.[._#]|~\$|\.~lock).*|#.*#|.*~|\..*\.sw[nop]"
)
_TEXT_SUFFIXES = (".md", ".txt", ".csv", ".tsv", ".json", ".yaml", ".yml")
_FRONT = re.compile(r"(\s*)---[ \t]*(\n.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^(?!metadata)([\w-]+) *:[ \t]*(\S.*(?:\n+[ \t].*)*)", re.MULTILINE | re.IGNORECASE)


def entries(folder: Path, *, hidden: bool = False) -> list[Path]:
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError as error:
        raise InvalidInput(f"cannot read the folder {folder} ({error.strerror}): check the path") from None
    return [folder / name for name in names if not _LITTER.fullmatch(name) and (hidden or name[0] != ".")]


def files_in(folder: Path, *, hidden: bool = False) -> dict[str, Path]:
    """The files under a folder, by relative path. Links are followed, and must stay inside it."""
    root, found, seen = Path(os.path.realpath(folder)), dict[str, Path](), 0
    pending = [(folder, {root})]
    while pending:
        parent, above = pending.pop()
        for path in entries(parent, hidden=hidden):
            real = Path(os.path.realpath(path))
            if (seen := seen + 1) > MAX_FILES:
                raise InvalidInput(f"{folder} holds over {MAX_FILES:,} files: move out those that no agent needs")
            if "\\" in path.name:
                raise InvalidInput(f"{path} has a backslash in its name, which reads as a folder's end: rename it")
            if not real.is_relative_to(root):
                raise InvalidInput(f"{path} is a link that leaves {folder}: put a copy in its place")
            if real.is_file():
                found[path.relative_to(folder).as_posix()] = path
            elif real.is_dir() and real not in above:
                pending.append((path, above | {real}))
            else:
                raise InvalidInput(f"{path} is a broken or circular link, or not a regular file: remove it")
    return dict(sorted(found.items()))


def _decoded(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else re.sub("\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeError:
        return None


def read_text(path: Path) -> str:
    if (text := _decoded(read_bytes(path, "the file"))) is None:
        raise InvalidInput(f"{path} is not UTF-8 text: save it as UTF-8")
    return text


def _is_binary(path: Path) -> bool:
    """Judged by its start, so that a film is not read. A document in another encoding is a fault, not a binary."""
    try:
        with path.open("rb") as file:
            return path.suffix.lower() not in _TEXT_SUFFIXES and _decoded(file.read(MAX_BYTES)) is None
    except OSError as error:
        raise InvalidInput(f"cannot read {path} ({error.strerror}): check its permissions") from None


def bundle(files: Mapping[str, Path], owner: Path) -> tuple[dict[str, str], tuple[str, ...]]:
    """The text of these files, and the names of those that have none."""
    texts, size = dict[str, str](), 0
    for name, path in files.items():
        if not _is_binary(path):
            texts[name] = read_text(path)
            if (size := size + len(texts[name])) > MAX_TEXT:
                raise InvalidInput(f"{owner} holds over {MAX_TEXT >> 20} MiB of text: serve bulk data through a tool")
    return texts, tuple(name for name in files if name not in texts)


class _Metadata(Lenient):
    required_tools: Ids = ()


class _FrontMatter(_Metadata):
    """Other fields belong to other products. `allowed-tools` is among them: a skill grants nothing."""

    name: str = ""
    description: str
    metadata: object = None


def _quoted(entry: re.Match[str]) -> str:
    try:
        parse(entry[0], "")
    except InvalidInput:
        return f"{entry[1]}: {json.dumps(' '.join(entry[2].split()), ensure_ascii=False)}" + "\n" * entry[0].count("\n")
    return entry[0]


def _front(text: str, source: str) -> object:
    try:
        data = parse(text, source)
    except InvalidInput:
        data = None
    # Published skills often hold `description: Use when: ...`, which other products accept and YAML does not.
    return cast(object, data) if isinstance(data, dict) else parse(_ENTRY.sub(_quoted, text), source)


def _load(main: Path) -> Skill:
    files = {name: path for name, path in files_in(main.parent).items() if path != main}
    text, subject = read_text(main), f"the skill {main} is not valid"
    if not (match := _FRONT.match(text)):
        raise refusal(subject, ["it must begin with `name` and `description`, between two lines of ---"])
    texts, binaries = bundle(files, main.parent)
    try:
        front = _FrontMatter.model_validate(_front(match[1] + match[2], f"the front matter of {main}") or {})
        if front.required_tools or (isinstance(front.metadata, str) and "required" in front.metadata.lower()):
            raise refusal(subject, ["`required-tools` belongs under `metadata`: indent it on the line below"])
        metadata = cast(object, front.metadata) if isinstance(front.metadata, dict) else dict[str, str]()
        return Skill(
            name=front.name or main.absolute().parent.name,
            description=front.description,
            instructions=text[match.end() :].strip(),
            files=texts,
            binaries=binaries,
            requires=_Metadata.model_validate(metadata).required_tools,
        )
    except ValidationError as error:
        raise refusal(subject, faults_in(error, Skill)) from None


def _mains(folder: Path, depth: int) -> Iterator[Path]:
    inside = entries(folder)
    if main := next((path for path in inside if path.name.lower() == MAIN_FILE.lower()), None):
        yield main
    elif depth:
        for path in filter(Path.is_dir, inside):
            yield from _mains(path, depth - 1)


def load_skills(path: str | os.PathLike[str]) -> list[Skill]:
    """The skills at a path: a SKILL.md, a skill's folder, or a folder of skills."""
    path = Path(path).expanduser()
    if path.is_file() and path.name.lower() != MAIN_FILE.lower():
        raise InvalidInput(f"{path} is not a skill: name it {MAIN_FILE}, in a folder of its own")
    mains = [path] if path.is_file() else list(_mains(path, MAX_DEPTH))
    if not mains:
        raise InvalidInput(f"there is no {MAIN_FILE} in or under {path}: name a skill's folder, or a folder of skills")
    skills, homes, faults = list[Skill](), dict[str, Path](), list[str]()
    for main in mains:
        try:
            skills.append(skill := _load(main))
        except InvalidInput as error:
            faults.append(str(error))
            continue
        if (first := homes.setdefault(skill.name, main)) != main:
            faults.append(f"{first} and {main} are both named {skill.name!r}: give each skill its own name")
    if faults:
        raise InvalidInput("\n".join(faults))
    return skills
