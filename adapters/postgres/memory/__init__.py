"""The SQL of memory, experience and ideas."""
