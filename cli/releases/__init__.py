"""`perdure releases` and `perdure replay`."""
