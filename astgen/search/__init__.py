"""Beam search and sampling over a Scorer, and the rescorers of their results."""
