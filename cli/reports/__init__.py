"""The commands that report across Missions: `usage` and `effects`."""
