"""The commands that serve Missions to other programs."""
