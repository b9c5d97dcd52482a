"""Giving a command only the objects that a repository names, and of those no version of a credential file.

Git also stores what nothing names any more, such as a file that was staged and then unstaged. That may be anything.
"""

import os
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...domain.tools.credential_files import holds_credentials
from ..git.program import Git
from ..git.repository import read

MOST_COPIED = 10_000
"""Objects outside the shared packs are copied for each command. Past this many, it gets only the latest commits."""
MOST_COMMITS = 100

# Each takes two open files and two mounts.
_MOST_PACKS = 50
_PLACEHOLDER = b"[Left out of the sandbox: this file may hold credentials.]\n"
# A partial clone lacks objects.
_OBJECTS = ("rev-list", "--objects", "--missing=allow-any", "--ignore-missing")


@dataclass(frozen=True)
class _Survey:
    """What the history up to `tips` names. It holds for as long as the repository has this `layout`."""

    layout: tuple[frozenset[Path], str]
    """The indexes of its packs, and the commits at which it is shallow."""
    tips: frozenset[str] = frozenset()
    credentials: frozenset[str] = frozenset()
    shared: tuple[Path, ...] = ()
    """The indexes of the packs of which a command may read every object."""
    others: frozenset[str] | None = frozenset()
    """The other objects that it may read. None if they are too many to copy."""


_surveys: dict[Path, _Survey] = {}
"""For each repository, so that a commit is searched once in this process."""


async def detach(copy: Git, folder: Path, original: Path) -> list[Path]:
    """Give the git dir `folder` its own refs and objects in the place of its links to the git dir `original`.

    Gives the files of the original's packs, to which it then has links.
    """
    staged, ordinary = await _blobs_in_index(copy)
    objects = await _object_ids(copy, "--indexed-objects", "^HEAD^{tree}", "--")
    # An annotated tag has a third word, which is its commit.
    listed = await copy.line("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)")
    targets = {name: ids for name, *ids in (line.strip(" ").split(" ") for line in listed.split("\n") if line)}
    refs = {name: ids[0] for name, ids in targets.items()}
    branch = await copy.ask("symbolic-ref", "--quiet", "HEAD")
    head = f"ref: {branch}" if branch else await copy.line("rev-parse", "HEAD")
    survey = _surveys[original] = await _survey(original, refs.values(), ordinary)
    credentials, packs = (staged | survey.credentials) - ordinary, list[Path]()
    if survey.others is None:
        commits, oldest, objects = await _latest(copy, read(folder / "shallow").split())
        refs = {name: ids[-1] for name, ids in targets.items() if ids[-1] in commits}
        if oldest:
            (folder / "shallow").write_bytes(_lines(oldest))
    else:
        # Git may have pruned some since the survey.
        objects = {*await _types(copy, objects | survey.others | (survey.credentials & ordinary))}
        packs = [index.with_suffix(suffix) for index in survey.shared for suffix in (".idx", ".pack")]

    for link in [each for each in folder.iterdir() if each.is_symlink()]:
        link.unlink()
    for name in ("objects/info", "objects/pack", "refs"):
        (folder / name).mkdir(parents=True)
    await copy.attempt("config", "--file", str(folder / "config"), "--unset", "extensions.refstorage")
    (folder / "HEAD").write_bytes(_lines([head]))
    (folder / "packed-refs").unlink(missing_ok=True)
    if credentials:
        # Without a replacement, `git log -p` would stop at the first missing blob.
        placeholder = await copy.line("hash-object", "-w", "--stdin", feed=_PLACEHOLDER)
        refs |= {f"refs/replace/{blob}": placeholder for blob in credentials - {placeholder}}
    (folder / "objects/info/alternates").write_bytes(_lines([str(original / "objects")]))
    options = ("--quiet", "--window=0", "--compression=1", str(folder / "objects/pack/own"))
    await copy.run("pack-objects", *options, feed=_lines(objects - credentials))
    shutil.rmtree(folder / "objects/info")
    for file in packs:
        (folder / file.relative_to(original)).symlink_to(file)
    (folder / "packed-refs").write_bytes(_lines(f"{target} {name}" for name, target in refs.items()))
    return packs


