"""Keys, grants, webhooks, pruning and A2A's view of a Mission."""
