"""Four milestones change one git repository, each in its own lease: `python milestones.py NEW_FOLDER`.

The model is scripted, so this shows how Perdure behaves and not how a model does. The git work and the tests are real.
"""

import asyncio
import os
import shlex
import subprocess
import sys
import threading
import uuid
from pathlib import Path

import perdure
from perdure.testing import Call, ModelRequest, ScriptedModel

TESTS = f"{shlex.quote(sys.executable)} -m unittest"

app = perdure.App(
    "milestones",
    leases=perdure.Leases(commit="task", check=[TESTS]),
    review=perdure.Review(verify=[TESTS], lenses=["correctness"]),
)


def milestone(id: str, instruction: str, *needs: str) -> perdure.Task:
    writes, reads = [f"{id}.py", f"test_{id}.py"], [f"{each}.py" for each in needs]
    return perdure.Task(id=id, instruction=instruction, depends_on=needs, writes=writes, reads=reads)


PLAN = perdure.Plan(
    tasks=[
        milestone("contract", "Define an order's line"),
        milestone("tax", "Work out a line's tax", "contract"),
        milestone("shipping", "Work out a line's shipping", "contract"),
        milestone("total", "Add up price, tax and shipping", "tax", "shipping"),
    ]
)

# What the scripted model writes for each milestone: a module, and a claim about it for its test.
WORK = {
    "contract": ('from collections import namedtuple\n\nLine = namedtuple("Line", "cents grams")\n', "LINE.grams, 500"),
    "tax": ("def tax(line):\n    return line.cents // 5\n", "tax.tax(LINE), 200"),
    "shipping": ("def shipping(line):\n    return line.grams // 10\n", "shipping.shipping(LINE), 50"),
    "total": (
        "from shipping import shipping\nfrom tax import tax\n\n\n"
        "def total(line):\n    return line.cents + tax(line) + shipping(line)\n",
        "total.total(LINE), 1250",
    ),
}
TEST = """import unittest

import {modules}

LINE = contract.Line(cents=1000, grams=500)


class Test(unittest.TestCase):
    def test_{id}(self):
        self.assertEqual({claim})
"""


def script(model: ScriptedModel) -> None:
    features, both_running = {"tax", "shipping"}, threading.Event()

    def write(request: ModelRequest) -> list[Call]:
        id = str(request.task)
        # A scripted reply takes no time, so each feature waits for the other to show that they run together.
        if features <= {each.task for each in model.received("task")}:
            both_running.set()
        if id in features:
            request.hold(both_running)
        code, claim = WORK[id]
        test = TEST.format(modules=", ".join(sorted({"contract", id})), id=id, claim=claim)
        return [
            Call("write_file", path=f"{id}.py", content=code),
            Call("write_file", path=f"test_{id}.py", content=test),
        ]

    model.on("task", write, lambda request: f"Wrote {request.task}.py and its test")
    model.on("aggregate", "The shop can add up an order.")


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def make_repository(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text("# Shop\n")
    (folder / ".gitignore").write_text("__pycache__/\n")
    git(folder, "init", "--quiet", "--initial-branch=trunk")
    git(folder, "add", ".")
    git(folder, "-c", "user.name=Example", "-c", "user.email=example@localhost", "commit", "--message=Start the shop")


async def main(folder: Path) -> None:
    make_repository(folder)
    id = f"milestones-{uuid.uuid4().hex[:8]}"
    print(f"Mission {id}, with a scripted model")
    with ScriptedModel() as model:
        script(model)
        os.environ.update(model.env)
        mission = await perdure.run("Build the shop", app=app, plan=PLAN, workspace=folder, id=id)
    async with await perdure.Client.connect() as client:
        async for event in client.handle(id).events(follow=False):
            if event.type.startswith("lease."):
                print(f"{event.time:%H:%M:%S}  {event.data['task']:<8}  {event.type}")
    print(git(folder, "log", "--graph", "--oneline"), end="")
    sys.exit(None if mission.status == "completed" else f"The Mission ended as {mission.status}: {mission.error}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or ((folder := Path(sys.argv[1])).exists() and (folder.is_file() or any(folder.iterdir()))):
        sys.exit("Give a new or empty folder for the repository: python milestones.py NEW_FOLDER")
    asyncio.run(main(folder))
