"""The layout that docs/architecture.md describes: imports run downward, and each thing has one place and name."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Top to bottom. A layer imports only from those after it.
LAYERS = ["cli", "server", "testing", "client", "worker", "workflows", "activities", "services"]
LAYERS += ["adapters", "toolkit", "authoring", "domain"]
MOST_MODULES = 21
PURE = {
    "base64",
    "codecs",
    "collections",
    "dataclasses",
    "decimal",
    "datetime",
    "functools",
    "graphlib",
    "hashlib",
    "itertools",
    "json",
    "math",
    "re",
}
PURE |= {
    "contextlib",
    "copy",
    "csv",
    "heapq",
    "typing",
    "pydantic",
    "pydantic_core",
    "jsonschema",
    "referencing",
    "unicodedata",
}


def sources(layer):
    return sorted((ROOT / layer).rglob("*.py")) or [ROOT / f"{layer}.py"]


ALL_SOURCES = [path for layer in LAYERS for path in sources(layer)]


def full_imports(path, text):
    """The dotted name of each thing that a module imports."""
    package = ["perdure", *path.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] + (node.module.split(".") if node.module else [])
            yield from (".".join([*base, alias.name]) for alias in node.names)


def imports(path, text):
    """What a module imports: `perdure.LAYER` for Perdure's own, else the top-level package."""
    for name in full_imports(path, text):
        yield ".".join(name.split(".")[: 2 if name.startswith("perdure.") else 1])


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


def test_the_check_catches_an_adapter_that_imports_a_service():
    assert upward("adapters", ROOT / "adapters" / "git" / "files.py", "from ...services.missions import start")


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


def test_only_the_postgres_adapter_holds_sql():
    paths = [path for path in ALL_SOURCES if holds_sql(path.read_text())]
    assert paths and [path for path in paths if ROOT / "adapters" / "postgres" not in path.parents] == []


