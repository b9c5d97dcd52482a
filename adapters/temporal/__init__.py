"""Temporal: the connection, the encryption of payloads, and stored histories."""
