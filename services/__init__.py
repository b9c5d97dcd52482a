"""Use cases: what a client, a command or a worker asks of the stores, across Postgres, Temporal and the blobs."""
