"""The SQL of the search index."""
