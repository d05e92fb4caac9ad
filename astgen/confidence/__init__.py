"""Confidence estimation."""
