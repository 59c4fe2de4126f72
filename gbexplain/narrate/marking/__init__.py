"""Question sheets, marks and feedback."""
