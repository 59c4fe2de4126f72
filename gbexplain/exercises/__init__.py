"""Questions to ask of a run, and each student's own numbers."""
