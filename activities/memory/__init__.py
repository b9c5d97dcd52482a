"""Recalling records for an attempt, and generating ideas."""
