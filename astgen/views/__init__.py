"""Notebook representations of candidates, derivations and training runs."""
