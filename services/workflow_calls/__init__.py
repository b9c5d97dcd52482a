"""Cancelling the user's workflows for which no attempt waits any longer."""
