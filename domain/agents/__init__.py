"""Agents, their tools and skills, and the guard against one that loops."""
