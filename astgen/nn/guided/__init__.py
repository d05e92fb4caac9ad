"""The schema-guided network, which reads a grammar's names and descriptions and so needs no weights for it."""
