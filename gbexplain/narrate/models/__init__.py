"""Pages about a finished model, and about the library that trained it."""
