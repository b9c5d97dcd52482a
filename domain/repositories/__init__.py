"""Which Tasks may change a repository together, and the review that their work must pass."""
