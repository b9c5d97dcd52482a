"""Reserving and releasing the share of a budget that running model calls may spend."""

from datetime import timedelta

from ...domain.missions.budget import Spend
from .database import Session, Transaction

RESERVATION_LIFE = timedelta(seconds=30)


async def reserved(tx: Transaction, *, but: str) -> Spend:
    row = await tx.row(
        """SELECT coalesce(sum(tokens), 0) AS tokens, coalesce(sum(cost), 0) AS cost, count(*) AS model_calls
           FROM perdure.reservations
           WHERE org = $1 AND mission = $2 AND key <> $3 AND expires_at > clock_timestamp()""",
        but,
    )
    return Spend.model_validate(dict(row or {}))


async def reserve(tx: Transaction, key: str, spend: Spend) -> None:
    await tx.insert(
        "reservations",
        "ON CONFLICT (org, mission, key) DO UPDATE SET expires_at = excluded.expires_at",
        key=key,
        tokens=spend.tokens,
        cost=spend.cost,
        expires_at=tx.mission.now + RESERVATION_LIFE,
    )


async def renew(session: Session, key: str) -> None:
    await session.value(
        """UPDATE perdure.reservations SET expires_at = clock_timestamp() + $4::interval
           WHERE org = $1 AND mission = $2 AND key = $3""",
        key,
        RESERVATION_LIFE,
    )


async def release(session: Session, key: str) -> None:
    await session.value("DELETE FROM perdure.reservations WHERE org = $1 AND mission = $2 AND key = $3", key)
