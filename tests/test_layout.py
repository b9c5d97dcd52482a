"""Imports run downward only."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Top to bottom. A layer imports only from those after it.
LAYERS = ["cli", "server", "testing", "client", "worker", "workflows", "activities", "adapters"]
LAYERS += ["toolkit", "authoring", "domain"]
PURE = {"collections", "dataclasses", "datetime", "functools", "graphlib", "hashlib", "itertools", "json", "math", "re"}
PURE |= {"contextlib", "copy", "heapq", "typing", "pydantic", "jsonschema", "referencing", "unicodedata"}


def sources(layer):
    return sorted((ROOT / layer).rglob("*.py")) or [ROOT / f"{layer}.py"]


def imports(path, text):
    """What a module imports: `perdure.LAYER` for Perdure's own, else the top-level package."""
    package = ["perdure", *path.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] + (node.module.split(".") if node.module else [])
            yield from (".".join([*base, alias.name][:2]) for alias in node.names)


def upward(layer, path, text):
    allowed = {f"perdure.{name}" for name in LAYERS[LAYERS.index(layer) :]}
    return [name for name in imports(path, text) if name.split(".")[0] == "perdure" and name not in allowed]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_downward_and_are_relative(layer):
    faults = {str(path): found for path in sources(layer) if (found := upward(layer, path, path.read_text()))}
    assert faults == {}


@pytest.mark.parametrize("line", ["from ..adapters import blobs", "from .. import client", "import perdure"])
def test_the_check_catches_an_upward_import(line):
    assert upward("domain", ROOT / "domain" / "plan.py", f"def late():\n    {line}")


def test_every_source_folder_is_a_layer():
    folders = {path.parent.name for path in ROOT.glob("*/__init__.py")}
    assert folders | {path.stem for path in ROOT.glob("[a-z]*.py")} == set(LAYERS)


def test_the_domain_has_no_io_clock_randomness_or_temporal():
    for path in sources("domain"):
        text = path.read_text()
        assert set(imports(path, text)) <= {*PURE, "perdure.domain"}, path
        calls = {
            getattr(node.func, "attr", getattr(node.func, "id", ""))
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.Call)
        }
        assert not calls & {"now", "utcnow", "today", "open", "print"}, path


def test_workflows_reach_activities_by_name_alone():
    found = {name for path in sources("workflows") for name in imports(path, path.read_text())}
    assert {name for name in found if name.startswith("perdure")} == {"perdure.domain", "perdure.workflows"}


def test_the_server_reaches_missions_through_the_client_alone():
    found = {name for path in sources("server") for name in imports(path, path.read_text())}
    own = {name.removeprefix("perdure.") for name in found if name.startswith("perdure")}
    assert own <= {"server", "client", "authoring", "domain"} and not found & {"asyncpg", "temporalio"}


def test_writing_an_app_imports_no_server_library(tmp_path):
    code = "import sys; from perdure import App, tool; print([*{'temporalio', 'openai', 'asyncpg'} & {*sys.modules}])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "[]"


def holds_sql(text):
    strings = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    return any(isinstance(each, str) and re.search(r"\b(FROM|INTO|UPDATE|JOIN) perdure\.", each) for each in strings)


def test_only_the_postgres_adapter_queries_perdures_tables():
    paths = [path for layer in LAYERS for path in sources(layer) if holds_sql(path.read_text())]
    outside = [path.name for path in paths if ROOT / "adapters" / "postgres" not in path.parents]
    assert paths and set(outside) <= {"watch.py"}
