"""Trials: running past Missions again on a candidate, with no effect."""
