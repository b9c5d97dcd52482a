"""Finding Missions and effects by their words."""
