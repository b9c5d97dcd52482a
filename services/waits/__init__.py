"""Delivering events from outside to the Missions that wait for them."""
