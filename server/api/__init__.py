"""The routes of the HTTP API, under `/v1`."""
