"""What a command can reach from inside the real sandbox. Every file, socket and server here is the test's own."""

import os
import socket
import sys
import venv
from pathlib import Path

import pytest
from repos import add_submodule, commit, git, repository, write
from sandboxed import lease_on, run

from perdure.adapters.git import GitFailed
from perdure.adapters.sandbox import bubblewrap
from perdure.domain.errors import NoSandbox
from perdure.domain.missions.artifacts import FENCE

pytestmark = [
    pytest.mark.guarantee(64),
    pytest.mark.usefixtures("home"),
    pytest.mark.skipif(sys.platform != "linux", reason="these need bubblewrap"),
]

CONNECT = """{python} -c "import socket; socket.socket(socket.{family}).connect({address!r}); print('reached')" """


def connect(family, address):
    return CONNECT.format(python=sys.executable, family=family, address=address)


async def test_only_the_workspace_keeps_a_write_and_nothing_around_it_can_be_read(work, home, tmp_path):
    write(tmp_path, {"other/notes.txt": "classified", "data/password": "classified"})
    (work / "link").symlink_to(tmp_path / "other")
    places = f"{home} {tmp_path}/other {tmp_path}/data link"
    said = await run(f"for each in {places}; do cat $each/*; touch $each/new; done; touch new $TMPDIR/new", work)
    assert said.startswith("Exit code: 0") and "classified" not in said
    assert list(tmp_path.rglob("new")) == [work / "new"]


async def test_a_command_has_no_privilege_and_sees_no_process_or_open_file_of_the_worker(work):
    said = await run("grep CapEff /proc/self/status; echo /proc/[0-9]*; ls /proc/1/fd", work)
    assert said.split() == ["Exit", "code:", "0", "CapEff:", "0" * 16, "/proc/1", "/proc/2", "0", "1", "2"]


async def test_the_network_is_closed_until_it_is_opened(work):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = connect("AF_INET", server.getsockname())
        assert "ConnectionRefusedError" in await run(command, work)
        assert await run(command, work, network=True) == "Exit code: 0\nreached\n"


async def test_no_unix_socket_can_be_reached_even_in_the_workspace(work, monkeypatch):
    monkeypatch.chdir(work)
    for address in ("inside.sock", "../outside.sock", f"\0{work}"[:100]):
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(address)
            server.listen()
            assert await run(connect("AF_UNIX", address), work, enabled=False) == "Exit code: 0\nreached\n"
            assert (await run(connect("AF_UNIX", address), work)).startswith("Exit code: 1")


async def test_credential_files_can_be_neither_read_nor_changed_nor_moved_into_view(work):
    names = [".env", "deploy/prod.env", "deploy/keys/site.pem", ".aws/config", ".docker/config.json", "plain.txt"]
    files = dict.fromkeys([*names, f"store/{FENCE}", "store/rows", "data/rows"], "classified")
    write(work, files | {".env.example": "template"})
    (work / ".netrc").symlink_to("plain.txt")
    moves = "mv .env a; ln .env b; mv deploy node_modules; mv .docker d; rm -rf .aws store data; echo x > .env"
    said = await run(f"{moves}; grep -r '' .", work, perdure_home=work / "data")
    said += await run("grep -r '' .", work, perdure_home=work / "data")
    assert "template" in said and "classified" not in said
    assert {name: (work / name).read_text() for name in files} == files


async def test_named_paths_are_opened_but_not_through_a_link_that_a_command_could_make(work, home):
    write(home, {"docs/a.txt": "opened\n", "cache/old": ""})
    write(work, {"certs/test.pem": "fixture\n", ".env": "classified"})
    (work / "swapped").symlink_to(home)
    (home / "loop").symlink_to("loop")
    command = "cat ~/docs/a.txt certs/test.pem .env swapped/notes.txt; touch ~/docs/new certs/new ~/cache/new"
    said = await run(command, work, read=["~/docs", "certs", "swapped", "~/absent", "~/loop"], write=[home / "cache"])
    assert "opened\nfixture\n" in said and "classified" not in said
    assert list(work.parent.rglob("new")) == [home / "cache/new"]


@pytest.mark.parametrize("is_leased", [True, False], ids=["lease", "in place"])
async def test_git_shows_the_work_and_neither_its_settings_nor_its_hooks_can_be_touched(tmp_path, is_leased):
    repo = repository(tmp_path / "repo", {"a.txt": "a\n", "tests/key.pem": "classified\n"})
    git(repo, "remote", "add", "origin", "https://me:classified@git.test/shop")
    settings = (repo / ".git/config").read_text()
    place = {"workspace": (await lease_on(repo)).path, "lease_on": repo} if is_leased else {"workspace": repo}

    said = await run("echo b > a.txt; git status --short; git diff; git log --format=%s; git config --list", **place)
    assert said.startswith("Exit code: 0\n M a.txt\ndiff") and "-a\n+b\nStart\n" in said and "classified" not in said

    plant = f"git config core.pager x; echo x > {repo}/.git/hooks/post-merge; mv .git old; rm -rf .git; git stash"
    assert not (await run(plant, **place)).startswith("Exit code: 0")
    assert (repo / ".git/config").read_text() == settings and not (repo / ".git/hooks/post-merge").exists()
    assert git(place["workspace"], "status", "--short") == " M a.txt"


