"""Recurring Missions: when they are due, and which firings start one."""
