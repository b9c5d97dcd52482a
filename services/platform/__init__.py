"""Keys, grants, webhooks and pruning, and what the service does for remote callers."""
