"""The model gateway, which every model call passes."""
