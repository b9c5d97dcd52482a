"""The SQL of keys, grants, webhooks, A2A and pruning."""
