"""The docs' examples run, against a scripted model, and the generated pages match the code."""

import ast
import asyncio
import inspect
import os
import re
import runpy
import shlex
import sys
import types
from pathlib import Path

import pytest
import typer
from harness import endpoints, worker

from perdure.adapters.stack import install
from perdure.cli.app import app
from perdure.testing import Call

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)

CALLS = {
    "delegate": Call("delegate", agent="warehouse", instruction="Count the kettles"),
    "post_note": Call("post_note", text="Seven kettles"),
    "stock": Call("stock", item="kettle"),
    "charge": Call("charge", order="A-1"),
    "invoice": Call("invoice", order="A-1"),
    "refund": Call("refund", order="A-1", cents=900),
    "query_tables": Call("query_tables", sql="SELECT region, sum(amount) FROM 'sales.csv' GROUP BY 1"),
}


def agent(request):
    """Calls the example's tool, and reports what that really returned."""
    if request.turn == 1 and (call := next((CALLS[name] for name in CALLS if name in request.tools), None)):
        return call
    assert not any(result.startswith("Error") for result in request.results), request.results
    if "JSON Schema" in request.text:
        return {"item": "kettle", "left": int(request.results[0])}
    return f"Scripted answer: {request.results}"


def aggregator(request):
    if "JSON Schema" in request.text:
        return {"item": "kettle", "left": int(re.search(r'left\\":(\d+)', request.text)[1])}
    return "Scripted summary"


async def shell(script, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), variables.pop("PATH", os.environ["PATH"])])
    process = await asyncio.create_subprocess_exec(
        *("bash", "-ec", script),
        env=os.environ | variables | {"PATH": path},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await process.communicate())[0].decode()
    assert process.returncode == 0, f"{script}\n{output}"
    return output


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def runnable(page):
    return any(kind in ("python", "bash") and not title for kind, title, _ in BLOCK.findall(page.read_text()))


@pytest.mark.setup
@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=name_of)
async def test_a_pages_examples_run_in_order(page, model, tmp_path, monkeypatch):
    model.on("task", agent).on("aggregate", aggregator).on("ideate", {"ideas": ["A scripted idea"]})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    for kind, title, code in BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(code)
        elif kind == "bash":
            await shell(code)
        elif kind == "python":
            ran = eval(compile(code, page.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), module.__dict__)
            if inspect.isawaitable(ran):
                await ran


@pytest.mark.setup
async def test_the_temporal_commands_run(model):
    [script] = [code for _, title, code in BLOCK.findall((ROOT / "docs/temporal.md").read_text()) if title]
    model.on("task", "Scripted summary")
    programs = await install(["temporalio-cli==1.7.0"])
    async with worker():
        path = f"{programs / 'bin'}{os.pathsep}{os.environ['PATH']}"
        output = await shell(script, PATH=path, TEMPORAL_ADDRESS=(await endpoints()).temporal_address)
    assert "Scripted summary" in output


def test_every_command_that_the_docs_show_has_those_flags():
    commands = typer.main.get_command(app).commands
    texts = [page.read_text() for page in PAGES if page.name != "reference.md"]
    lines = [line for text in texts for line in re.findall(r"(?:^|`)perdure ([a-z][^`\n]*)", text, re.MULTILINE)]
    assert len(lines) > 20
    for line in lines:
        name, *words = shlex.split(line.rstrip("\\"), comments=True)
        command = commands[name]
        if words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {option for parameter in command.params for option in parameter.opts} | {"--help"}
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_pages_that_other_files_name_exist():
    sources = [path for folder in ROOT.glob("*/__init__.py") for path in folder.parent.rglob("*.py")]
    files = [*sources, *ROOT.glob("*.py"), ROOT / ".env.example", ROOT / "docker-compose.yml", ROOT / "pyproject.toml"]
    named = {page for path in files for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())}
    assert named
    assert {page for page in named if not (ROOT / page).exists()} == set()


def test_the_generated_pages_match_the_code():
    for name, write in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == write(), f"{name} is out of date: run `make docs`"


def test_every_guarantee_has_a_test():
    rows = re.findall(r"^\| \d+ \|.*$", (ROOT / "docs/guarantees.md").read_text(), re.MULTILINE)
    assert rows
    assert [row for row in rows if "../tests/" not in row] == []


def test_the_readme_shows_the_hello_example():
    assert (ROOT / "examples/hello/hello.py").read_text() in (ROOT / "README.md").read_text()
