"""The commands for memory, experience and ideas."""