async def _blobs_in_index(copy: Git) -> tuple[set[str], set[str]]:
    """Those of credential files, and the rest. An empty file, or one that is the same as its template, is in both."""
    private, ordinary = set[str](), {await copy.line("hash-object", "--stdin")}
    for entry in await copy.names("ls-files", "--stage"):
        status, _, name = entry.partition("\t")
        (private if holds_credentials(name.split("/")) else ordinary).add(status.split()[1])
    return private, ordinary


async def _survey(original: Path, refs: Iterable[str], ordinary: set[str]) -> _Survey:
    """Git gives each blob one of its names. A blob that also has an ordinary name can be read by that anyway."""
    git, layout = Git(original, original), (frozenset(original.glob("objects/pack/*.idx")), read(original / "shallow"))
    known = _surveys.get(original)
    if not known or known.layout != layout:
        known = _Survey(layout)
    logged = await git.line("rev-list", "--no-walk", "--ignore-missing", "--all", "--reflog")
    tips = frozenset([*refs, *logged.split()])
    if not (new := tips - known.tips):
        return known
    listed = await git.line(*_OBJECTS, "--stdin", feed=_lines([*new, *(f"^{tip}" for tip in known.tips)]))
    names = {id: name for id, _, name in (line.partition(" ") for line in listed.split("\n") if line)}
    found = await _types(git, [id for id, name in names.items() if holds_credentials(name.split("/"))])
    # A folder of source code may well be named `credentials`.
    credentials = {id for id, kind in found.items() if kind == "blob"} - ordinary
    shared, others = known.shared, names.keys() - credentials
    if not known.tips:
        shared, others = await _packs_within(git, layout[0], others)
    is_few = known.others is not None and len(others := others | known.others) <= MOST_COPIED
    known = replace(known, tips=tips, credentials=known.credentials | credentials)
    return replace(known, shared=shared, others=frozenset(others) if is_few else None)


async def _packs_within(git: Git, indexes: Iterable[Path], readable: set[str]) -> tuple[tuple[Path, ...], set[str]]:
    """The largest of the packs that hold only readable objects, and the readable objects that those lack."""
    shared, others = list[Path](), {*readable}
    for index in sorted(indexes, key=lambda index: -index.stat().st_size)[:_MOST_PACKS]:
        held = {line.split()[1] for line in (await git.line("show-index", feed=index.read_bytes())).splitlines()}
        # A link cannot be mounted.
        if held <= readable and (pack := index.with_suffix(".pack")).exists() and pack.resolve() == pack:
            shared.append(index)
            others -= held
    return tuple(shared), others


async def _latest(copy: Git, shallow: Collection[str]) -> tuple[Collection[str], list[str], set[str]]:
    """The latest commits, those of them whose parents are left out, and all that they and the index need."""
    recent = (f"--max-count={MOST_COMMITS}", "--ignore-missing", "HEAD", "--")
    listed = (await copy.line("rev-list", "--parents", *recent)).splitlines()
    parents = {commit: rest for commit, *rest in map(str.split, listed)}
    oldest = [commit for commit in parents if commit in shallow or not parents.keys() >= {*parents[commit]}]
    return parents, oldest, await _object_ids(copy, "--indexed-objects", *recent)


async def _object_ids(git: Git, *revisions: str) -> set[str]:
    return {*(await git.line(*_OBJECTS, "--no-object-names", *revisions)).split()}


async def _types(git: Git, ids: Iterable[str]) -> dict[str, str]:
    """Of those objects that exist."""
    listed = await git.line("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer", feed=_lines(ids))
    return {id: kind for id, kind in map(str.split, listed.splitlines()) if kind != "missing"}


def _lines(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(line) + b"\n" for line in lines)
