"""Flags that format 1 kept as sentences get their columns: by the migration, and when its workers write later."""

import json
from importlib.resources import files

import asyncpg
import pytest
from harness import database

from perdure.adapters.postgres import effects
from perdure.adapters.postgres.database import Transaction

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(32)]

SCRIPTS = sorted((files("perdure.adapters.postgres") / "migrations").iterdir(), key=lambda script: script.name)
UNVOUCHED = "its server did not say that nothing happened"
NOT_RUN = "This call was not run, because new guidance arrived after you made it. Read that, then decide again."

NOTES = {
    UNVOUCHED: "unvouched",
    "not undone: the tool has no undo": "not_undone",
    "its reconcile function said so": "reconciled",
    "the tool raised TimeoutError; its reconcile function said so": "reconciled",
    "ann said so": None,
}
RESULTS = {
    ("completed", "(no output)"): "empty",
    ("failed", f"Error: {NOT_RUN}"): "overtaken",
    ("failed", f"Error: {NOT_RUN}. An earlier try of this call may have taken effect"): "text",
    ("completed", '{"content":"(no output)"}'): "text",
}
REASONS = {
    ("failed", 'the call failed: no "such"\norder'): 'no "such"\norder',
    ("failed", "the executor failed: the call failed: private"): None,
    ("failed", "a \0 in it"): None,
    ("rejected", "The result was rejected. No total.\n\nThe rejected result:\nTwo orders"): "No total.",
}


@pytest.fixture
async def db(scripted_model):
    """Format 1's schema, in a transaction that is rolled back."""
    async with database() as connection:
        await connection.execute("BEGIN; DROP SCHEMA IF EXISTS perdure CASCADE; CREATE SCHEMA perdure")
        await connection.execute(SCRIPTS[0].read_text("utf-8"))
        for table in ("effects", "attempts", "tool_calls", "transcripts", "documents"):
            await connection.execute(f"ALTER TABLE perdure.{table} DROP CONSTRAINT {table}_org_mission_fkey")
        yield connection
        await connection.execute("ROLLBACK")


async def migrate(db):
    for script in SCRIPTS[1:]:
        await db.execute(script.read_text("utf-8"))
    await db.execute("ALTER TABLE perdure.search_queue DROP CONSTRAINT search_queue_org_mission_fkey")


async def begin_effect(db):
    return await db.fetchval(
        """INSERT INTO perdure.effects
               (org, mission, lineage, task, attempt, tool, effect, arguments, identity, idempotency_key, deadline)
           VALUES ('o', 'm', 'l', 't', 1, 'pay', 'once', '{}', 'i', 'k', now()) RETURNING id"""
    )


async def settle_as_format_1(db, id, note):
    sql = "UPDATE perdure.effects SET status = $2, result = coalesce($3, result), note = $4 WHERE id = $1"
    await db.execute(sql, id, "failed", None, note)


async def write_as_format_1(db: asyncpg.Connection):
    for note in NOTES:
        await settle_as_format_1(db, await begin_effect(db), note)
    await db.execute(
        """INSERT INTO perdure.attempts (org, mission, task, attempt, start, born, callers)
           SELECT 'o', 'm', 't' || n, n, '{}', 0, '{}' FROM generate_series(0, $1) n""",
        len(REASONS),
    )
    for ordinal, (status, text) in enumerate(RESULTS, 1):
        await db.execute(
            """INSERT INTO perdure.tool_calls (org, mission, task, attempt, turn, ordinal, tool, arguments)
               VALUES ('o', 'm', 't0', 0, 1, $1, 'pay', '{}')""",
            ordinal,
        )
        await db.execute(
            """WITH added AS (INSERT INTO perdure.transcripts (org, mission, task, attempt, turn, slot, message)
                              VALUES ('o', 'm', 't0', 0, 1, $1, $2) ON CONFLICT DO NOTHING RETURNING true)
               UPDATE perdure.tool_calls SET status = $3 FROM added WHERE ordinal = $1""",
            *(ordinal, json.dumps({"role": "tool", "content": text}, separators=(",", ":")), status),
        )
    for number, (status, reason) in enumerate(REASONS, 1):
        sql = "INSERT INTO perdure.documents (org, mission, hash, body) VALUES ('o', 'm', $1, $2)"
        await db.execute(sql, f"ref-{number}", json.dumps(reason))
        sql = "UPDATE perdure.attempts SET outcome = $2, closed_at = clock_timestamp() WHERE attempt = $1"
        await db.execute(sql, number, json.dumps({"status": status, "text": f"ref-{number}"}))


@pytest.mark.parametrize("steps", [(write_as_format_1, migrate), (migrate, write_as_format_1)], ids=["before", "after"])
async def test_rows_that_format_1_writes_keep_their_flags(db, steps):
    for step in steps:
        await step(db)

    async def column(sql):
        return [value for (value,) in await db.fetch(sql)]

    assert await column("SELECT note_kind FROM perdure.effects ORDER BY id") == [*NOTES.values()]
    assert await column("SELECT result_kind FROM perdure.tool_calls ORDER BY ordinal") == [*RESULTS.values()]
    details = await column("SELECT outcome_detail FROM perdure.attempts WHERE attempt > 0 ORDER BY attempt")
    assert details == [*REASONS.values()]


async def test_the_words_of_a_note_decide_only_where_format_1_wrote_it(db):
    await migrate(db)
    id, tx = await begin_effect(db), Transaction(db, None)

    async def kind():
        return (await effects.get(tx, id)).note_kind

    await effects.settle(tx, id, "happened", note="not undone: said so")
    assert await kind() is None
    for note in ("other words", "yet others"):
        await effects.settle(tx, id, "happened", note=note, note_kind="not_undone")
        assert await kind() == "not_undone"
    await settle_as_format_1(db, id, None)
    assert await kind() is None
