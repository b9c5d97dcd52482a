"""A Temporal workflow of the user's own as a tool: the call's side, and its watcher's."""
