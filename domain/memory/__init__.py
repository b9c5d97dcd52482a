"""Memory's records and their recall, and what is learnt from past Missions."""
