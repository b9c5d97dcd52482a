"""The SQL of keys, grants, webhooks, A2A, feedback and pruning."""
