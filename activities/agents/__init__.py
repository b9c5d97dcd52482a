"""An attempt at a Task: choosing the agent, its turns or its executor, and judging the result."""
