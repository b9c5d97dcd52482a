"""The OpenAI API as another framework's agent calls it: a client that answers in the process."""
