"""The ledger of calls that change the world: running one once, settling an unknown outcome, and undoing."""
