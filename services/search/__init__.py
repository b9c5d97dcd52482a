"""Keeping the search index up to date, and searching effects."""
