"""Inserting a Mission's documents. A step does that again if a restore may have taken those that it had stored."""

from ....domain.base import Ref
from ..driver.connection import PostgresConnection

DocumentBodies = dict[Ref, str | None]
"""Each document's body, or None if that is in the blob store."""


async def insert(
    connection: PostgresConnection, org: str, mission: str, user: str | None, texts: DocumentBodies
) -> None:
    await connection.execute(
        """INSERT INTO perdure.documents (org, mission, user_id, hash, body)
           SELECT $1, $2, $3, * FROM unnest($4::text[], $5::text[]) ON CONFLICT DO NOTHING""",
        *(org, mission, user, list(texts), list(texts.values())),
    )
