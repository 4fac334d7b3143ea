"""Private: one pure function per format."""
