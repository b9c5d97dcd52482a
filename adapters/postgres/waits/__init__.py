"""What Missions wait for: events from outside, and callback URLs."""
