"""The names that are in scope for a request: variables, columns and signatures."""
