"""Releases of an App, the channels that point to its agents' versions, and what differs between two."""
