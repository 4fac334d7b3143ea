"""Private: one file per rule, with the baseline and ignores."""
