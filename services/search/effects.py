"""Searching and exporting the effects of all an org's Missions."""

from collections.abc import AsyncIterator

from ...adapters.postgres.database import Database
from ...adapters.postgres.ledger.views import views_of
from ...adapters.postgres.search import effects
from ...domain.errors import InvalidInput
from ...domain.search.effects import (
    CSV_HEADING,
    LONGEST_PAGE,
    EffectPage,
    EffectQuery,
    FoundEffect,
    as_csv,
    cursor_after,
    read_cursor,
)
from . import denials, indexing


async def page(db: Database, org: str, query: EffectQuery, limit: int, cursor: str | None) -> EffectPage:
    if not 1 <= limit <= LONGEST_PAGE:
        raise InvalidInput(f"the limit must be from 1 to {LONGEST_PAGE}: read more a page at a time, or export them")
    after = read_cursor(cursor) if cursor else None
    sought = indexing.sought_by(org, "effect", query.search, query.user_contains)
    if query.status == "denied":
        return await denials.page(db, org, query, sought, after, limit)
    if sought:
        await indexing.catch_up(db, org)
    found = await effects.newest(db, org, query, sought, after, limit + 1)
    matches, last = found[:limit], found[limit - 1].effect if len(found) > limit else None
    views = await views_of(db, org, [each.effect for each in matches])
    return EffectPage(
        effects=tuple(
            FoundEffect(**dict(views[each.effect.id]), app=each.app, user=each.user)
            for each in matches
            if each.effect.id in views
        ),
        cursor=last and cursor_after(last.time, last.id),
    )


async def csv(db: Database, org: str, query: EffectQuery) -> AsyncIterator[str]:
    """A page at a time. Nothing is yielded until the first has been read, so a refusal begins no file."""
    found = await page(db, org, query, LONGEST_PAGE, None)
    yield CSV_HEADING + as_csv(found)
    while found.cursor:
        found = await page(db, org, query, LONGEST_PAGE, found.cursor)
        yield as_csv(found)
