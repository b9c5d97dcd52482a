"""`perdure trial`."""
