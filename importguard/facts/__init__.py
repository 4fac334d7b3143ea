"""Private: what one file says, unresolved, and the cache that keeps it."""
