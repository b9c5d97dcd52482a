"""The commands that start, read and steer Missions."""
