"""Training of a CCG parser."""
