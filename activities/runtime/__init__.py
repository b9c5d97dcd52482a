"""What all activities use: the Mission at hand, the App's code, and the ways in which a step ends."""
