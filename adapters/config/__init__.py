"""Settings, and what follows from them: the model profiles, the key that each may use, and proxies."""
