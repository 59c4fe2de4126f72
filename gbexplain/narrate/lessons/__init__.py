"""`learn`: one idea on one screen, with numbers computed from a bundled example."""