def module_name(path):
    return ".".join(["perdure", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")


def cycle_in(texts):
    """A cycle among these modules, or None. An import inside a function counts too."""
    names = {module_name(path) for path in texts}
    graph = {
        module_name(path): {name if name in names else name.rpartition(".")[0] for name in full_imports(path, text)}
        for path, text in texts.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_no_modules_import_each_other_in_a_cycle():
    assert cycle_in({path: path.read_text() for path in ALL_SOURCES}) is None


def test_the_check_catches_a_cycle():
    texts = {"a.py": "from .inner.b import B", "inner/b.py": "def late():\n    from .. import a"}
    assert cycle_in({ROOT / "domain" / name: text for name, text in texts.items()})


def test_no_folder_is_a_heap():
    modules = [*ALL_SOURCES, *(ROOT / "tests").rglob("*.py")]
    counts = Counter(path.parent for path in modules if path.name != "__init__.py")
    assert {str(folder): count for folder, count in counts.items() if count > MOST_MODULES} == {}


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {"perdure", *(module_name(path) for path in ALL_SOURCES if path.name == "__init__.py")}


def type_names(text):
    """Classes and aliases, but for private ones and type variables."""
    for node in ast.parse(text).body:
        is_alias = isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value)
        name = node.name if isinstance(node, ast.ClassDef) else ast.unparse(node.targets[0]) if is_alias else ""
        if re.fullmatch(r"[A-Z]\w*[a-z]\w*", name):
            yield name


def test_no_two_types_have_one_name():
    counts = Counter(name for path in ALL_SOURCES for name in type_names(path.read_text()))
    assert counts["Mission"] == counts["JsonObject"] == 1
    assert [name for name, count in counts.items() if count > 1] == []


# The variables by which a literal text or list is repeated. Any other might hold a boolean.
COUNTS = {"depth", "level", "width"}


def name_of(node):
    return getattr(node, "attr", getattr(node, "id", ""))


def is_boolean(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    name = name_of(node.func if isinstance(node, ast.Call) else node)
    is_test = re.fullmatch(r"_?(is|has)_\w+|bool|any|all|isinstance|startswith|endswith", name)
    return isinstance(node, ast.Compare | ast.BoolOp) or bool(is_test)


def repeats_by_flag(repeated, times):
    is_text = isinstance(repeated, ast.Constant) and isinstance(repeated.value, str | bytes)
    is_literal = is_text or isinstance(repeated, ast.JoinedStr | ast.List | ast.Tuple)
    return is_boolean(times) or (is_literal and name_of(times) not in {"", *COUNTS})


def multiplications_by_booleans(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Mult):
            a, b = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
            if repeats_by_flag(a, b) or repeats_by_flag(b, a):
                yield ast.unparse(node)


def test_nothing_is_multiplied_by_a_boolean():
    assert [f"{path}: {found}" for path in ALL_SOURCES for found in multiplications_by_booleans(path.read_text())] == []


@pytest.mark.parametrize(
    "code",
    [
        "text * (count > 1)",
        "(not done) * text",
        "text * (a and b)",
        "text * bool(items)",
        "text * self._is_last",
        "text *= has_more",
        "'seen' * each.seen",
        "[item] * wanted",
        "f\"{'s' * many}\"",
    ],
)
def test_the_check_catches_a_multiplication_by_a_boolean(code):
    assert list(multiplications_by_booleans(code))


def test_the_check_allows_arithmetic_and_counted_repeats():
    assert not list(multiplications_by_booleans("width * height, -a * 2, ' ' * depth, [None] * len(items)"))


ENTRY_POINTS = {"agents/evaluation", "agents/turns", "effects/undo", "platform/webhooks", "repositories/integration"}
ENTRY_POINTS |= {f"missions/{name}" for name in ("admission", "journal", "lifecycle_hooks", "signals", "stages")}
ENTRY_POINTS |= {"tools/gateway", "workflow_calls/watching"}


def activity_modules(holds):
    paths = [path for path in sources("activities") if holds(path, path.read_text())]
    return {path.relative_to(ROOT / "activities").with_suffix("").as_posix() for path in paths}


def test_only_entry_points_and_what_runs_them_see_the_whole_worker():
    found = activity_modules(lambda path, text: any("worker_state" in name for name in full_imports(path, text)))
    assert found == ENTRY_POINTS | {"runtime/definition", "executors/execute"}


def test_one_module_turns_an_early_ending_into_a_result():
    def reads_an_ending(_, text):
        return any(isinstance(node, ast.Attribute) and node.attr == "ending" for node in ast.walk(ast.parse(text)))

    # The supervisor only merges the waits of an executor's branches, and raises them again.
    assert activity_modules(reads_an_ending) == {"runtime/endings", "runtime/definition", "executors/supervisor"}


def takes_the_lock(node):
    """Whether this opens a transaction, or calls the vault's `hide`, which may."""
    if isinstance(node, ast.Await):
        return isinstance(node.value, ast.Call) and ".hide" in ast.unparse(node.value.func)
    return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(".locked")


def nested_transactions(text):
    """The lines that take the Mission's lock inside a transaction, or in a function that was given one."""
    for node in ast.walk(ast.parse(text)):
        opens = isinstance(node, ast.AsyncWith) and any(takes_the_lock(item.context_expr) for item in node.items)
        given = isinstance(node, ast.AsyncFunctionDef) and "tx" in [each.arg for each in node.args.args]
        if opens or given:
            yield from (inner.lineno for part in node.body for inner in ast.walk(part) if takes_the_lock(inner))


def test_a_transaction_has_one_owner():
    assert {str(path): lines for path in ALL_SOURCES if (lines := [*nested_transactions(path.read_text())])} == {}


@pytest.mark.parametrize("owner", ["async def f(tx):", "async with db.locked(key) as tx:"])
@pytest.mark.parametrize("line", ["async with db.locked(key): pass", "await mission.vault.hide(text)"])
def test_the_check_catches_a_second_transaction(owner, line):
    assert [*nested_transactions(f"{owner}\n    {line}")] == [2]
