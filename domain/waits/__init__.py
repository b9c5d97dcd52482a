"""What a Task waits for without holding a worker: times, events and answers."""
