"""Interactions: everything for which a Mission waits on a person."""
