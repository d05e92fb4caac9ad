"""Training of a neural parser."""
