"""Waits: recording them, and stopping the code that has reached one."""
