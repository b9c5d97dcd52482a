"""The SQL of channels and bindings."""
