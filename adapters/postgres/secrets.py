"""The values behind a Mission's `[secret:ID]` markers. They are stored here alone."""

from collections.abc import Collection, Mapping

from ...domain.secrets import Secrets
from .. import redaction
from ..cipher import Cipher
from .database import Database, MissionRow, Transaction

# No UTF-8 text has this byte, so a plain value is never taken for an encrypted one, nor the other way round.
_ENCRYPTED = b"\xff"


def to_column(cipher: Cipher, value: str) -> bytes:
    return _ENCRYPTED + cipher.encrypt(value).encode() if cipher.keys else value.encode()


def from_column(cipher: Cipher, stored: bytes) -> str:
    return cipher.decrypt(stored[1:].decode()) if stored.startswith(_ENCRYPTED) else stored.decode()


async def read_into(secrets: Secrets, db: Database, mission: MissionRow) -> list[str]:
    """Gives the ids of all that the Mission has stored."""
    if not mission.secrets:
        return []
    async with db.session(mission) as session:
        rows = await session.fetch("SELECT id, value, made_up FROM perdure.secrets WHERE org = $1 AND mission = $2")
    for id, stored, made_up in rows:
        if made_up:
            secrets.made_up[from_column(db.cipher, stored)] = id
        else:
            secrets.mark(from_column(db.cipher, stored), id)
    return [row["id"] for row in rows]


async def load(db: Database, mission: MissionRow) -> Secrets:
    """The Mission's secrets, with those that this process was configured with."""
    await read_into(secrets := redaction.for_mission(mission.lineage), db, mission)
    return secrets


async def add(tx: Transaction, cipher: Cipher, new: Mapping[str, str], made_up: Collection[str]) -> None:
    """`made_up` has the ids of those among `new` that are no secrets."""
    await _insert(
        tx,
        "SELECT id, value, id = ANY($7) FROM unnest($5::text[], $6::bytea[]) AS given (id, value)",
        *(list(new), [to_column(cipher, value) for value in new.values()], list(made_up)),
    )


async def inherit(tx: Transaction) -> None:
    """A Mission reads markers in its conversation's earlier turns, and in what it retries, forks or tries."""
    await _insert(
        tx,
        """SELECT s.id, s.value, s.made_up FROM perdure.secrets s
           JOIN perdure.missions m ON (m.org, m.id) = (s.org, s.mission) WHERE s.org = $1 AND m.conversation = $5
           UNION SELECT id, value, made_up FROM perdure.secrets WHERE org = $1 AND lineage = $4
           UNION SELECT id, value, made_up FROM perdure.secrets WHERE org = $1 AND mission = $6""",
        *(tx.mission.conversation, tx.mission.trial_of),
    )


async def _insert(tx: Transaction, source: str, *given: object) -> None:
    added = await tx.fetch(
        f"""INSERT INTO perdure.secrets (org, mission, user_id, lineage, id, value, made_up)
            SELECT $1, $2, $3, $4, * FROM ({source}) found ON CONFLICT DO NOTHING RETURNING id""",
        *(tx.mission.user_id, tx.mission.lineage, *given),
    )
    if added:
        tx.update(secrets=tx.mission.secrets + len(added))
