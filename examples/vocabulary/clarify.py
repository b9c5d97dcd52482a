"""A Mission asks what "recent" means before it spends a model call."""

import asyncio
from pathlib import Path

import perdure

app = perdure.App(vocabulary=Path(__file__).parent / "vocabulary.yaml")


async def main() -> None:
    async with await perdure.Client.connect() as client, perdure.Worker(app):
        handle = await client.start("Draft a subject line for a mail about our recent orders", app=app)
        while not (mission := await handle.wait()).ended_at:
            question = mission.interactions[0]
            await handle.answer(question.id, await asyncio.to_thread(input, f"{question.prompt}\n> "))
        print(mission.answer)


if __name__ == "__main__":
    asyncio.run(main())
