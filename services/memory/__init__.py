"""An org's memory, experience and ideas."""
