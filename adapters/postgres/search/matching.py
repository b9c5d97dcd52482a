"""The condition that narrows a list of Missions or effects to those that match a search.

GIN finds a rare word at once, but cannot give the newest few of a common word's matches. So it is asked for a bounded
number. If there are more, the list is read from its newest row, and each is checked, which soon fills a page.
"""

from ....domain.search.keys import Searched, Sought
from ..database import Connection

# Among 100,000 rows, sorting this many matches costs about as much as reading the list until 50 are found.
_FEW = 2000
_HAS = "keys @> ${} AND strpos(user_name, ${}) > 0"
_ENTRY_OF: dict[Searched, str] = {"mission": "({0}.org, {0}.id, 0)", "effect": "({0}.org, {0}.mission, {0}.id)"}


async def condition(connection: Connection, sought: Sought, table: str, values: list[object]) -> str:
    """For a query of `table` in the same transaction, to whose `values` this adds its own."""
    if sought.keys:
        # The planner would hope to reach the limit sooner by reading the whole table.
        await connection.execute("SET LOCAL enable_seqscan = off")
        found = await connection.fetchval(
            f"""SELECT ARRAY(SELECT {sought.kind} FROM perdure.search_index
                             WHERE {_HAS.format(1, 2)} LIMIT {_FEW + 1})""",
            *(sought.keys, sought.user_part),
        )
        if len(found) <= _FEW:
            values.append(found)
            return f"{table}.id = ANY(${len(values)})"
    values += [sought.keys, sought.user_part]
    return f"""(SELECT {_HAS.format(len(values) - 1, len(values))} FROM perdure.search_index s
                WHERE (s.org, s.mission, s.effect) = {_ENTRY_OF[sought.kind].format(table)})"""
