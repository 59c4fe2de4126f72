"""Every number of a run, by key."""
