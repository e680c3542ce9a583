"""The queue, its leases, and the workers that take from it."""
