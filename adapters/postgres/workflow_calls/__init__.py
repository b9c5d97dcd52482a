"""The table of calls that start a workflow of the user's own."""
