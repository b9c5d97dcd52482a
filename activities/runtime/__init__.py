"""What every activity uses: the worker's state, the Mission at hand, secrets, hooks and retries."""
