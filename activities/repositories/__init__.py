"""Work on a git repository: leases, review and integration."""
