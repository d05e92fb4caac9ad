"""What `load` returns: generating, scoring, saving, and the bundled models."""
