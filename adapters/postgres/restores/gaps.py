"""Finding what Postgres lacks of one Mission, and putting back what Temporal knows of that."""

from collections.abc import Collection, Sequence
from datetime import datetime

from ....domain.base import Ref
from ....domain.missions.request import MissionKey, Request, own_conversation
from ....domain.restores.recovery import ARGUMENTS_LOST, OUTCOME_LOST, UNDO_LOST
from ....domain.restores.watermarks import RecordedIntent
from ....domain.text import headline
from ...redaction import redact
from .. import artifacts, documents, effects
from ..database import Database, MissionRow, Session, Transaction

# Ids that workers were given just before the restore, and have not yet told Temporal of.
_IDS_IN_FLIGHT = 10_000


async def lost_intents(session: Session, intents: Sequence[RecordedIntent]) -> list[RecordedIntent]:
    """Those that the ledger does not show. An id says nothing, since a restored database gives it out again."""
    if not intents:
        return []
    rows = await session.connection.fetch(
        """SELECT idempotency_key, deadline, status <> 'happened', settled_at FROM perdure.effects
           WHERE org = $1 AND (lineage = $2 OR id = ANY($3))""",
        *(session.mission.org, session.mission.lineage, [intent.id for intent in intents]),
    )
    known = {(key, deadline): (in_doubt, settled) for key, deadline, in_doubt, settled in rows}

    def is_known(intent: RecordedIntent) -> bool:
        if not (found := known.get((intent.idempotency_key, intent.deadline))):
            return False
        in_doubt, settled = found
        return not intent.undo or in_doubt or (settled is not None and settled >= intent.time)

    return [intent for intent in dict.fromkeys(intents) if not is_known(intent)]


async def held_documents(session: Session, refs: Collection[Ref]) -> set[Ref]:
    sql = "SELECT hash FROM perdure.documents WHERE org = $1 AND mission = $2 AND hash = ANY($3)"
    return {row["hash"] for row in await session.fetch(sql, list(refs))} if refs else set()


async def receipts(session: Session) -> set[str]:
    rows = await session.fetch("SELECT message FROM perdure.receipts WHERE org = $1 AND mission = $2")
    return {row["message"] for row in rows}


async def skip_effect_ids(db: Database, intents: Sequence[RecordedIntent]) -> None:
    async with db.connection() as connection:
        used = await connection.fetchval("SELECT coalesce(max(id), 0) FROM perdure.effects")
        highest = max([used, *(intent.id for intent in intents)])
        await connection.execute("SELECT perdure.skip_effect_ids($1)", highest + _IDS_IN_FLIGHT)


async def put_back(tx: Transaction, intent: RecordedIntent) -> None:
    """With its own id if that is free, so that a worker which is still making the call can record the outcome."""
    if intent.undo:
        await tx.connection.execute(
            """UPDATE perdure.effects SET status = 'undoing', note = NULL, note_kind = NULL,
                                          settled_at = clock_timestamp()
               WHERE org = $1 AND tool = $2 AND idempotency_key = $3 AND deadline = $4""",
            *(tx.mission.org, intent.tool, intent.idempotency_key, intent.deadline),
        )
        return
    id = await tx.value(
        """INSERT INTO perdure.effects (id, org, mission, user_id, lineage, task, attempt, tool, effect, arguments,
                                        arguments_identity, identity, idempotency_key, key_scope, key_until, time,
                                        deadline, status, note, arguments_lost, settled_at) OVERRIDING SYSTEM VALUE
           SELECT CASE WHEN EXISTS (SELECT FROM perdure.effects WHERE id = $3) THEN perdure.skip_effect_ids(0)
                       ELSE $3 END,
                  $1, $2, $4, $5, $6, $7, $8, $9, $18, $10, $11, $12, $13, $14, $15, $16, 'unknown', $17, true,
                  clock_timestamp()
           RETURNING id""",
        *(intent.id, tx.mission.user_id, tx.mission.lineage, intent.task, intent.attempt, intent.tool, intent.effect),
        *(intent.arguments_identity, intent.identity, intent.idempotency_key, intent.key_scope, intent.key_until),
        *(intent.time, intent.deadline, OUTCOME_LOST, ARGUMENTS_LOST),
    )
    about = {"effect": id, "task": intent.task, "tool": intent.tool}
    tx.emit("effect.settled", about | {"status": "unknown", "note": OUTCOME_LOST})


