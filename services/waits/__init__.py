"""Delivering events from outside, and moving a Mission's clock in tests."""
