"""Requests as tokens and spans, vocabularies, and the action space."""