async def give_up_undo(tx: Transaction, intent: RecordedIntent) -> None:
    rows = await tx.connection.fetch(
        """SELECT id FROM perdure.effects
           WHERE org = $1 AND tool = $2 AND idempotency_key = $3 AND deadline = $4 AND status = 'undoing'
           FOR NO KEY UPDATE""",
        *(tx.mission.org, intent.tool, intent.idempotency_key, intent.deadline),
    )
    for (id,) in rows:
        await effects.record_undo(tx, await effects.get(tx, id), "unknown", UNDO_LOST)


async def insert_mission(
    db: Database,
    key: MissionKey,
    request: Request,
    *,
    identity: str,
    uid: str,
    lineage: str,
    namespace: str,
    task_queue: str,
    started: datetime,
    trial: str | None,
) -> None:
    """Give a Mission its row again. Its uid stands in for its chain, and for a conversation that may be busy."""
    staged = await documents.stage(db, key.org, request.model_dump(mode="json", exclude_defaults=True))
    async with db.connection() as connection, connection.transaction():
        await connection.execute(
            """INSERT INTO perdure.missions (org, id, user_id, uid, lineage, conversation, app, title, identity,
                   request, request_lost, namespace, task_queue, created_at, chain, recovering, schedule, trial)
               VALUES ($1, $2, $3, $4, $5, $4, $6, $7, $8, $9, $10, $11, $12, $13, $4, true, $14, $15)
               ON CONFLICT DO NOTHING""",
            *(key.org, key.id, request.user, uid, lineage, request.app, _title(request), identity, staged.ref),
            *(identity != request.identity, namespace, task_queue, started, request.schedule, trial),
        )
        await connection.execute(
            "INSERT INTO perdure.documents VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
            *(key.org, key.id, request.user, staged.ref, staged.body),
        )


def _title(request: Request) -> str:
    return headline(redact(request.request[:4000]))


async def join_conversation(tx: Transaction, conversation: str | None) -> None:
    """For a row from `insert_mission`, once it is known whether its Mission is live."""
    if tx.mission.conversation != tx.mission.uid:
        return
    conversation = conversation or own_conversation(tx.mission.id)
    busy = """SELECT EXISTS (SELECT FROM perdure.missions
                             WHERE org = $1 AND id <> $2 AND conversation = $3 AND ended_at IS NULL)"""
    if tx.mission.ended_at or not await tx.value(busy, conversation):
        tx.update(conversation=conversation)


async def give_request(db: Database, row: MissionRow, request: Request) -> MissionRow:
    """Somebody has started a lost request again, so its Mission can be retried."""
    ref = await documents.put(db, row, request.model_dump(mode="json", exclude_defaults=True))
    async with db.locked(row.key) as tx:
        if tx.mission.request_lost:
            tx.update(request=ref, request_lost=False, user_id=request.user, title=_title(request))
            if request.trial:
                tx.update(trial=request.trial.id)
            if request.conversation:
                tx.update(conversation=request.conversation)
            await artifacts.expect(tx.connection, row.key, request)
        return tx.mission


async def begin_recovery(db: Database, row: MissionRow, namespace: str) -> bool:
    """From here, nobody takes the Mission's closed workflow for its end. False if another process was first."""
    async with db.session(row) as session:
        return bool(
            await session.value(
                """UPDATE perdure.missions SET recovering = true, namespace = $3, chain = coalesce(chain, uid)
                   WHERE org = $1 AND id = $2 AND recovered_until IS NOT DISTINCT FROM $4 RETURNING true""",
                *(namespace, row.recovered_until),
            )
        )


async def end_recovery(db: Database, row: MissionRow, chain: str | None, until: datetime | None) -> None:
    async with db.session(row) as session:
        await session.value(
            """UPDATE perdure.missions SET recovering = false, chain = coalesce($3, chain),
                                           recovered_until = greatest(recovered_until, $4)
               WHERE org = $1 AND id = $2""",
            *(chain, until),
        )
