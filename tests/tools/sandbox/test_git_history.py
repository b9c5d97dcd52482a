"""What a command in the real sandbox can read of a repository's history."""

import sys

import pytest
from repos import commit, git, repository, write
from sandboxed import lease_on, run

from perdure.adapters.sandbox import git_history

pytestmark = [
    pytest.mark.guarantee(64),
    pytest.mark.usefixtures("home"),
    pytest.mark.skipif(sys.platform != "linux", reason="these need bubblewrap"),
]


@pytest.fixture(params=["whole", "latest commits"])
def either_history(request, monkeypatch):
    if request.param == "latest commits":
        monkeypatch.setattr(git_history, "MOST_COPIED", 0)


@pytest.mark.usefixtures("either_history")
@pytest.mark.parametrize(
    ("where", "is_leased"),
    [("tracked", True), ("tracked", False), ("deleted", True), ("amended", False), ("stashed", True)],
)
async def test_git_holds_no_version_of_a_credential_file(tmp_path, monkeypatch, where, is_leased):
    monkeypatch.setattr(git_history, "MOST_COMMITS", 3)
    repo = repository(tmp_path / "repo", {"a.txt": "a\n", ".env.example": "same\n", ".npmrc": "same\n"})
    assert "Start" in await run("git log", repo)
    for number in "123":
        commit(repo, f"Step {number}", {"b.txt": number})
    git(repo, "tag", "--annotate", "--message=One", "v1")
    if where == "stashed":
        write(repo, {"app/.env": "classified\n"})
        git(repo, "stash", "--include-untracked")
    else:
        commit(repo, "Keys", {"app/.env": "classified\n"})
    if where in ("deleted", "amended"):
        git(repo, "rm", "app/.env")
        git(repo, "commit", "--allow-empty", "--message=No keys", *(["--amend"] if where == "amended" else []))
    place = {"workspace": (await lease_on(repo)).path, "lease_on": repo} if is_leased else {"workspace": repo}

    work = "git status --short && git diff trunk && git log -p && git describe --tags && git show HEAD:.env.example"
    said = await run(f"echo b > a.txt && {work}", **place)
    assert said.startswith("Exit code: 0\n M a.txt\ndiff") and "Step 3" in said and said.endswith("\nsame\n")
    stored = await run("git --no-replace-objects cat-file --batch-all-objects --batch", **place)
    assert "Step 3" in stored and "classified" not in said + stored


async def test_git_keeps_its_whole_history_if_that_has_no_credential_file(tmp_path, monkeypatch):
    monkeypatch.setattr(git_history, "MOST_COMMITS", 1)
    commit(repo := repository(tmp_path / "repo"), "Next", {".env": "", "credentials/load.py": "pass"})
    assert await run("git log --format=%s", repo) == "Exit code: 0\nNext\nStart\n"


@pytest.mark.parametrize(("stored", "is_leased"), [("loose", False), ("loose", True), ("packed", False)])
async def test_git_holds_nothing_that_no_commit_or_index_names(tmp_path, stored, is_leased):
    repo = repository(tmp_path / "repo")
    git(repo, "repack", "-ad")
    place = {"workspace": (await lease_on(repo)).path, "lease_on": repo} if is_leased else {"workspace": repo}
    assert "Start" in await run("git log", **place)
    write(repo, {".env": "classified and unstaged", "app/.env": "classified and dropped"})
    git(repo, "add", ".env")
    git(repo, "reset")
    git(repo, "stash", "--include-untracked", "--", "app")
    if stored == "packed":
        git(repo, "repack", "-ad", "--keep-unreachable")
    git(repo, "stash", "drop")
    commit(place["workspace"], "Next", {"b.txt": "committed\n"})
    write(place["workspace"], {"a.txt": "staged\n"})
    git(place["workspace"], "add", "a.txt")

    everything = "git --no-replace-objects cat-file --batch-all-objects --batch"
    assert git(repo, "cat-file", "--batch-all-objects", "--batch").count("classified") == 2
    said = await run(f"git fsck && git log -p && git diff --cached && {everything}", **place)
    assert said.startswith("Exit code: 0") and "classified" not in said
    assert "Start" in said and "+committed" in said and "+staged" in said


@pytest.mark.parametrize("is_leased", [True, False], ids=["lease", "in place"])
async def test_a_pack_of_ordinary_history_is_not_copied(tmp_path, monkeypatch, is_leased):
    monkeypatch.setattr(git_history, "MOST_COPIED", 0)
    monkeypatch.setattr(git_history, "MOST_COMMITS", 1)
    commit(repo := repository(tmp_path / "repo"), "Next", {".env": ""})
    git(repo, "tag", "--annotate", "--message=One", "v1")
    git(repo, "gc")
    place = {"workspace": (await lease_on(repo)).path, "lease_on": repo} if is_leased else {"workspace": repo}
    assert await run("git log --format=%s && git describe", **place) == "Exit code: 0\nNext\nStart\nv1\n"


@pytest.mark.usefixtures("either_history")
@pytest.mark.parametrize("part", ["--filter=tree:0", "--filter=blob:none", "--depth=1"])
async def test_git_works_in_a_clone_that_lacks_some_history(tmp_path, part):
    source = repository(tmp_path / "source", {"a.txt": "a\n", ".env": "classified once"})
    commit(source, "Next", {".env": "classified"})
    git(source, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", part, source.as_uri(), "clone")
    said = await run("echo b > a.txt; git diff && git log --format=%s && git show HEAD:.env", tmp_path / "clone")
    assert said.startswith("Exit code: 0") and "-a\n+b\nNext\n" in said and "classified" not in said


@pytest.mark.usefixtures("either_history")
async def test_a_staged_credential_file_is_left_out_before_the_first_commit(work):
    write(work, {".env": "classified", "a.txt": "plain"})
    git(work, "init")
    git(work, "add", ".")
    said = await run("git diff --cached", work)
    assert said.startswith("Exit code: 0") and "+plain" in said and "classified" not in said
