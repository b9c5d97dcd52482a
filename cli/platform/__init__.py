"""The commands for keys, grants and webhooks."""
