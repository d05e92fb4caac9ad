"""Dataset specifications and file readers."""
