"""Private: one pure function per format of `importguard graph`."""
