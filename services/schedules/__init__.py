"""Recurring Missions. Postgres holds what a schedule starts, and a Temporal Schedule says when."""
