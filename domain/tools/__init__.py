"""The formats of the files that tools read and return."""