async def test_a_command_leaves_no_repository_in_a_lease_for_perdures_git_to_enter(tmp_path):
    repo = repository(tmp_path / "repo")
    add_submodule(repo, "vendor/lib")
    commit(repo, "A file with the name of a folder that is not searched", {"venv": ""})
    tree = await lease_on(repo)
    nest = "rm venv; git init -q venv; git -C venv -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m a"
    said = await run(f"git init -q vendor/lib; mv vendor old; git init -q new; {nest}", tree.path, lease_on=repo)
    assert "[new/.git was removed" in said and not (tree.path / "new/.git").exists()
    assert list((tree.path / "vendor/lib").iterdir()) == []
    assert "[venv/.git was removed" in said
    # As if the host had stopped during the command.
    await run(nest, tree.path, lease_on=repo, enabled=False)
    with pytest.raises(GitFailed, match=r"venv in .* is a repository of its own"):
        await tree.commit("Work", squash=True)


def virtualenv(folder, monkeypatch, *sources):
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    write(packages, {"helper.py": "", "editable.pth": "\n".join(map(str, sources))})
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.defpath}")


@pytest.mark.parametrize("real", ["repo/.venv", "elsewhere"])
async def test_a_virtualenv_in_the_repository_imports_the_leases_code_and_not_the_users(tmp_path, monkeypatch, real):
    repo = repository(tmp_path / "repo", {"src/shop.py": "print('base')", ".gitignore": ".venv\n"})
    write(repo, {".env": "classified", "draft.txt": "classified"})
    virtualenv(tmp_path / real, monkeypatch, repo / "src")
    (repo / "src/.venv").symlink_to(tmp_path / real)
    monkeypatch.setenv("PATH", f"{repo}/src/.venv/bin:{os.defpath}")
    write((tree := await lease_on(repo)).path, {"src/shop.py": "print('lease')"})
    said = await run(f"python -c 'import helper, shop'; cat {repo}/.env {repo}/draft.txt", tree.path, lease_on=repo)
    assert "\nlease\n" in said and "classified" not in said


async def test_a_virtualenv_in_the_workspace_is_read_only_and_cannot_open_other_folders(work, home, monkeypatch):
    write(home, {"private/module.py": "classified"})
    virtualenv(work / ".venv", monkeypatch, home / "private")
    (work / ".venv/bin/notes").symlink_to(home / "notes.txt")
    plant = "mv .venv old; mkdir -p .venv/bin; touch .venv/bin/git"
    said = await run(f"python -c 'import helper; print(7)'; cat ~/private/* .venv/bin/notes; {plant}", work)
    assert "\n7\n" in said and "classified" not in said and not (work / ".venv/bin/git").exists()


async def test_a_linked_program_brings_its_libraries_and_nothing_else_of_the_home(work, home, monkeypatch):
    tool = home / ".local/share/pipx/venvs/tool"
    write(home, {"library/kit/__init__.py": "", "library/kit/.env": "classified", "library/rows.db": "classified"})
    write(home, {".local/share/keyring": "classified"})
    virtualenv(tool, monkeypatch, home / "library")
    write(tool, {"bin/tool": f"#!{tool}/bin/python\nimport helper, kit; print('ran')"})
    (tool / "bin/tool").chmod(0o755)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to(tool / "bin/tool")
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}:{os.defpath}")
    said = await run("tool; grep -r classified ~", work)
    assert "\nran\n" in said and "classified" not in said


@pytest.mark.parametrize("fault", ["is missing", "No permissions to create a new namespace"])
async def test_without_a_sandbox_a_command_is_refused_unless_its_author_switched_that_off(work, monkeypatch, fault):
    write(work.parent, {"bwrap": f"#!/bin/sh\necho 'bwrap: {fault}'; exit 1"})
    Path(broken := work.parent / "bwrap").chmod(0o755)
    monkeypatch.setattr(bubblewrap, "find_bwrap", lambda: None if fault == "is missing" else str(broken))
    with pytest.raises(NoSandbox, match=rf"{fault}.*--sandbox off.*Sandbox\(enabled=False\)"):
        await run("touch ran", work)
    assert not (work / "ran").exists()
    await run("touch ran", work, enabled=False)
    assert (work / "ran").exists()


async def test_a_package_that_setuptools_has_installed_as_editable_is_seen(work, home, monkeypatch):
    write(project := home / "project", {"lib/part.py": "shared", "lib/.env": "classified", "data.txt": "classified"})
    virtualenv(home / "venv", monkeypatch)
    [packages] = (home / "venv").glob("lib/*/site-packages")
    write(packages, {"__editable___lib_1_finder.py": f"MAPPING: dict[str, str] = { ({'lib': str(project / 'lib')}) }"})
    said = await run(f"cd {project}; cat lib/part.py lib/.env data.txt", work)
    assert "shared" in said and "classified" not in said
