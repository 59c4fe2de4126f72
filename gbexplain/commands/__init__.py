"""What each command other than `run` does, a module for each. Most return a `Report`."""
