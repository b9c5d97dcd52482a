"""The console: its files, and the routes that serve them."""
