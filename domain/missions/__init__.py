"""A Mission's request, plan and state, and the rules that decide what it does next."""
