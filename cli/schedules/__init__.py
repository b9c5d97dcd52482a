"""`perdure schedules`."""
