"""Two versions of one agent serve side by side, each with its own code."""

import asyncio
from pathlib import Path

import perdure

app = perdure.App(agents=perdure.discover(Path(__file__).parent / "agents"))


async def main() -> None:
    for version in ("billing@1.0.0", "billing@1.1.0"):
        mission = await perdure.run("What is the late fee on an invoice paid 10 days late?", app=app, agents=[version])
        print(f"{version}: {mission.answer}")


if __name__ == "__main__":
    asyncio.run(main())
