"""The same App on a ledger that guesses: a call whose outcome is unknown is taken as not made, and runs again.

Perdure has no switch for this. Importing this module replaces a method, in the worker's own process.
"""

from soak_app import app

from perdure.activities.effects.reconcile import UnknownOutcome

__all__ = ["app"]


async def _guess(outcome):
    # It still waits for the deadline and tells the usual story, so only the outside world can give it away.
    await outcome._accept(None, "its reconcile function said so")


UnknownOutcome.resolve = _guess
